// A tree as a list of leaves with their paths, which is how a file holds it.
import { NDArray } from "../array/ndarray.js";
import { FormatError } from "../core/errors.js";

/** The keys that lead to a leaf: numbers in lists, and strings in records. */
export type Path = readonly (string | number)[];

export interface Leaf<T = unknown> {
  readonly path: Path;
  readonly value: T;
}

/** Keeps a damaged or hostile file from overflowing the stack. */
const MAX_DEPTH = 1000;

/** The path that a name such as "layers/0/w" shows. */
export const pathOf = (name: string, separator: string): Path =>
  name.split(separator).map((key) => (/^(0|[1-9]\d{0,8})$/.test(key) ? Number(key) : key));

export const isPath = (value: unknown): value is Path =>
  Array.isArray(value) && value.length > 0 && value.every((key) => typeof key === "string" || typeof key === "number");

/** All below the root of a list or record. An empty list or record counts as a leaf too, so that it isn't lost. */
export const leavesBelow = (tree: object, above: Path = []): Leaf[] =>
  Object.entries(tree).flatMap(([key, value]) => {
    const path = [...above, Array.isArray(tree) ? Number(key) : key];
    return value instanceof NDArray || Object.keys(value).length === 0 ? [{ path, value }] : leavesBelow(value, path);
  });

/** The inverse of `leavesBelow`. A list that lacks some of its elements becomes a record. */
export function treeOf(label: string, leaves: readonly Leaf[], depth = 0): unknown {
  const ending = leaves.find(({ path }) => path.length === depth);
  if (ending && leaves.length === 1) return ending.value;
  if (ending) throw new FormatError(`${label} has both an array "${ending.path.join("/")}" and more under that name.`);
  if (depth === MAX_DEPTH) throw new FormatError(`${label} has a tree more than ${MAX_DEPTH} levels deep.`);
  const groups = new Map<string, Leaf[]>();
  for (const leaf of leaves) {
    const key = String(leaf.path[depth]);
    if (!groups.get(key)?.push(leaf)) groups.set(key, [leaf]);
  }
  const record = Object.fromEntries([...groups].map(([key, group]) => [key, treeOf(label, group, depth + 1)]));
  const isList =
    leaves.length > 0 &&
    leaves.every(({ path }) => typeof path[depth] === "number") &&
    Object.keys(record).every((key, position) => key === String(position));
  return isList ? Object.values(record) : record;
}
