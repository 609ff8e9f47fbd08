// Bool arrays in an index. The axes that a mask covers are merged into one, along which it picks its true positions.

import { reshaped } from "../array/bind.js";
import { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { positionsIn } from "../array/positions.js";
import { type IndexItem, type Selection, select, tooManyIndices } from "../array/selection.js";
import { upload } from "../array/storage.js";
import { IndexError } from "../core/errors.js";
import { type Shape, sameShape, showShape, sizeOf } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { truePositions } from "./true-positions.js";

const holdsBooleans = (list: unknown): boolean =>
  Array.isArray(list) ? holdsBooleans(list[0]) : typeof list === "boolean";

export const isMask = (item: IndexItem): boolean =>
  item instanceof NDArray ? item.dtype === "bool" : Array.isArray(item) && holdsBooleans(item);

/** An index with positions in place of its masks, and the shape under which it selects the same elements. Those positions are `known` to be in range. */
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

export interface Picking extends Selection {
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
  return { ...selection, source, positions };
}
