// The order in which loops walk a transpose.
import { type Shape, sizeOf } from "../../core/shape.js";
import { type Coords, Index, type IndexVariable, newVariable } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";
import type { Domain } from "../choose/domain.js";
import { CACHED_ELEMENTS } from "../choose/tuning.js";
import { flatLoop, type Writer } from "./writer.js";

/** A domain cut into tiles over its cross axis and its last, so that a cache line is used up before it is evicted. */
export class CrossTiling {
  readonly count: number;
  readonly row: IndexVariable;
  readonly column: IndexVariable;
  readonly at: Coords;
  readonly #tile: IndexVariable;
  readonly #origin: Coords;

  /** Undefined if tiles would be mostly empty, or the domain is small enough to stay in a cache anyway. */
  static of({ shape, crossAxis }: Domain, height: number, width: number): CrossTiling | undefined {
    const last = shape.findLastIndex((length) => length > 1);
    const worthwhile =
      crossAxis !== undefined &&
      sizeOf(shape) >= CACHED_ELEMENTS &&
      2 * shape[last] >= width &&
      2 * shape[crossAxis] >= height;
    return worthwhile ? new CrossTiling(shape, [crossAxis, last], [height, width]) : undefined;
  }

  private constructor(shape: Shape, axes: readonly number[], sides: readonly number[]) {
    const tiles = shape.map((length, axis) => Math.ceil(length / (sides[axes.indexOf(axis)] ?? 1)));
    const { variable, at } = flatLoop(tiles);
    const inner = axes.map((axis) => newVariable(0, shape[axis] - 1));
    [this.row, this.column] = inner;
    this.count = sizeOf(tiles);
    this.at = at.map((index, axis) => (axes.includes(axis) ? Index.of(inner[axes.indexOf(axis)]) : index));
    this.#tile = variable;
    this.#origin = axes.map((axis, k) => at[axis].times(sides[k]));
  }

  /** Binds the tile's number, and gives its first row and column. */
  enter(writer: Writer, tile: Value): readonly Value[] {
    writer.lowering.bind(this.#tile, tile);
    return this.#origin.map((index) => writer.valueAt(index));
  }
}
