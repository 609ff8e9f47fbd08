// Convolution over the spatial axes of `[batch, ..., channels]`, and its transpose.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkShape, checkWhole } from "../core/check.js";
import type { InexactOf, Promote, RealDType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { reshape, transpose } from "../numpy/shapes.js";
import { conv as convOp } from "../ops/conv.js";
import type { Convolution } from "../routines/convolution/implicit.js";
import { inCommonFloat } from "./floats.js";
import { type Padding, type PerAxis, paddingOf, perAxis, spatialLengths, windowCount } from "./windows.js";

/** The options of `conv` and `convTranspose`. */
export interface ConvOptions {
  /** From one window to the next. 1 by default. */
  stride?: PerAxis;
  /** The zeros at both ends. "valid", the default, is none. "same" gives a window at every stride, with an odd zero last. */
  padding?: Padding;
  /** From one element of a window to the next. 1 by default. */
  dilation?: PerAxis;
  /** The channels are cut into this many groups, each with its own share of the filters. 1 by default. */
  groups?: number;
}

type Layer = <X extends RealDType, W extends RealDType>(
  x: NDArray<X>,
  w: NDArray<W>,
  options?: ConvOptions,
) => NDArray<InexactOf<Promote<X, W>>>;

/** The checked options, and the reach of a window along each axis. */
function settingsOf(x: NDArray, w: NDArray, options: ConvOptions) {
  const lengths = spatialLengths(x);
  const groups = checkWhole("groups", options.groups ?? 1, 1);
  const [channels, [ins, outs]] = [x.shape[x.ndim - 1], w.shape.slice(-2)];
  const misfit = (why: string): Error =>
    new ShapeError(named(`x of shape ${showShape(x.shape)} and w of shape ${showShape(w.shape)} don't fit: ${why}.`));
  if (w.ndim !== x.ndim) throw misfit("x is [batch, ..., in] and w is [..., in / groups, out], with as many axes");
  if (ins * groups !== channels)
    throw misfit(
      `x has ${channels} channels on its last axis, and w is for ${groups > 1 ? `${groups} groups of ` : ""}${ins}`,
    );
  if (outs % groups !== 0) throw misfit(`${groups} groups can't share ${outs} output channels`);
  if (w.shape.slice(0, -2).includes(0)) throw misfit("the window is empty");
  const stride = perAxis("stride", options.stride ?? 1, lengths.length, 1);
  const dilation = perAxis("dilation", options.dilation ?? 1, lengths.length, 1);
  const windows = dilation.map((step, k) => (w.shape[k] - 1) * step + 1);
  return { lengths, windows, ins, outs, settings: { groups, stride, dilation } };
}

const convolved = (params: Convolution, x: NDArray, w: NDArray): NDArray =>
  x.size === 0
    ? filled(params.shapes[params.result], 0, x.dtype, x.node.placement)
    : bind(convOp, params, [x.node, w.node]);

/** @__NO_SIDE_EFFECTS__ */
const layer = (name: string, body: (x: NDArray, w: NDArray, options: ConvOptions) => NDArray): Layer =>
  define(
    name,
    ["array", "array", ["stride", "padding", "dilation", "groups"]],
    (x: NDArray, w: NDArray, options = {}) => inCommonFloat([x, w], ([x, w]) => body(x, w, options as ConvOptions)),
  ) as Layer;

/**
 * Slides the filters `w`, of shape `[..., in / groups, out]`, over `x`, of shape `[batch, ..., in]`. They are not flipped.
 *
 * @example const features = cl.nn.conv(images, filters, { padding: "same" });
 */
export const conv = layer("conv", (x, w, options) => {
  const { lengths, windows, outs, settings } = settingsOf(x, w, options);
  const widths = paddingOf(options.padding ?? "valid", lengths, windows, settings.stride);
  const counts = widths.map(([ahead, behind], k) =>
    windowCount(ahead + lengths[k] + behind, windows[k], settings.stride[k]),
  );
  const shapes = { input: x.shape, output: checkShape([x.shape[0], ...counts, outs]), filter: w.shape };
  return convolved({ shapes, result: "output", before: widths.map(([ahead]) => ahead), ...settings }, x, w);
});

/**
 * The transpose of `conv`, as in PyTorch: each pixel of `x` adds its multiple of `w`, of shape `[..., in / groups, out]`,
 * to a window of the result. `padding` is then cut off, and "same" leaves `stride` times the length of `x`.
 */
export const convTranspose = layer("convTranspose", (x, w, options) => {
  const { lengths, windows, ins, outs, settings } = settingsOf(x, w, options);
  const { stride, groups } = settings;
  const { padding = "valid" } = options;
  const scaled = lengths.map((length, k) => length * stride[k]);
  const widths = paddingOf(padding, scaled, windows, stride);
  const whole = scaled.map((length, k) => length - stride[k] + windows[k]);
  const left = padding === "same" ? scaled : widths.map(([ahead, behind], k) => whole[k] - ahead - behind);
  if (left.some((length) => length < 0))
    throw new ShapeError(named(`padding ${padding} cuts off more than the result's lengths of ${showShape(whole)}.`));
  // These are the filters of the convolution that leads from the result back to `x`.
  const window = w.shape.slice(0, -2);
  const apart = transpose(reshape(w, [...window, ins, groups, outs / groups]), [...range(window.length), -1, -2, -3]);
  const filter = reshape(apart, [...window, outs / groups, groups * ins]);
  const shapes = { input: checkShape([x.shape[0], ...left, outs]), output: x.shape, filter: filter.shape };
  return convolved({ shapes, result: "input", before: widths.map(([ahead]) => ahead), ...settings }, x, filter);
});
