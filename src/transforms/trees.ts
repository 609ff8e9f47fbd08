// Takes trees apart into lists of arrays, and puts them together again.
import { NDArray } from "../array/ndarray.js";
import { isRecord, leavesOf, mapTrees } from "../array/tree.js";

export const isAbsent = (tree: unknown): tree is null | undefined => tree === null || tree === undefined;

export const leavesIfAny = (tree: unknown): NDArray[] => (isAbsent(tree) ? [] : leavesOf(tree));

/** The structure of `tree`, with these in place of its arrays. */
export function withLeaves<T>(tree: T, leaves: readonly unknown[]): T {
  let next = 0;
  return (isAbsent(tree) ? null : mapTrees([tree], () => leaves[next++])) as T;
}

const hasBranches = (value: unknown): value is object => Array.isArray(value) || isRecord(value);

/** Whether it is an array, or lists and records that end in nothing else. */
export const isTree = (value: unknown): boolean =>
  value instanceof NDArray || (hasBranches(value) && Object.values(value).every(isTree));

/** For lists and records that may end in anything: the same, with what `fn` gives in place of each array. */
export function mapArraysIn<T>(value: T, fn: (array: NDArray) => unknown): T {
  if (value instanceof NDArray) return fn(value) as T;
  if (!hasBranches(value)) return value;
  const branches = Object.entries(value).map(([name, branch]) => [name, mapArraysIn(branch, fn)]);
  return Array.isArray(value) ? (branches.map(([, branch]) => branch) as T) : Object.fromEntries(branches);
}
