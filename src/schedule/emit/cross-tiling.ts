// The order in which loops walk a transpose.
import { sizeOf } from "../../core/shape.js";
import { type Coords, Index, type IndexVariable } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";
import type { Domain } from "../choose/domain.js";
import { CACHED_ELEMENTS } from "../choose/tuning.js";
import { variablesOf } from "../node.js";
import { flatLoop, type Writer } from "./writer.js";

/** A domain cut into tiles over its cross axis and its last, so that a cache line is used up before it is evicted. */
interface CrossTiling {
  readonly count: number;
  readonly row: IndexVariable;
  readonly column: IndexVariable;
  readonly at: Coords;
  /** Binds the tile's number, and gives its first row and column. */
  enter(writer: Writer, tile: Value): readonly Value[];
}

/** Undefined if tiles would be mostly empty, or the domain is small enough to stay in a cache anyway. */
export function crossTiling({ shape, crossAxis }: Domain, height: number, width: number): CrossTiling | undefined {
  const last = shape.findLastIndex((length) => length > 1);
  if (crossAxis === undefined || sizeOf(shape) < CACHED_ELEMENTS) return undefined;
  if (2 * shape[last] < width || 2 * shape[crossAxis] < height) return undefined;
  const tiles = shape.with(crossAxis, Math.ceil(shape[crossAxis] / height)).with(last, Math.ceil(shape[last] / width));
  const { variable, at } = flatLoop(tiles);
  const [row, column] = variablesOf([shape[crossAxis], shape[last]]);
  const enter = (writer: Writer, tile: Value): Value[] => {
    writer.lowering.bind(variable, tile);
    return [at[crossAxis].times(height), at[last].times(width)].map((index) => writer.valueAt(index));
  };
  const inTile = at.with(crossAxis, Index.of(row)).with(last, Index.of(column));
  return { count: sizeOf(tiles), row, column, at: inTile, enter };
}
