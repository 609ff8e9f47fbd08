// `vmap`: a function of one row, applied to all rows at once.
import { define, outsideCall } from "../array/define.js";
import { positions } from "../array/fill.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { leavesOf, type TreeLike } from "../array/tree.js";
import { named } from "../core/call.js";
import { checkAxis } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { astype } from "../numpy/choosing.js";
import { replayMapped } from "./batch.js";
import { record, typeOf } from "./program.js";
import { moveAxis } from "./rule.js";
import { useRules } from "./rulebook.js";
import { allRules } from "./rules/all.js";
import { withLeaves } from "./trees.js";

/** An axis, or null for none. Either stands for a whole tree; a list or record has one for each branch. */
export type Axes = number | null | readonly Axes[] | { readonly [name: string]: Axes };

/** The options of `vmap`. */
export interface VmapOptions {
  /** The axis of each argument that has the rows, or null for one that all rows share. 0 by default. */
  inAxes?: Axes;
  /** Where the rows go in the result. 0 by default. */
  outAxes?: Axes;
}

const outline = (tree: unknown, names?: string[]): string =>
  Array.isArray(tree) ? `a list of ${tree.length}` : names ? `{ ${names.join(", ")} }` : describeValue(tree);

/** The same structure, with what `fn` gives for each array that has an axis, and `other` for each branch that has none. */
function mapAlong(
  tree: unknown,
  axes: Axes,
  fn: (array: NDArray, axis: number) => unknown,
  other = (branch: unknown) => branch,
): unknown {
  if (axes === null) return other(tree);
  if (typeof axes === "number")
    return withLeaves(
      tree,
      leavesOf(tree).map((array) => fn(array, axes)),
    );
  const names = typeof tree === "object" && tree !== null && !(tree instanceof NDArray) ? Object.keys(tree) : undefined;
  if (typeof axes !== "object" || names?.length !== Object.keys(axes).length || !names.every((name) => name in axes))
    throw new TypeError(
      named(`the axes ${JSON.stringify(axes)} don't fit ${outline(tree, names)}. Give a number or null for each.`),
    );
  const branches = names.map((name) => [name, mapAlong((tree as never)[name], (axes as never)[name], fn, other)]);
  return Array.isArray(tree) ? branches.map(([, branch]) => branch) : Object.fromEntries(branches);
}

function mapOver(
  fn: (...args: never[]) => unknown,
  args: unknown[],
  { inAxes = 0, outAxes = 0 }: VmapOptions,
): unknown {
  useRules(allRules);
  const arrays: NDArray[] = [];
  mapAlong(args, inAxes, (array, axis) => arrays.push(moveAxis(array, checkAxis(axis, array.ndim), 0)));
  const sizes = [...new Set(arrays.map(({ shape }) => shape[0]))];
  if (sizes.length !== 1)
    throw new ShapeError(
      named(
        sizes.length === 0
          ? "no argument is mapped. Give inAxes a number for one."
          : `the mapped axes must have one length; got ${sizes.join(" and ")}.`,
      ),
    );
  // Counting the rows gives each the random numbers that it would get in a loop.
  const inputs = [astype(positions(sizes, arrays[0].node.placement), "int64"), ...arrays];
  const types = inputs.map((input) => ({ ...typeOf(input), shape: input.shape.slice(1) }));
  let result: unknown;
  const axes: (number | null)[] = [];
  const traced = ([, ...rows]: NDArray[]): NDArray[] => {
    const own = mapAlong(args, inAxes, () => rows.shift());
    result = outsideCall(() => fn(...(own as never[])));
    const shared = (branch: unknown): unknown => axes.push(...leavesOf(branch).map(() => null));
    mapAlong(result, outAxes, (array, axis) => axes.push(checkAxis(axis, array.ndim + 1)), shared);
    return leavesOf(result);
  };
  const { program, captured, endings } = record(types, traced, 0);
  for (const end of endings) end(() => sizes[0]);
  const mapped = [...inputs.map(() => true), ...captured.map(() => false)];
  const results = replayMapped(program, [...inputs, ...captured], mapped, sizes[0], (k, isMapped) => {
    if (axes[k] === null && isMapped)
      throw new ShapeError(named("outAxes is null for a result that differs by row. Give it an axis."));
    return axes[k] === null;
  });
  return withLeaves(
    result,
    results.map((array, k) => moveAxis(array, 0, axes[k] ?? 0)),
  );
}

/**
 * A function that applies `fn` to each row of its arguments, and stacks the results. `fn` is traced once, and each of its
 * operations then takes all rows at once.
 *
 * @example const distances = cl.vmap((point: cl.NDArray) => point.sub(centre).sumsq())(points);
 */
export const vmap = define(
  "vmap",
  ["callback", ["inAxes", "outAxes"]],
  <Args extends unknown[], R extends TreeLike<R>>(
    fn: (...args: Args) => R,
    options: VmapOptions = {},
  ): ((...args: Args) => R) => define("vmap", ["rest"], (...args: Args) => mapOver(fn as never, args, options) as R),
);
