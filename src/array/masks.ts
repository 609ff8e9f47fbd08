// Bool arrays in an index. The axes that a mask covers are merged into one, along which it picks its true positions.
import { IndexError } from "../core/errors.js";
import { type Shape, sameShape, showShape, sizeOf } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { NDArray } from "./ndarray.js";
import { fromNested } from "./nested.js";
import { type IndexItem, tooManyIndices } from "./selection.js";
import { upload } from "./upload.js";

/** Gives the row-major positions of a mask's true elements. */
type MaskReader = (mask: NDArray) => NDArray;

let truePositions: MaskReader;

/** Finding the positions takes a scan, which is a routine, and routines are built on this layer. */
export function useMaskReader(reader: MaskReader): void {
  truePositions = reader;
}

const holdsBooleans = (list: unknown): boolean =>
  Array.isArray(list) ? holdsBooleans(list[0]) : typeof list === "boolean";

export const isMask = (item: IndexItem): boolean =>
  item instanceof NDArray ? item.dtype === "bool" : Array.isArray(item) && holdsBooleans(item);

/** An index with positions in place of its masks, and the shape under which it selects the same elements. */
export function resolveMasks(
  { shape, placement }: Node,
  given: readonly IndexItem[],
): { shape: Shape; items: IndexItem[] } {
  const items = given.map((item) =>
    Array.isArray(item) && isMask(item) ? upload(fromNested(item, "bool"), placement) : item,
  );
  const axesOf = (item: IndexItem): number =>
    item instanceof NDArray && isMask(item) ? item.ndim : Number(item !== null && item !== "...");
  const named = items.reduce<number>((count, item) => count + axesOf(item), 0);
  if (named > shape.length) throw tooManyIndices(named, shape);

  const rest = [...shape];
  const merged: number[] = [];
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
    return truePositions(item);
  });
  return { shape: [...merged, ...rest], items: resolved };
}
