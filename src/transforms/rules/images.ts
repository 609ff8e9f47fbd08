// The rules of the steps of `cl.image`, for float pixels. Under `vmap`, a loop takes the images for those that read windows.

import { bind } from "../../array/bind.js";
import { diagonals, positions } from "../../array/fill.js";
import type { NDArray } from "../../array/ndarray.js";
import { sliceOf } from "../../array/selection.js";
import type { FloatDType } from "../../core/dtype.js";
import { combine } from "../../image/ops/combine.js";
import { constantBorder } from "../../image/ops/constant-border.js";
import { correlate } from "../../image/ops/correlate.js";
import type { Fold } from "../../image/ops/fold-runs.js";
import { mapPixels } from "../../image/ops/map-pixels.js";
import { networkMedian } from "../../image/ops/network-median.js";
import { premultiply } from "../../image/ops/premultiply.js";
import { type ResamplePass, resample } from "../../image/ops/resample.js";
import { blend, scattered } from "../../image/ops/sampling.js";
import { toPixels } from "../../image/ops/to-pixels.js";
import { astype, where } from "../../numpy/choosing.js";
import { add, div, eq, floor, le, mul, sub } from "../../numpy/elementwise.js";
import { pad } from "../../numpy/padding.js";
import { matmul } from "../../numpy/products.js";
import { flip, reshape } from "../../numpy/shapes.js";
import { windowsAlong } from "../../numpy/windows.js";
import { pushForward } from "../derivative.js";
import { broadcasting, type Entry, linear, type Maybe, moveAxis, plus, type Rules, rules, type Use } from "../rule.js";
import { mappedPixels } from "./pixels.js";
import { ofChosen } from "./reductions.js";

/** Differentiates a composition that computes the same. */
const like =
  <Params>(fn: (params: Params, ...inputs: NDArray[]) => NDArray): Rules<Params>["jvp"] =>
  ({ params, inputs }, tangents) =>
    pushForward((own) => [fn(params, ...own)], inputs, tangents).tangents;

/** With room for a window to stick out by all but one pixel. */
const widened = (a: NDArray, extent: readonly number[]): NDArray =>
  pad(
    a,
    a.shape.map((_, axis) => [0, 0].fill((extent[axis] ?? 1) - 1)),
  );

function ofMedian({ inputs: [image] }: Use, [t]: readonly Maybe[], median: NDArray): NDArray {
  const [height, width] = [0, 1].map((axis) => image.shape[axis] - median.shape[axis] + 1);
  const [pixels, tangents] = [image, t as NDArray].map((a) => windowsAlong(windowsAlong(a, 1, width, 1), 0, height, 1));
  return ofChosen(pixels, tangents, reshape(median, median.shape.toSpliced(1, 1, 1, median.shape[1], 1)), [1, 3]);
}

function withAlpha(image: NDArray, divides: boolean): NDArray {
  const channels = image.shape[2];
  const isAlpha = eq(positions([channels], image.node.placement), channels - 1);
  const factor = where(isAlpha, 1, sliceOf(image, ["...", "-1:"]));
  return divides ? where(le(factor, 0), 0, div(image, where(le(factor, 0), 1, factor))) : mul(image, factor);
}

function resampled(pass: ResamplePass, image: NDArray): NDArray {
  const plain = { ...pass, premultiplies: false, unpremultiplies: false };
  const result = bind(resample, plain, [(pass.premultiplies ? withAlpha(image, false) : image).node]);
  return pass.unpremultiplies ? withAlpha(result, true) : result;
}

const between = (from: NDArray, to: NDArray, place: NDArray): NDArray =>
  add(from, mul(sub(to, from), sub(place, floor(place))));

export const imageRules = (): Entry[] => [
  rules(scattered, { jvp: (_, [t]) => t, batch: broadcasting }),
  rules(combine, {
    jvp: ({ numbers }, tangents) => tangents.map((t, k): Maybe => t && mul(t, Number(numbers[k]))).reduce(plus),
    batch: broadcasting,
  }),
  rules(toPixels, {
    jvp: ({ params: { divisor }, numbers }, [t]) => t && div(t, divisor === "number" ? Number(numbers[0]) : divisor),
    batch: broadcasting,
  }),
  rules(blend, {
    jvp: like((_, topLeft, topRight, bottomLeft, bottomRight, y, x) =>
      between(between(topLeft, topRight, x), between(bottomLeft, bottomRight, x), y),
    ),
    batch: broadcasting,
  }),
  rules(premultiply, { jvp: like(({ rounding }, image) => withAlpha(image, rounding !== undefined)) }),
  rules(mapPixels, {
    jvp: ({ params, inputs, numbers }, tangents) =>
      pushForward((own) => [mappedPixels(params, own, numbers)], inputs, tangents).tangents,
  }),
  rules(constantBorder, {
    jvp: ({ params }, [t]) => t && bind(constantBorder, params, [t.node], [0]),
    transpose: ({ params: { before }, types: [{ shape }] }, ct) =>
      sliceOf(
        ct,
        shape.map((length, axis) => `${before[axis]}:${before[axis] + length}`),
      ),
  }),
  rules(correlate, {
    jvp: (use, [t]) => t && use.again(t, ...use.inputs.slice(1)),
    transpose({ params: { extent, fixed }, numbers, inputs: [, table] }, ct) {
      const weights = fixed?.down.flatMap((row) => fixed.across.map((column) => row * column * fixed.scale)) ?? numbers;
      const inputs = [widened(ct, extent), ...(table ? [flip(table)] : [])].map(({ node }) => node);
      return bind(correlate, { extent, dtype: ct.dtype as FloatDType }, inputs, weights.toReversed());
    },
  }),
  rules<[number, number, Fold]>("foldAlong", {
    jvp(use, [tangent], result) {
      const [[axis, length, { name }], t] = [use.params, tangent as NDArray];
      if (name === "sum") return use.again(t);
      const [pixels, tangents] = [use.inputs[0], t].map((a) => windowsAlong(a, axis, length, 1));
      return ofChosen(pixels, tangents, reshape(result, result.shape.toSpliced(axis + 1, 0, 1)), [axis + 1]);
    },
    transpose: (use, ct) => use.again(widened(ct, [1, 1].with(use.params[0], use.params[1]))),
  }),
  rules(networkMedian, { jvp: ofMedian }),
  rules("searchMedian", { jvp: ofMedian }),
  rules(resample, {
    jvp: (use, tangents) =>
      use.params.premultiplies || use.params.unpremultiplies ? like(resampled)?.(use, tangents) : linear(use, tangents),
    transpose({ params, types: [{ shape, dtype, placement }] }, ct) {
      // Resampling an identity gives the weights as a matrix.
      const identity = astype(eq(diagonals([shape[params.axis], shape[params.axis]], placement), 0), dtype);
      const weights = bind(resample, { ...params, axis: 0 }, [identity.node]);
      return moveAxis(matmul(moveAxis(ct, params.axis, ct.ndim - 1), weights), ct.ndim - 1, params.axis);
    },
  }),
];
