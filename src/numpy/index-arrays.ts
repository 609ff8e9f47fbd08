// Arrays in an index become positions on the device, which are known to be in range and can be read at.

import { bind, reshaped } from "../array/bind.js";
import { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import {
  checkPosition,
  type IndexArray,
  type IndexItem,
  type Selection,
  select,
  tooManyIndices,
} from "../array/selection.js";
import { upload } from "../array/storage.js";
import { broadcastShapes, checkShape } from "../core/check.js";
import { type DType, isFloat, isInteger, positionTypeFor } from "../core/dtype.js";
import { DTypeError, IndexError } from "../core/errors.js";
import { range, type Shape, sameShape, showShape, sizeOf } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import type { Node } from "../graph/node.js";
import { checkIndex, checkIndexParams } from "../ops/check-index.js";
import { gather } from "../ops/gather.js";
import { truePositions } from "./true-positions.js";

const notIntegers = (dtype: DType): Error =>
  new DTypeError(`An index array must hold integers, not ${dtype}. Convert it with astype("int32").`);

/** Counted from the front of an axis of `length`. Indices from the host are checked at once, and others on the device. */
export function positionsIn(indices: IndexArray, length: number, placement: Placement): NDArray {
  const dtype = positionTypeFor(length);
  if (indices instanceof NDArray) {
    if (!isInteger(indices.dtype)) throw notIntegers(indices.dtype);
    if (length === 0 && indices.size > 0) throw new IndexError("An axis of length 0 has no elements to pick.");
    return bind(checkIndex, checkIndexParams(indices.dtype, dtype), [indices.node], [length], placement);
  }
  const host = fromNested(indices, undefined);
  if (!isFloat(host.dtype) && !isInteger(host.dtype)) throw notIntegers(host.dtype);
  const checked = Array.from<number | bigint, number>(host.data, (index) => checkPosition(index, length));
  const data = dtype === "int64" ? BigInt64Array.from(checked, BigInt) : Int32Array.from(checked);
  return upload({ data, shape: host.shape, dtype }, placement);
}

const holdsBooleans = (list: unknown): boolean =>
  Array.isArray(list) ? holdsBooleans(list[0]) : typeof list === "boolean";

export const isMask = (item: IndexItem): boolean =>
  item instanceof NDArray ? item.dtype === "bool" : Array.isArray(item) && holdsBooleans(item);

/**
 * An index with positions in place of its masks, and the shape under which it selects the same elements: the axes that
 * a mask covers are merged into one. Those positions are `known` to be in range.
 */
function resolveMasks(
  { shape, placement }: Node,
  given: readonly IndexItem[],
): { shape: Shape; items: IndexItem[]; known: NDArray[] } {
  const items = given.map((item) =>
    Array.isArray(item) && isMask(item) ? upload(fromNested(item, "bool"), placement) : item,
  );
  const axesOf = (item: IndexItem): number =>
    item instanceof NDArray && isMask(item) ? item.ndim : Number(item !== null && item !== "...");
  const named = items.reduce<number>((count, item) => count + axesOf(item), 0);
  if (named > shape.length) throw tooManyIndices(named, shape);

  const rest = [...shape];
  const merged: number[] = [];
  const known: NDArray[] = [];
  const resolved = items.map((item) => {
    const covered = rest.splice(0, item === "..." ? shape.length - named : axesOf(item));
    if (!(item instanceof NDArray && isMask(item))) {
      merged.push(...covered);
      return item;
    }
    if (!sameShape(item.shape, covered))
      throw new IndexError(
        `A mask of shape ${showShape(item.shape)} doesn't match the axes ${showShape(covered)} that it indexes.`,
      );
    merged.push(sizeOf(covered));
    return known[known.push(truePositions(item)) - 1];
  });
  return { shape: [...merged, ...rest], items: resolved, known };
}

export interface Picking {
  readonly selection: Selection;
  /** The array, with the axes of each mask merged. */
  readonly source: NDArray;
  /** For each of the picks, and known to be in range. */
  readonly positions: readonly NDArray[];
}

/** What an index with index arrays selects. */
export function selectPicks(a: NDArray, items: readonly IndexItem[]): Picking {
  const masked = items.some(isMask) ? resolveMasks(a.node, items) : undefined;
  const source = masked ? reshaped(a, masked.shape) : a;
  const selection = select(source.node, masked?.items ?? items);
  const positions = selection.picks.map(
    ({ indices, axis }) =>
      masked?.known.find((each) => each === indices) ??
      positionsIn(indices, selection.region.shape[axis], a.node.placement),
  );
  return { selection, source, positions };
}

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

/** `gatherAt` for one array of positions, whose axes take the place of `axis`. Loops call it for few elements at a time. */
export function gatherAlong<D extends DType>({ node }: NDArray<D>, positions: NDArray, axis: number): NDArray<D> {
  const picks = positions.node;
  const added = picks.shape.length - 1;
  const shape = node.shape.length === 1 ? picks.shape : checkShape(node.shape.toSpliced(axis, 1, ...picks.shape));
  const follows = node.shape.map((_, k) => (k < axis ? k : k === axis ? -1 : k + added));
  return bind(gather, { shape, picked: [axis], follows, rank: axis + 1 + added }, [node, picks]);
}
