// `cl.tree`
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { leavesOf, mapTrees, type TreeLike } from "../array/tree.js";

type Leaf<T> = T extends NDArray ? T : T extends readonly unknown[] ? Leaf<T[number]> : Leaf<T[keyof T]>;

type WithLeaves<T, R> = T extends NDArray ? R : { -readonly [K in keyof T]: WithLeaves<T[K], R> };

/**
 * Calls `fn` on the arrays at each place of trees that have one structure, and gives its results in that structure.
 *
 * @example const next = cl.tree.map((w, g) => w.sub(g.mul(0.1)), weights, gradients);
 */
export const map = define(
  "tree.map",
  ["callback", "rest"],
  <T extends TreeLike<T>, R>(fn: (...leaves: Leaf<T>[]) => R, tree: T, ...others: TreeLike<T>[]): WithLeaves<T, R> =>
    mapTrees([tree, ...others], (arrays) => fn(...(arrays as Leaf<T>[]))) as WithLeaves<T, R>,
);

/** The arrays of a tree, depth first. */
export const leaves = define(
  "tree.leaves",
  ["value"],
  <T extends TreeLike<T>>(tree: T): Leaf<T>[] => leavesOf(tree) as Leaf<T>[],
);
