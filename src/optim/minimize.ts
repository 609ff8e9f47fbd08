// L-BFGS, with a line search for the weak Wolfe conditions.
import { define } from "../array/define.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { leavesOf, type TreeLike } from "../array/tree.js";
import { naming } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { isFloat } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { conformed } from "../numpy/conformed.js";
import { gatherSync } from "../numpy/download.js";
import { abs, add, div, mul, neg, sub } from "../numpy/elementwise.js";
import { concat } from "../numpy/joining.js";
import { dot } from "../numpy/products.js";
import { max } from "../numpy/reductions.js";
import { flatten } from "../numpy/shapes.js";
import { valueAndGrad } from "../transforms/gradients.js";
import { withLeaves } from "../transforms/trees.js";

/** How many steps the estimate of the curvature is made from. */
const MEMORY = 10;
const MAX_TRIALS = 50;
/** A step must gain this share of what the slope promises, and flatten the slope to that share. */
const WOLFE = { gain: 1e-4, slope: 0.9 };

/** The options of `minimize`. */
export interface MinimizeOptions {
  /** 1000 by default. */
  maxIterations?: number;
  /** It has converged once no element of the gradient is larger. 1e-6 by default, and 1e-3 with float32. */
  tolerance?: number;
}

/** What `minimize` gives. */
export interface Minimum<T> {
  x: T;
  /** That of the function at `x`. */
  value: NDArray;
  /** If false, the iterations ran out, or rounding or a kink left no way down. */
  converged: boolean;
}

interface Point {
  readonly x: NDArray;
  readonly value: NDArray;
  readonly gradient: NDArray;
}

/** A step, and how the gradient changed along it. */
interface Pair {
  readonly step: NDArray;
  readonly change: NDArray;
  readonly curvature: NDArray;
}

const read = (...arrays: NDArray[]): number[] => gatherSync(arrays).map(({ data }) => Number(data[0]));

/** The two-loop recursion. */
function directionFrom(gradient: NDArray, pairs: readonly Pair[]): NDArray {
  let direction: NDArray = neg(gradient);
  const shares = pairs.toReversed().map(({ step, change, curvature }) => {
    const share = div(dot(step, direction), curvature);
    direction = sub(direction, mul(change, share));
    return share;
  });
  const last = pairs.at(-1);
  direction = last
    ? mul(direction, div(last.curvature, dot(last.change, last.change)))
    : div(direction, max(abs(gradient)));
  for (const { step, change, curvature } of pairs)
    direction = add(direction, mul(step, sub(shares.pop() as NDArray, div(dot(change, direction), curvature))));
  return direction;
}

/** Doubles and halves the step. A value that is not finite counts as too far. */
function searchLine(at: (x: NDArray) => Point, from: Point, direction: NDArray, noise: number): Point | undefined {
  const [start, slope] = read(from.value, dot(from.gradient, direction));
  let [low, high, length] = [0, Infinity, 1];
  for (let trial = 0; trial < MAX_TRIALS && slope < 0; trial++) {
    const point = at(add(from.x, mul(direction, length)));
    const [value, own] = read(point.value, dot(point.gradient, direction));
    // Near the minimum, rounding hides the gain, and only the slope still tells.
    const gains =
      value < start + WOLFE.gain * length * slope ||
      (value <= start + noise * Math.abs(start) && own <= -WOLFE.slope * slope);
    if (gains && own >= WOLFE.slope * slope) return point;
    if (gains && own < 0) low = length;
    else high = length;
    length = high < Infinity ? (low + high) / 2 : 2 * low;
  }
  return undefined;
}

/**
 * Finds a local minimum of a smooth function of a tree, from `x0` on, by L-BFGS. It blocks.
 *
 * @example const { x } = cl.optim.minimize((p: cl.NDArray) => p.sub(3).square().sum(), cl.zeros([2]));
 */
export const minimize = define(
  "minimize",
  ["callback", "value", ["maxIterations", "tolerance"]],
  <T extends TreeLike<T>>(fn: (x: T) => NDArray, x0: T, options: MinimizeOptions = {}): Minimum<T> => {
    const leaves = naming("minimize", () => leavesOf(x0));
    if (!leaves.some(({ size }) => size > 0) || !leaves.every(({ dtype }) => isFloat(dtype)))
      throw new DTypeError("minimize: x0 must have some elements, and all must be real floats.");
    const isSingle = leaves.some(({ dtype }) => dtype === "float32");
    const { maxIterations = 1000, tolerance = isSingle ? 1e-3 : 1e-6 } = options;
    naming("minimize", () => checkWhole("maxIterations", maxIterations, 0));
    if (typeof tolerance !== "number" || !(tolerance >= 0))
      throw new RangeError(`minimize: tolerance must be a number, 0 or more; got ${describeValue(tolerance)}.`);
    const flat = (tree: T): NDArray => concat(leavesOf(tree).map((leaf) => flatten(leaf)));
    const treeOf = (x: NDArray): T => {
      let end = 0;
      return withLeaves(
        x0,
        leaves.map(({ size, dtype, shape }) => {
          end += size;
          return conformed(sliceOf(x, [`${end - size}:${end}`]), dtype, shape);
        }),
      );
    };
    const evaluate = valueAndGrad(fn);
    const at = (x: NDArray): Point => {
      const { value, grad } = evaluate(treeOf(x));
      return { x, value, gradient: flat(grad) };
    };
    let point = at(flat(x0));
    let pairs: Pair[] = [];
    const isFlat = (): boolean => read(max(abs(point.gradient)))[0] <= tolerance;
    for (let iteration = 0; iteration < maxIterations && !isFlat(); iteration++) {
      const next = searchLine(at, point, directionFrom(point.gradient, pairs), isSingle ? 2 ** -21 : 2 ** -50);
      if (!next && pairs.length === 0) break;
      if (next) {
        const [step, change] = [sub(next.x, point.x), sub(next.gradient, point.gradient)];
        pairs = [...pairs.slice(1 - MEMORY), { step, change, curvature: dot(step, change) }];
        point = next;
      } else pairs = [];
    }
    return { x: treeOf(point.x), value: point.value, converged: isFlat() };
  },
);
