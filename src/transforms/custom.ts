// `stopGradient`, `checkpoint` and `customVjp`: a say in how a function is differentiated.
import { bind } from "../array/bind.js";
import { define, outsideCall } from "../array/define.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { atLevel, findLevel, findLevelFrom, type Level, levelFollowing, transforming } from "../array/transforming.js";
import { leavesOf, mapTrees, type TreeLike } from "../array/tree.js";
import { ClarrayError, ShapeError } from "../core/errors.js";
import { sameShape, showShape } from "../core/shape.js";
import { NO_NUMBERS, type Node } from "../graph/node.js";
import { stopGradient as stop } from "../ops/stop-gradient.js";
import type { Pullback } from "./derivative.js";
import { apply, fresh, typeOf } from "./program.js";
import { recomputed } from "./recompute.js";
import { type Maybe, zerosOf } from "./rule.js";
import { isAbsent, isTree, leavesIfAny, mapArraysIn, withLeaves } from "./trees.js";

/** The same array or tree, as a constant: no derivative passes through it, and it may be read. */
export const stopGradient = define(
  "stopGradient",
  ["value"],
  <T extends TreeLike<T>>(tree: T): T => mapTrees([tree], ([{ node }]) => bind(stop, node.shape, [node])) as T,
);

/**
 * The same function, whose steps the backward pass computes again in place of keeping them. It repeats the same
 * random draws and captured values.
 *
 * @example const block = cl.checkpoint((x: cl.NDArray) => x.matmul(w).tanh());
 */
export const checkpoint = define(
  "checkpoint",
  ["callback"],
  <Args extends unknown[], R extends TreeLike<R>>(fn: (...args: Args) => R): ((...args: Args) => R) =>
    define("checkpoint", ["rest"], (...args: Args): R => {
      let result: R | undefined;
      const leaves = recomputed(() => {
        result = outsideCall(() => fn(...args));
        return leavesOf(result);
      });
      return withLeaves(result as R, leaves);
    }),
);

export interface CustomParams {
  /** Runs the forward function. */
  forward(inputs: readonly NDArray[]): { values: NDArray[]; saved: NDArray[]; pullback: Pullback };
}

function refuseCaptured(): never {
  throw new ClarrayError(
    "customVjp: the forward function uses an array from outside that is being differentiated or mapped. Pass it as an argument, in a tree that has only arrays.",
  );
}

/**
 * A level that refuses what the levels from `caller` outwards follow. Those that are still running may differentiate the
 * forward function, but only for a higher derivative, which is when some level has taken the call.
 */
function guardAgainst(caller: Level | undefined, isTaken: boolean): Level {
  const outer = transforming.current;
  const refuses = (level: Level, node: Node): boolean =>
    findLevelFrom(outer, (running) => running === level) ? !isTaken && level.differentiates(node) : level.follows(node);
  const follows = (node: Node): boolean => findLevelFrom(caller, (level) => refuses(level, node)) !== undefined;
  return { outer, kind: "other", follows, differentiates: follows, apply: refuseCaptured };
}

/** The arrays of the gradients, in the order of those of the arguments. */
function gradientsFor(trees: readonly unknown[], shapes: readonly (readonly number[])[], given: unknown): Maybe[] {
  if (!Array.isArray(given) || given.length !== trees.length)
    throw new TypeError(
      `customVjp: the backward function must return a list of ${trees.length}, with a gradient or null for each argument; got ${describeValue(given)}.`,
    );
  const leaves: Maybe[] = [];
  for (const [k, tree] of trees.entries())
    if (isAbsent(tree) || isAbsent(given[k])) leaves.push(...leavesIfAny(tree).map(() => undefined));
    else mapTrees([tree, given[k]], ([, gradient]) => leaves.push(gradient));
  for (const [k, leaf] of leaves.entries())
    if (leaf && !sameShape(leaf.shape, shapes[k]))
      throw new ShapeError(
        `customVjp: the gradient for an array of shape ${showShape(shapes[k])} has shape ${showShape(leaf.shape)}.`,
      );
  return leaves;
}

/**
 * A function with a derivative of your own. `forward` gives its `value`, and `saved`, with any lists and records of arrays and other values. From that and the cotangent of
 * the value, `backward` gives a list with the gradient, or null, for each argument.
 *
 * @example const clipped = cl.customVjp((x: cl.NDArray) => ({ value: x }), (_, g) => [g.clip(-1, 1)]);
 */
export const customVjp = define(
  "customVjp",
  ["callback", "callback"],
  <Args extends unknown[], R extends TreeLike<R>, Saved = undefined>(
    forward: (...args: Args) => { value: R; saved?: Saved },
    backward: (saved: Saved, cotangent: R) => readonly unknown[],
  ): ((...args: Args) => R) =>
    define("customVjp", ["rest"], (...args: Args): R => {
      const checked = (given: Args): { value: R; saved?: Saved } => {
        const result = outsideCall(() => forward(...given));
        if (isTree(result?.value)) return result;
        throw new TypeError(
          `customVjp: the forward function must return { value, saved }; got ${describeValue(result)}.`,
        );
      };
      if (!findLevel(({ kind }) => kind === "derivative")) return checked(args).value;
      const caller = transforming.current;
      const trees = args.map((arg) => (isTree(arg) ? arg : null));
      const arrays = trees.flatMap(leavesIfAny);
      const shapes = arrays.map(({ shape }) => shape);
      const isTaken = levelFollowing(arrays.map(({ node }) => node)) !== undefined;
      let outline: R | undefined;
      const params: CustomParams = {
        forward(inputs) {
          const own = inputs.map(fresh);
          const given = args.map((arg, k) => (trees[k] ? withLeaves(arg, own.splice(0, leavesOf(arg).length)) : arg));
          return atLevel(guardAgainst(caller, isTaken), () => {
            const { value, saved } = checked(given as Args);
            const values = leavesOf(value).map(fresh);
            const types = values.map(typeOf);
            outline = value;
            const pullback: Pullback = (kept, cotangents) => {
              const cotangent = withLeaves(
                value,
                types.map((type, k) => cotangents[k] ?? zerosOf(type)),
              );
              return gradientsFor(
                trees,
                shapes,
                outsideCall(() =>
                  backward(
                    mapArraysIn(saved as Saved, () => kept.shift()),
                    cotangent,
                  ),
                ),
              );
            };
            const held: NDArray[] = [];
            mapArraysIn(saved, (array) => held.push(array));
            return { values, saved: held, pullback };
          });
        },
      };
      const run = (inputs: readonly NDArray[]): NDArray[] => params.forward(inputs).values;
      const values = apply({ key: "customVjp", params, numbers: NO_NUMBERS, run }, arrays);
      return withLeaves(outline as R, values);
    }),
);
