// Walks trees: an array, or lists and records of trees.
import { named } from "../core/call.js";
import type { Node } from "../graph/node.js";
import { NDArray, nodeOf } from "./ndarray.js";

/** An array, or lists and records of trees. */
export type Tree = NDArray | readonly Tree[] | { readonly [name: string]: Tree };

/** `T` itself if it is a tree. Unlike `Tree`, it takes interfaces and classes too. */
export type TreeLike<T> = NDArray | (object & { readonly [K in keyof T]: TreeLike<T[K]> });

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";

/** The branches by their names or positions. Anything that is no tree is refused. */
function branchesOf(tree: unknown): [string, unknown][] {
  if (typeof tree === "number")
    throw new TypeError(
      named(`expected an NDArray, got ${tree}. A tree holds only arrays, such as cl.array(${tree}).`),
    );
  if (!Array.isArray(tree) && !isRecord(tree)) nodeOf(tree);
  return Object.entries(tree as object);
}

/** Adds the tree's arrays to `leaves`, depth first. */
export function leavesOf(tree: unknown, leaves: NDArray[] = []): NDArray[] {
  if (tree instanceof NDArray) leaves.push(tree);
  else if (Array.isArray(tree)) for (let k = 0; k < tree.length; k++) leavesOf(tree[k], leaves);
  else for (const [, branch] of branchesOf(tree)) leavesOf(branch, leaves);
  return leaves;
}

export const nodesOf = (tree: unknown): Node[] => leavesOf(tree).map(({ node }) => node);

/** The structure of the first tree, with what `fn` gives for the arrays at each place. `path` has the names that lead there. */
export function mapTrees(
  trees: readonly unknown[],
  fn: (leaves: NDArray[], path: readonly string[]) => unknown,
  path: readonly string[] = [],
): unknown {
  const [first] = trees;
  const namesIn = (tree: unknown): string[] => branchesOf(tree).map(([name]) => name);
  const outline = (tree: unknown): string =>
    tree instanceof NDArray ? "an array" : `{ ${namesIn(tree).sort().join(", ")} }`;
  const misfit = trees.slice(1).find((tree) => outline(tree) !== outline(first));
  if (misfit)
    throw new TypeError(
      named(
        `the trees differ${path.length > 0 ? ` at ${path.join(".")}` : ""}: one has ${outline(first)}, and another ${outline(misfit)}.`,
      ),
    );
  if (first instanceof NDArray) return fn(trees as NDArray[], path);
  const branches = namesIn(first).map((name) => {
    const below = trees.map((tree) => (tree as Record<string, unknown>)[name]);
    return [name, mapTrees(below, fn, [...path, name])];
  });
  return Array.isArray(first) ? branches.map(([, branch]) => branch) : Object.fromEntries(branches);
}
