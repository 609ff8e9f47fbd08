// The stacks of matrices that factorisations work in. They are stored by columns, with zeros around them so that
// vectors may run past an edge. The arithmetic that factorisations share is here too.

import { forEachUnit } from "../../codegen/launch.js";
import type { Run } from "../../codegen/vector-loops.js";
import { type DType, partTypesOf } from "../../core/dtype.js";
import { powerOfTwoAbove, range, roundUp, type Shape } from "../../core/shape.js";
import type { ArrayType } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Coords } from "../../graph/symbolic.js";
import { formatOf } from "../../ir/maths/floats.js";
import { conj, type Element, neg } from "../../ir/ops/complex.js";
import { Value } from "../../ir/value.js";
import { ALIGNMENT, multiplyAdd } from "../products/tile.js";

/** Columns of at least `LONG` elements are padded to a multiple of `WIDE`, and never to one of `ALIASED`. */
const [LONG, WIDE, ALIASED] = [64, 16, 128];

/** The columns that a copy takes together. */
const BAND = { cpu: 16, gpu: 8 };

/** From the first position up to, but not including, the second. */
export type Span = readonly [number, number];

export function blocksOf([from, to]: Span, size: number): Span[] {
  return range(Math.ceil((to - from) / size)).map((k) => [from + k * size, Math.min(to, from + (k + 1) * size)]);
}

/** Two spans of whole blocks, or undefined for a single block. */
export function halvesOf([from, to]: Span, size: number): [Span, Span] | undefined {
  const middle = from + roundUp((to - from) / 2, size);
  // biome-ignore format: a pair of pairs
  return to - from > size ? [[from, middle], [middle, to]] : undefined;
}

/** For a copy that transposes. It goes down a few of its result's columns at a time, and so uses whole cache lines on both sides. */
function forEachInBands(
  plan: RoutinePlan,
  name: string,
  [batches, rows, columns]: Shape,
  body: (k: RoutineKernel, at: Coords) => void,
): void {
  if (batches * rows * columns === 0) return;
  const { schedule } = plan.traits;
  const width = schedule === "cpu" ? BAND.cpu : Math.min(BAND.gpu, powerOfTwoAbove(columns));
  const bands = Math.ceil(columns / width);
  if (schedule === "gpu") {
    const each = (k: RoutineKernel, [batch, band, row, within]: Coords): void => {
      const column = k.valueAt(band).times(width).plus(k.valueAt(within));
      k.b.if(column.lt(k.sizes(columns)[0]), () => body(k, [batch, row, k.index(column, columns)]));
    };
    plan.forEach(name, [batches, bands, rows, width], each, 1);
    return;
  }
  forEachUnit(plan, { name, count: batches * bands, work: 8 * batches * rows * columns }, (k, unit) => {
    const [count, height, end] = k.sizes(bands, rows, columns);
    const [batch, first] = [k.index(unit.div(count), batches), unit.rem(count).times(width)];
    k.b.for(0, height, 1, (row) =>
      k.b.for(first, first.plus(width).min(end), 1, (column) =>
        body(k, [batch, k.index(row, rows), k.index(column, columns)]),
      ),
    );
  });
}

const coordsIn = (k: RoutineKernel, { shape }: Slot, places: readonly (Value | Run)[]): Coords =>
  places.map((place, axis) =>
    place instanceof Value ? k.index(place, shape[axis]) : k.index(place.first, shape[axis], place.lanes),
  );

export class Matrix {
  readonly slot: Slot;
  readonly rows: number;
  readonly columns: number;
  /** Whether this is the conjugate transpose of what is stored. */
  readonly isAdjoint: boolean;

  private constructor(slot: Slot, rows: number, columns: number, isAdjoint: boolean) {
    this.slot = slot;
    this.rows = rows;
    this.columns = columns;
    this.isAdjoint = isAdjoint;
  }

  /** Uninitialised, for the shape `[batches, rows, columns]`. */
  static temporary(plan: RoutinePlan, { shape: [batches, rows, columns], dtype }: ArrayType): Matrix {
    const padded = roundUp(rows, rows < LONG ? ALIGNMENT : WIDE);
    const shape = [batches, roundUp(columns, ALIGNMENT), padded + (padded % ALIASED ? 0 : WIDE)];
    return new Matrix(plan.temporary({ shape, dtype }), rows, columns, false);
  }

  static zeros(plan: RoutinePlan, type: ArrayType): Matrix {
    const matrix = Matrix.temporary(plan, type);
    const zero = ({ b }: RoutineKernel): Element => partTypesOf(type.dtype).map((part) => b.constant(part, 0));
    plan.forEach("clear", matrix.slot.shape, (k, at) => k.store(matrix.slot, at, zero(k)));
    return matrix;
  }

  /** A copy of inputs of three axes, side by side. Each starts at a multiple of `ALIGNMENT`, after columns of zeros. */
  static from(plan: RoutinePlan, ...inputs: number[]): Matrix {
    const { shape, dtype } = plan.inputs[inputs[0]];
    const widths = inputs.map((input) => plan.inputs[input].shape[2]);
    const total = widths.reduce((before, width) => roundUp(before, ALIGNMENT) + width);
    const matrix = Matrix.temporary(plan, { shape: shape.with(2, total), dtype });
    const [batches, allColumns, height] = matrix.slot.shape;
    let first = 0;
    for (const [position, width] of widths.entries()) {
      const copy = (k: RoutineKernel, [batch, column, row]: Coords): void => {
        const [rows, columns, offset] = k.sizes(matrix.rows, width, first);
        const inside = k.valueAt(row).lt(rows).and(k.valueAt(column).lt(columns));
        const element = k.read(inputs[position], [batch, row.clamp(0, matrix.rows - 1), column.clamp(0, width - 1)]);
        const padded = element.map((part) => inside.select(part, 0));
        k.store(matrix.slot, [batch, k.index(k.valueAt(column).plus(offset), allColumns), row], padded);
      };
      forEachInBands(plan, "to_columns", [batches, roundUp(width, ALIGNMENT), height], copy);
      first += roundUp(width, ALIGNMENT);
    }
    return matrix;
  }

  get batches(): number {
    return this.slot.shape[0];
  }

  get dtype(): DType {
    return this.slot.dtype;
  }

  get adjoint(): Matrix {
    return new Matrix(this.slot, this.columns, this.rows, !this.isAdjoint);
  }

  /** The most lanes that an aligned vector along memory may have. */
  get alignment(): number {
    return this.slot.shape[2] < LONG ? ALIGNMENT : WIDE;
  }

  /** Fills a result of three axes from the top rows and the last columns. */
  saveTo(plan: RoutinePlan, result: Slot): void {
    this.#copyOut(plan, result.shape, (k, at, element) => k.store(result, at, element));
  }

  /** Writes the last columns as the first result, so that what reads that can be fused in. */
  stream(plan: RoutinePlan, columns = this.columns): void {
    this.#copyOut(plan, [this.batches, this.rows, columns], (k, at, element) => k.write(at, element));
  }

  #copyOut(plan: RoutinePlan, shape: Shape, put: (k: RoutineKernel, at: Coords, element: Element) => void): void {
    forEachInBands(plan, "to_rows", shape, (k, at) => {
      const column = k.valueAt(at[2]).plus(k.sizes(this.columns - shape[2])[0]);
      put(k, at, k.load(this.slot, [at[0], k.index(column, this.columns), at[1]]));
    });
  }

  /** One matrix of the stack, inside a kernel. */
  open(k: RoutineKernel, batch: Value, access: "read" | "write" = "read"): Entries {
    const { slot, isAdjoint } = this;
    k.memory(slot, access);
    const at = (row: Value | Run, column: Value | Run): Coords =>
      coordsIn(k, slot, isAdjoint ? [batch, row, column] : [batch, column, row]);
    const seen = (element: Element): Element => (isAdjoint ? conj(element) : element);
    return {
      get: (row, column) => seen(k.load(slot, at(row, column))),
      set: (row, column, element) => k.store(slot, at(row, column), seen(element)),
    };
  }
}

export interface Entries {
  get(row: Value | Run, column: Value | Run): Element;
  set(row: Value | Run, column: Value | Run, element: Element): void;
}

export interface List {
  get(position: Value | Run): Element;
  set(position: Value, element: Element): void;
}

/** One row of a slot of two axes, inside a kernel. */
export function openList(k: RoutineKernel, slot: Slot, batch: Value, access: "read" | "write" = "read"): List {
  k.memory(slot, access);
  const at = (position: Value | Run): Coords => coordsIn(k, slot, [batch, position]);
  return {
    get: (position) => k.load(slot, at(position)),
    set: (position, element) => k.store(slot, at(position), element),
  };
}

/** The most that rounding changes a number of this type, relative to its size. */
export const roundoffOf = (x: Value): number => 2 ** -(formatOf(x).mantissa + 1);

/** A real number as an element like `z`. */
export const realLike = (z: Element, x: Value | number): Element =>
  z.map((part, k) => (k === 0 && typeof x !== "number" ? x : part.like(k === 0 ? (x as number) : 0)));

/** `total - x * y`. */
export const subtractProduct = (total: Element, x: Element, y: Element): Element => multiplyAdd(x, neg(y), total);
