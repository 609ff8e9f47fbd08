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

/** The names or positions of the branches, or undefined for an array. Anything that is no tree is refused. */
function namesIn(tree: unknown): string[] | undefined {
  if (tree instanceof NDArray) return undefined;
  if (typeof tree === "number")
    throw new TypeError(
      named(`expected an NDArray, got ${tree}. A tree holds only arrays, such as cl.array(${tree}).`),
    );
  if (!Array.isArray(tree) && !isRecord(tree)) nodeOf(tree);
  return Object.keys(tree as object);
}

const outlineOf = (names: string[] | undefined): string => (names ? `{ ${names.toSorted().join(", ")} }` : "an array");

/** Adds the tree's arrays to `leaves`, depth first. */
export function leavesOf(tree: unknown, leaves: NDArray[] = []): NDArray[] {
  if (tree instanceof NDArray) leaves.push(tree);
  else if (Array.isArray(tree)) for (let k = 0; k < tree.length; k++) leavesOf(tree[k], leaves);
  else for (const name of namesIn(tree) ?? []) leavesOf((tree as Record<string, unknown>)[name], leaves);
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
  const names = namesIn(first);
  for (let k = 1; k < trees.length; k++) {
    const others = namesIn(trees[k]);
    // Trees of one kind mostly have their names in one order too.
    const isSame = others?.length === names?.length && (names ?? []).every((name, at) => name === others?.[at]);
    if (!isSame && outlineOf(others) !== outlineOf(names))
      throw new TypeError(
        named(
          `the trees differ${path.length > 0 ? ` at ${path.join(".")}` : ""}: one has ${outlineOf(names)}, and another ${outlineOf(others)}.`,
        ),
      );
  }
  if (!names) return fn(trees as NDArray[], path);
  const branches = names.map((name) => {
    const below = trees.map((tree) => (tree as Record<string, unknown>)[name]);
    return mapTrees(below, fn, [...path, name]);
  });
  return Array.isArray(first) ? branches : Object.fromEntries(names.map((name, k) => [name, branches[k]]));
}
