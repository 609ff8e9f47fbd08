// Reads by arrays of positions that are known to be in range.
import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { broadcastShapes, checkShape } from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { range, type Shape } from "../core/shape.js";
import { gather } from "../ops/gather.js";

/** Picks along some axes. The positions broadcast together, and their axes stand in the result from `first` on. */
export function gatherAt<D extends DType>(
  { node }: NDArray<D>,
  positions: readonly NDArray[],
  picked: readonly number[],
  first: number,
): NDArray<D> {
  const inputs = positions.map((each) => each.node);
  const common = inputs.reduce<Shape>((shape, input) => broadcastShapes(shape, input.shape), []);
  const others = range(node.shape.length).filter((axis) => !picked.includes(axis));
  const shape = checkShape(others.map((axis) => node.shape[axis]).toSpliced(first, 0, ...common));
  const follows = node.shape.map(
    (_, axis) => others.indexOf(axis) + (others.indexOf(axis) < first ? 0 : common.length),
  );
  return bind(gather, { shape, picked, follows, rank: first + common.length }, [node, ...inputs]);
}

export const gatherAlong = <D extends DType>(a: NDArray<D>, positions: NDArray, axis: number): NDArray<D> =>
  gatherAt(a, [positions], [axis], axis);
