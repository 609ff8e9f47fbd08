// Takes trees apart into lists of arrays, and puts them together again.
import { NDArray } from "../array/ndarray.js";
import { leavesOf, mapTrees } from "../array/tree.js";

export const isAbsent = (tree: unknown): tree is null | undefined => tree === null || tree === undefined;

export const leavesIfAny = (tree: unknown): NDArray[] => (isAbsent(tree) ? [] : leavesOf(tree));

/** The structure of `tree`, with these in place of its arrays. */
export function withLeaves<T>(tree: T, leaves: readonly unknown[]): T {
  let next = 0;
  return (isAbsent(tree) ? null : mapTrees([tree], () => leaves[next++])) as T;
}

/** Whether it is an array, or lists and records that end in nothing else. */
export function isTree(value: unknown): boolean {
  if (value instanceof NDArray) return true;
  const hasBranches = Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]";
  return hasBranches && Object.values(value as object).every(isTree);
}
