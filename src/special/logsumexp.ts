// The logarithm of a sum of exponentials.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { commonDType, type Operand } from "../array/operands.js";
import { REDUCE_OPTIONS, type ReduceOptions } from "../array/reduce.js";
import { type DType, type InexactOf, inexactOf } from "../core/dtype.js";
import { arraysOf } from "../numpy/arguments.js";
import { where } from "../numpy/choosing.js";
import { add, eq, exp, isFinite as finite, log, log1p, mul, real, sub } from "../numpy/elementwise.js";
import { max, sum } from "../numpy/reductions.js";
import { reshape } from "../numpy/shapes.js";
import { stopGradient } from "../ops/stop-gradient.js";

/** Options of `logsumexp`. */
export interface LogsumexpOptions extends ReduceOptions {
  /** Weights of the exponentials, which broadcast against the array. A negative sum gives NaN. */
  b?: Operand;
}

/** `log(sum(exp(a)))`, with no overflow on the way. By default it is over all axes. */
export const logsumexp = define(
  "logsumexp",
  ["array", [...REDUCE_OPTIONS, "b"]],
  <D extends DType>(a: NDArray<D>, options: LogsumexpOptions = {}): NDArray<InexactOf<D>> => {
    const { b, ...over } = options;
    const [given] = arraysOf([a], inexactOf(a.dtype));
    const [own, weights] = arraysOf(b === undefined ? [given] : [given, b], commonDType(given, b ?? given));
    const x = weights ? where(eq(weights, 0), -Infinity, own) : own;
    if (x.size === 0) return log(sum(x, over)) as never;
    // The shift changes no result, so it needs no derivative.
    const { node } = max(real(x), { axis: over.axis, keepDims: true });
    const largest = bind(stopGradient, node.shape, [node]);
    const shift = where(finite(largest), largest, 0);
    const [terms, isLargest] = [exp(sub(x, shift)), eq(x, shift)];
    // The largest term is 1, and is kept apart so that far smaller ones still count.
    const result = weights
      ? log(sum(mul(weights, terms), over))
      : log1p(add(sum(sub(terms, isLargest), over), sub(sum(arraysOf([isLargest], x.dtype)[0], over), 1)));
    return add(result, reshape(shift, result.shape)) as never;
  },
);
