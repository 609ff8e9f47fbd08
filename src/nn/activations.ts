// Activations, and the loss of a classifier. None overflows, and neither do their derivatives.
import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { type MakeOptions, positions } from "../array/fill.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import type { AxesOptions } from "../array/reduce.js";
import { readSizes, type Size } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { type DType, isInteger, positionTypeFor } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { sameShape, showShape } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { abs, add, div, eq, erfc, exp, ge, le, log, log1p, lt, mul, neg, sub } from "../numpy/elementwise.js";
import { mean, sum } from "../numpy/reductions.js";
import { copy, expandDims } from "../numpy/shapes.js";
import { checkIndex, checkIndexParams } from "../ops/check-index.js";
import { Generator } from "../random/generator.js";
import { expit } from "../special/functions.js";
import { shiftFor } from "../special/logsumexp.js";
import { ofFloats } from "./floats.js";

/** `x` where it is positive, and else 0. Its derivative at 0 is 0. */
export const relu = ofFloats(
  "relu",
  [],
  /* @__PURE__ */ asOne("relu", (x: NDArray) => where(le(x, 0), 0, x)),
);

/** `1 / (1 + exp(-x))`. */
export const sigmoid = ofFloats("sigmoid", [], (x) => expit(x));

/** `x` times the normal distribution function of `x`, with no approximation. */
export const gelu = ofFloats("gelu", [], (x) => mul(mul(x, 0.5), erfc(mul(x, -Math.SQRT1_2))));

/** `x` times its sigmoid. */
export const silu = ofFloats("silu", [], (x) => mul(x, sigmoid(x as never)));

/** `log(1 + exp(x))`. */
export const softplus = ofFloats("softplus", [], (x) => add(where(ge(x, 0), x, 0), log1p(exp(neg(abs(x))))));

const lessLargest = (x: NDArray, axis: AxesOptions["axis"]): NDArray => (x.size === 0 ? x : sub(x, shiftFor(x, axis)));

/** `exp(x)`, scaled to add up to 1 along an axis, by default the last. */
export const softmax = ofFloats("softmax", [["axis"]], (x, { axis = -1 }: AxesOptions = {}) => {
  const weights = exp(lessLargest(x, axis));
  return div(weights, sum(weights, { axis, keepDims: true }));
});

/** The logarithm of `softmax`. */
export const logSoftmax = ofFloats("logSoftmax", [["axis"]], (x, { axis = -1 }: AxesOptions = {}) => {
  const shifted = lessLargest(x, axis);
  return sub(shifted, log(sum(exp(shifted), { axis, keepDims: true })));
});

function checkLabels({ dtype }: NDArray): void {
  if (!isInteger(dtype))
    throw new DTypeError(named(`labels are integers, not ${dtype}. Convert them with astype("int32").`));
}

/** A new last axis of `classes` elements, with 1 at each label and 0 elsewhere. A label out of range gives only zeros. */
export const oneHot = define(
  "oneHot",
  ["array", "value", ["dtype"]],
  <D extends DType = "float64">(
    labels: NDArray,
    classes: Size,
    options: Pick<MakeOptions<D>, "dtype"> = {},
  ): NDArray<D> => {
    checkLabels(labels);
    const all = positions([checkWhole("classes", readSizes(classes), 0)], labels.node.placement);
    return astype(eq(expandDims(labels, -1), all), (options.dtype ?? "float64") as D);
  },
);

/** The mean of minus the log-probability of each label. `logits` has the shape of `labels`, and a last axis of classes. */
export const crossEntropy = ofFloats("crossEntropy", ["array"], (logits, labels: NDArray) => {
  checkLabels(labels);
  if (logits.ndim === 0 || !sameShape(logits.shape.slice(0, -1), labels.shape))
    throw new ShapeError(
      named(
        `logits of shape ${showShape(logits.shape)} need labels of shape ${showShape(logits.shape.slice(0, -1))}; got ${showShape(labels.shape)}.`,
      ),
    );
  const { placement } = logits.node;
  const classes = logits.shape.at(-1) as number;
  if (classes === 0 && labels.size > 0) throw new ShapeError(named("the logits have no classes."));
  const checked = bind(
    checkIndex,
    checkIndexParams(labels.dtype, positionTypeFor(classes), "strict"),
    [labels.node],
    [classes],
    placement,
  );
  const shifted = lessLargest(logits, -1);
  // Unlike a gather, this choice and its gradient run in the kernel that goes through the row anyway.
  const chosen = where(eq(expandDims(checked, -1), positions([classes], placement)), neg(shifted), 0);
  return mean(add(log(sum(exp(shifted), { axis: -1 })), sum(chosen, { axis: -1 })));
});

/** Makes each element 0 with the probability `rate`, and scales the others so that the mean stays. */
export const dropout = ofFloats("dropout", ["value", "value"], (x, rate: number, generator: Generator) => {
  if (typeof rate !== "number" || !(rate >= 0 && rate <= 1))
    throw new RangeError(named(`rate must be a number from 0 to 1; got ${describeValue(rate)}.`));
  if (!(generator instanceof Generator))
    throw new TypeError(named(`expected a generator from cl.random.generator, got ${describeValue(generator)}.`));
  if (rate === 0) return copy(x);
  const draws = generator.uniform(x.shape, { dtype: "float32", device: x.device });
  return where(lt(draws, rate), 0, mul(x, rate < 1 ? 1 / (1 - rate) : 0));
});
