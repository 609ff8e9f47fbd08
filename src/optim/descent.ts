// Optimisers that take one step down a gradient. Their state is a tree, so it can be saved, or be the carry of a loop.

import { define, outsideCall } from "../array/define.js";
import { filled } from "../array/fill.js";
import { widened } from "../array/half.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { tracing } from "../array/tracing.js";
import { transforming } from "../array/transforming.js";
import { leavesOf, mapTrees, nodesOf, type TreeLike } from "../array/tree.js";
import { named } from "../core/call.js";
import { type DType, isFloat, isHalf } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { memo } from "../core/memo.js";
import { range, sameShape, showShape } from "../core/shape.js";
import { place } from "../device/registry.js";
import { conformed } from "../numpy/conformed.js";
import { add, div, expm1, mul, neg, sqrt, square, sub } from "../numpy/elementwise.js";
import { realize } from "../runtime/realize.js";
import { withLeaves } from "../transforms/trees.js";

/** What an optimiser remembers from step to step, for parameters `P`. */
export interface OptimizerState<P> {
  /** How many updates there have been. */
  step: NDArray<"int32">;
  /** Running averages, each a tree like the parameters. For half precision they are float32. */
  moments: P[];
}

/** What `sgd`, `adam` and `adamw` give. */
export interface Optimizer {
  /** The state ahead of the first step. */
  init<P extends TreeLike<P>>(params: P): OptimizerState<P>;
  /** The parameters and the state after one step. It changes none of its arguments. */
  update<P extends TreeLike<P>>(params: P, grads: P, state: OptimizerState<P>): { params: P; state: OptimizerState<P> };
}

/** What all optimisers take. */
export interface DescentOptions {
  /** A number, or a function from the count of earlier steps to a 0-d array. */
  learningRate?: number | ((step: NDArray<"int32">) => NDArray);
}

/** From a parameter, its gradient and its moments, gives what to take off it, and the next moments. */
type Descent = (param: NDArray, gradient: NDArray, moments: NDArray[]) => NDArray[];

/** For one step's learning rate and count, which have the parameters' dtype. What those share is worked out only once. */
type Method = (rate: NDArray | number, step: NDArray) => Descent;

function checkRange(name: string, value: number, below = Infinity): number {
  if (typeof value === "number" && value >= 0 && value < below) return value;
  throw new RangeError(named(`${name} must be a number from 0 to below ${below}; got ${describeValue(value)}.`));
}

function checkPair(param: NDArray, gradient: NDArray): void {
  if (!isFloat(param.dtype)) throw new DTypeError(named(`parameters are real floats, not ${param.dtype}.`));
  if (!sameShape(param.shape, gradient.shape))
    throw new ShapeError(
      named(`the gradient for an array of shape ${showShape(param.shape)} has shape ${showShape(gradient.shape)}.`),
    );
}

/** A smaller model's steps are cheaper several at a time. */
const LARGE_ELEMENTS = 2 ** 13;

/**
 * A step of training is longer than one plan, so a loop of them would be cut anywhere, and each new cut needs new
 * kernels. Starting the work here makes all steps alike.
 */
function startIfLarge(arrays: readonly NDArray[]): void {
  const isTraced = transforming.current || tracing.current;
  if (!isTraced && arrays.reduce((total, { size }) => total + size, 0) > LARGE_ELEMENTS) realize(nodesOf(arrays));
}

function optimizer(
  learningRate: NonNullable<DescentOptions["learningRate"]>,
  count: number,
  method: Method,
): Optimizer {
  if (typeof learningRate !== "function") checkRange("learningRate", learningRate);
  const zerosLike = ([{ node }]: NDArray[]): NDArray =>
    filled(node.shape, 0, isHalf(node.dtype) ? "float32" : node.dtype, node.placement);
  const init = <P>(params: P): OptimizerState<P> => ({
    step: filled([], 0, "int32", leavesOf(params)[0]?.node.placement ?? place()),
    moments: range(count).map(() => mapTrees([params], zerosLike) as P),
  });
  const update = <P>(params: P, grads: P, state: OptimizerState<P>): { params: P; state: OptimizerState<P> } => {
    if (!(state?.step instanceof NDArray) || state.moments?.length !== count)
      throw new TypeError(
        named(`the state must come from this optimiser's init or update; got ${describeValue(state)}.`),
      );
    const rate = typeof learningRate === "function" ? outsideCall(() => learningRate(state.step)) : learningRate;
    const step = add(state.step, 1);
    const descentIn = memo((dtype: DType) =>
      method(typeof rate === "number" ? rate : conformed(rate, dtype), conformed(step, dtype)),
    );
    const results: NDArray[][] = [];
    mapTrees([params, grads, ...state.moments], ([given, gradient, ...moments]) => {
      checkPair(given, gradient);
      const param = widened(given);
      const [change, ...next] = descentIn(param.dtype)(param, conformed(gradient, param.dtype), moments);
      results.push([conformed(sub(param, change), given.dtype), ...next]);
    });
    const [next, ...moments] = range(count + 1).map((k) =>
      withLeaves(
        params,
        results.map((each) => each[k]),
      ),
    );
    startIfLarge([step, ...results.flat()]);
    return { params: next, state: { step, moments } };
  };
  return { init: define("init", ["value"], init), update: define("update", ["value", "value", "value"], update) };
}

/** The options of `sgd`. Its `learningRate` is 0.01 by default. */
export interface SgdOptions extends DescentOptions {
  /** How much of the last step's direction is added to the gradient. 0 by default. */
  momentum?: number;
}

/** Gradient descent, with momentum if asked. */
export const sgd = define(
  "sgd",
  [["learningRate", "momentum"]],
  ({ learningRate = 0.01, momentum = 0 }: SgdOptions = {}): Optimizer =>
    optimizer(learningRate, checkRange("momentum", momentum) > 0 ? 1 : 0, (rate) => (_, gradient, [last]) => {
      if (!last) return [mul(gradient, rate)];
      const direction = add(mul(last, momentum), gradient);
      return [mul(direction, rate), direction];
    }),
);

/** The options of `adam`. Its `learningRate` is 0.001 by default. */
export interface AdamOptions extends DescentOptions {
  /** The decay of the gradient's average. 0.9 by default. */
  b1?: number;
  /** The decay of its square's. 0.999 by default. */
  b2?: number;
  /** Added to the root of that. 1e-8 by default. */
  eps?: number;
}

/** The options of `adamw`. */
export interface AdamwOptions extends AdamOptions {
  /** Each step takes this share of a parameter off, times the learning rate. 1e-4 by default. */
  weightDecay?: number;
}

function adaptive({
  learningRate = 0.001,
  b1 = 0.9,
  b2 = 0.999,
  eps = 1e-8,
  weightDecay = 0,
}: AdamwOptions): Optimizer {
  for (const [name, value] of Object.entries({ b1, b2 })) checkRange(name, value, 1);
  for (const [name, value] of Object.entries({ eps, weightDecay })) checkRange(name, value);
  return optimizer(learningRate, 2, (rate, step) => {
    // The averages start from 0, so their weights add up to less than 1.
    const weightOf = (decay: number): NDArray => neg(expm1(mul(step, Math.log(decay))));
    const root = sqrt(weightOf(b2));
    const [size, floor] = [mul(div(root, weightOf(b1)), rate), mul(root, eps)];
    const shrinking = typeof rate === "number" ? rate * weightDecay : mul(rate, weightDecay);
    return (param, gradient, [first, second]) => {
      const mean = add(mul(first, b1), mul(gradient, 1 - b1));
      const meanSquare = add(mul(second, b2), mul(square(gradient), 1 - b2));
      const change = mul(div(mean, add(sqrt(meanSquare), floor)), size);
      return [weightDecay > 0 ? add(change, mul(param, shrinking)) : change, mean, meanSquare];
    };
  });
}

const ADAM_OPTIONS = ["learningRate", "b1", "b2", "eps"];

/** Adam, which scales each element's step by the size of its recent gradients. */
export const adam = define("adam", [ADAM_OPTIONS], (options: AdamOptions = {}): Optimizer => adaptive(options));

/** Adam with decoupled weight decay. */
export const adamw = define(
  "adamw",
  [[...ADAM_OPTIONS, "weightDecay"]],
  (options: AdamwOptions = {}): Optimizer => adaptive({ ...options, weightDecay: options.weightDecay ?? 1e-4 }),
);
