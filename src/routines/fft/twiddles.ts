// The roots of unity that one transform needs. A small kernel makes them all ahead of it, as a few rectangular tables.

import { type ComplexDType, type FloatDType, partOf } from "../../core/dtype.js";
import { powerOfTwoAbove, roundUp } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Index } from "../../graph/symbolic.js";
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

/** `unitRoot`, worked out in float64 where that is cheap. */
export const rootIn = ({ traits }: RoutinePlan, dtype: ComplexDType, turn: Value, period: Value): Element =>
  convert(unitRoot(turn, period, traits.float64 ? "float64" : (partOf(dtype) as FloatDType)), dtype);

export class Twiddles {
  readonly #plan: RoutinePlan;
  readonly #dtype: ComplexDType;
  readonly #tables: Table[] = [];
  readonly #sizes = new Map<RoutineKernel, Map<Table, Value[]>>();
  #length = 0;
  #slot: Slot | undefined;

  constructor(plan: RoutinePlan, dtype: ComplexDType) {
    this.#plan = plan;
    this.#dtype = dtype;
  }

  /** All tables are added before `compute`. */
  add(rows: number, columns: number, step: number, period: number): Table {
    const table = { start: this.#length, columns, step, period };
    this.#tables.push(table);
    this.#length += roundUp(rows * columns, ALIGNMENT);
    return table;
  }

  /** A wide table is kept as two, for the low and the high bits of a column. That costs a product and a rounding. */
  addPowers(rows: number, columns: number, period: number, mostColumns: number): Table[] {
    if (columns <= mostColumns) return [this.add(rows, columns, 1, period)];
    const low = powerOfTwoAbove(Math.sqrt(columns));
    return [this.add(rows, low, 1, period), this.add(rows, Math.ceil(columns / low), low, period)];
  }

  compute(): void {
    const key = `twiddles ${this.#dtype} ${this.#length} ${JSON.stringify(this.#tables)}`;
    if (this.#length > 0) this.#slot = this.#plan.table(key, () => this.#fill());
  }

  #fill(): Slot {
    const slot = this.#plan.temporary({ shape: [this.#length], dtype: this.#dtype });
    const fill: Parameters<RoutinePlan["forEach"]>[2] = (k, at) => {
      const entry = k.valueAt(at[0]);
      const [start, columns, step, period] = this.#tables
        .map((table) => k.sizes(table.start, table.columns, table.step, table.period))
        .reduce((chosen, own) => own.map((value, field) => entry.ge(own[0]).select(value, chosen[field])));
      const place = entry.minus(start);
      const row = place.div(columns);
      const turn = row.mul(place.minus(row.times(columns))).mul(step);
      k.store(slot, at, rootIn(this.#plan, this.#dtype, turn, period));
    };
    this.#plan.forEach("fft_twiddles", slot.shape, fill, 4);
    return slot;
  }

  /** A table's start and its columns, as parameters. */
  #sizesOf(k: RoutineKernel, table: Table): Value[] {
    const known = this.#sizes.get(k) ?? new Map<Table, Value[]>();
    const sizes = known.get(table) ?? k.sizes(table.start, table.columns);
    this.#sizes.set(k, known.set(table, sizes));
    return sizes;
  }

  /** The entries of what `addPowers` gave whose product is the root. */
  factors(k: RoutineKernel, tables: readonly Table[], row: Value, column: Index): Element[] {
    const columns = tables.length > 1 ? [column.mod(tables[1].step), column.div(tables[1].step)] : [column];
    return tables.map((table, level) => {
      const [start, width] = this.#sizesOf(k, table);
      const rowStart = k.index(start.plus(row.cast(k.indexType).times(width)), this.#length);
      return k.load(this.#slot as Slot, [rowStart.plus(columns[level])]);
    });
  }

  /** One entry, in a kernel that is built for the table's width, so that the row is part of the instruction. */
  entry(k: RoutineKernel, table: Table, row: number, column: Value): Element {
    const [memory, [start]] = [k.memory(this.#slot as Slot, "read"), this.#sizesOf(k, table)];
    const first = start.plus(column.cast(k.indexType)).times(2);
    const partAt = (part: number): Value => first.plus(2 * row * table.columns + part);
    if (this.#plan.traits.schedule === "cpu") return [0, 1].map((part) => k.b.load(memory, partAt(part)));
    const pair = k.b.load(memory, partAt(0), { lanes: 2, aligned: true });
    return [pair.lane(0), pair.lane(1)];
  }
}
