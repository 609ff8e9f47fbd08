// The stacks of matrices that factorisations work in. They are stored by columns, with zeros around them so that
// vectors may run past an edge. The arithmetic that factorisations share is here too.

import type { Run } from "../../codegen/vector-loops.js";
import { type DType, partTypesOf } from "../../core/dtype.js";
import { range, roundUp } from "../../core/shape.js";
import type { ArrayType } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Coords, Index } from "../../graph/symbolic.js";
import { formatOf } from "../../ir/maths/floats.js";
import { conj, type Element, neg } from "../../ir/ops/complex.js";
import { Value } from "../../ir/value.js";
import { ALIGNMENT, multiplyAdd } from "../products/tile.js";

/** The columns that a factorisation takes at a time. */
export const BLOCK = 32;
/** Columns of at least `LONG` elements are padded to a multiple of `WIDE`, and never to one of `ALIASED`. */
const [LONG, WIDE, ALIASED] = [64, 16, 128];

/** From the first position up to, but not including, the second. */
export type Span = readonly [number, number];

export function blocksOf([from, to]: Span, size = BLOCK): Span[] {
  return range(Math.ceil((to - from) / size)).map((k) => [from + k * size, Math.min(to, from + (k + 1) * size)]);
}

/** Two spans of whole blocks, or undefined for a single block. */
export function halvesOf([from, to]: Span): [Span, Span] | undefined {
  const middle = from + roundUp((to - from) / 2, BLOCK);
  // biome-ignore format: a pair of pairs
  return to - from > BLOCK ? [[from, middle], [middle, to]] : undefined;
}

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

  /** A copy of an input of three axes. `rowOf` says where each row comes from. */
  static from(plan: RoutinePlan, input: number, rowOf?: (k: RoutineKernel, batch: Index, row: Index) => Index): Matrix {
    const matrix = Matrix.temporary(plan, plan.inputs[input]);
    const copy = (k: RoutineKernel, at: Coords): void => {
      const [batch, column, row] = at;
      const hasRow = k.valueAt(row).lt(k.size(matrix.rows));
      const inside = hasRow.and(k.valueAt(column).lt(k.size(matrix.columns)));
      const nearest = row.clamp(0, matrix.rows - 1);
      const source = rowOf?.(k, batch, nearest) ?? nearest;
      const element = k.read(input, [batch, source, column.clamp(0, matrix.columns - 1)]);
      const padded = element.map((part) => inside.select(part, 0));
      k.store(matrix.slot, at, padded);
    };
    plan.forEach("to_columns", matrix.slot.shape, copy, 1);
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
    const skipped = this.columns - result.shape[2];
    const copy = (k: RoutineKernel, at: Coords): void =>
      k.store(result, at, k.load(this.slot, [at[0], at[2].plus(skipped), at[1]]));
    plan.forEach("to_rows", result.shape, copy, 1);
  }

  /** Writes all of it as the first result, so that what reads that can be fused in. */
  stream(plan: RoutinePlan): void {
    const copy = (k: RoutineKernel, at: Coords): void => k.write(at, k.load(this.slot, [at[0], at[2], at[1]]));
    plan.forEach("to_rows", [this.batches, this.rows, this.columns], copy, 1);
  }

  /** One matrix of the stack, inside a kernel. */
  open(k: RoutineKernel, batch: Value, access: "read" | "write" = "read"): Entries {
    const { slot, isAdjoint } = this;
    k.memory(slot, access);
    const indexOf = (place: Value | Run, axis: number): Index =>
      place instanceof Value ? k.index(place, slot.shape[axis]) : k.index(place.first, slot.shape[axis], place.lanes);
    const at = (row: Value | Run, column: Value | Run): Coords =>
      (isAdjoint ? [batch, row, column] : [batch, column, row]).map(indexOf);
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
  get(position: Value): Element;
  set(position: Value, element: Element): void;
}

/** One row of a slot of two axes, inside a kernel. */
export function openList(k: RoutineKernel, slot: Slot, batch: Value, access: "read" | "write" = "read"): List {
  k.memory(slot, access);
  const at = (position: Value): Coords => [batch, position].map((value, axis) => k.index(value, slot.shape[axis]));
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
