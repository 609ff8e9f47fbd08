// The roots of unity that one transform needs. A small kernel makes them all ahead of it, as a few rectangular tables.

import { type ComplexDType, type FloatDType, partOf } from "../../core/dtype.js";
import { roundUp } from "../../core/shape.js";
import type { Lanes, RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Element } from "../../ir/ops/complex.js";
import { convert } from "../../ir/ops/typing.js";
import type { Value } from "../../ir/value.js";
import { unitRoot } from "./butterflies.js";

/** Tables start on whole vectors. */
const ALIGNMENT = 8;

/** Its entries are `exp(-2 pi i * row * column * step / period)`. */
export interface Table {
  readonly start: number;
  readonly columns: number;
  readonly step: number;
  readonly period: number;
}

/** Loads an entry of a table. With `lanes`, the column is the first of several. */
export type Lookup = (row: Value, column: Value, lanes?: Lanes) => Element;

export class Twiddles {
  readonly #tables: Table[] = [];
  #length = 0;
  #slot: Slot | undefined;

  /** All tables are added before `compute`. */
  add(rows: number, columns: number, step: number, period: number): Table {
    const table = { start: this.#length, columns, step, period };
    this.#tables.push(table);
    this.#length += roundUp(rows * columns, ALIGNMENT);
    return table;
  }

  compute(plan: RoutinePlan, dtype: ComplexDType): void {
    const key = `twiddles ${dtype} ${this.#length} ${JSON.stringify(this.#tables)}`;
    if (this.#length > 0) this.#slot = plan.table(key, () => this.#fill(plan, dtype));
  }

  #fill(plan: RoutinePlan, dtype: ComplexDType): Slot {
    const slot = plan.temporary({ shape: [this.#length], dtype });
    const type = partOf(dtype) as FloatDType;
    const fill: Parameters<RoutinePlan["forEach"]>[2] = (k, at) => {
      const entry = k.valueAt(at[0]);
      const [start, columns, step, period] = this.#tables
        .map((table) => k.sizes(table.start, table.columns, table.step, table.period))
        .reduce((chosen, own) => own.map((value, field) => entry.ge(own[0]).select(value, chosen[field])));
      const place = entry.minus(start);
      const row = place.div(columns);
      const turn = row.mul(place.minus(row.times(columns))).mul(step);
      const root = unitRoot(turn, period, plan.traits.float64 ? "float64" : type);
      k.store(slot, at, convert(root, dtype));
    };
    plan.forEach("fft_twiddles", slot.shape, fill, 4);
    return slot;
  }

  open(k: RoutineKernel, table: Table): Lookup {
    const [start, columns] = k.sizes(table.start, table.columns);
    return (row, column, lanes) => {
      const entry = start.plus(row.cast(k.indexType).times(columns)).plus(column.cast(k.indexType));
      return k.load(this.#slot as Slot, [k.index(entry, this.#length, lanes)]);
    };
  }
}
