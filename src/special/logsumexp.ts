// The logarithm of a sum of exponentials.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { commonDType, type Operand } from "../array/operands.js";
import { REDUCE_OPTIONS, type ReduceOptions } from "../array/reduce.js";
import { type DType, type InexactOf, inexactOf } from "../core/dtype.js";
import { arraysOf } from "../numpy/arguments.js";
import { astype, where } from "../numpy/choosing.js";
import { finfo } from "../numpy/dtypes.js";
import { add, and, eq, exp, isFinite as finite, log, log1p, lt, mul, ne, or, real, sub } from "../numpy/elementwise.js";
import { max, sum } from "../numpy/reductions.js";
import { reshape } from "../numpy/shapes.js";
import { stopGradient } from "../ops/stop-gradient.js";

/** Options of `logsumexp`. */
export interface LogsumexpOptions extends ReduceOptions {
  /** Weights of the exponentials, which broadcast against the array. A negative sum gives NaN. */
  b?: Operand;
}

/** The largest elements along some axes. Taking them off ahead of `exp` changes no result, so they need no derivative. */
export function shiftFor(x: NDArray, axis: ReduceOptions["axis"]): NDArray {
  const { node } = max(x, { axis, keepDims: true });
  return bind(stopGradient, node.shape, [node]);
}

/** The largest term is 1, and is kept apart so that far smaller ones still count. */
function logOfShifted(x: NDArray, over: ReduceOptions): NDArray {
  const isLargest = eq(x, 0);
  return log1p(add(sum(sub(exp(x), isLargest), over), sub(sum(astype(isLargest, x.dtype), over), 1)));
}

/** A term of weight 0 is still that weight's derivative, so it is dropped only if it would spoil the sum. */
function logOfWeighted(x: NDArray, weights: NDArray, over: ReduceOptions): NDArray {
  const fits = and(finite(x), lt(real(x), Math.floor(Math.log(finfo(x).max))));
  return log(sum(mul(weights, exp(where(or(fits, ne(weights, 0)), x, -Infinity))), over));
}

/** `log(sum(exp(a)))`, with no overflow on the way. By default it is over all axes. */
export const logsumexp = define(
  "logsumexp",
  ["array", [...REDUCE_OPTIONS, "b"]],
  <D extends DType>(a: NDArray<D>, options: LogsumexpOptions = {}): NDArray<InexactOf<D>> => {
    const { b, ...over } = options;
    const [given] = arraysOf([a], inexactOf(a.dtype));
    const [own, weights] = arraysOf(b === undefined ? [given] : [given, b], commonDType(given, b ?? given));
    const counted = weights ? where(eq(weights, 0), -Infinity, own) : own;
    if (counted.size === 0) return log(sum(counted, over)) as never;
    const largest = shiftFor(real(counted), over.axis);
    const shift = where(finite(largest), largest, 0);
    const result = weights ? logOfWeighted(sub(own, shift), weights, over) : logOfShifted(sub(own, shift), over);
    return add(result, reshape(shift, result.shape)) as never;
  },
);
