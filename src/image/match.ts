// Template matching by normalised cross-correlation. The products come from FFTs of overlapping tiles, and the spread of
// each window from sums, so neither costs the template's area for each pixel.

import { define } from "../array/define.js";
import { strided } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { bytesOf, type DType, isSigned } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { powerOfTwoAbove, range, showShape, sizeOf } from "../core/shape.js";
import { irfft2, rfft2 } from "../fft/fft.js";
import { astype, clip, where } from "../numpy/choosing.js";
import {
  abs,
  add,
  conj,
  div,
  eq,
  isFinite as isFiniteAt,
  le,
  minimum,
  mul,
  sqrt,
  square,
  sub,
} from "../numpy/elementwise.js";
import { gatherAt } from "../numpy/index-arrays.js";
import { max, mean, sum } from "../numpy/reductions.js";
import { reshape, transpose } from "../numpy/shapes.js";
import { channelOf } from "./channels.js";
import { foldWindows } from "./folds.js";
import { checkImage, checkNotEmpty, type Image } from "./image.js";
import { type Extent, placesOf } from "./ops/window.js";
import { floatTypeOf, sumTypeOf } from "./pixel-types.js";

/** A tile is at least this many templates long, so that little of it is overlap. */
const TILE = { templates: 4, least: 32 };

/** A window is flat if rounding can explain its spread: that of its sums, or that of the FFT of pixels up to 1. */
const FLAT = { ofSquares: 2 ** -46, ofWhite: 2 ** -80 };

const total = (terms: readonly NDArray[]): NDArray => terms.reduce((all, term) => add(all, term));
const nonZero = (a: NDArray): NDArray => where(eq(a, 0), 1, a);
const finiteOrZero = (a: NDArray): NDArray => where(isFiniteAt(a), a, 0);

const planesOf = (image: NDArray): NDArray[] =>
  image.ndim === 2 ? [image] : range(image.shape[2]).map((channel) => channelOf(image, channel));

/** In float64, with each channel's mean at 0, and small enough to square. Neither changes a score. */
function centred(image: Image): NDArray {
  const scaled = div(astype(image, "float64"), nonZero(max(abs(finiteOrZero(astype(image, "float64"))))));
  // The mean of a flat channel may round, but its distance from one of its pixels is exactly 0.
  const shifted = sub(scaled, finiteOrZero(sliceOf(scaled, [0, 0])));
  return sub(shifted, mean(finiteOrZero(shifted), { axis: [0, 1] }));
}

/** The sum over the channels of each window's products with the template. */
function correlation(planes: readonly NDArray[], patterns: readonly NDArray[]): NDArray {
  const { shape, placement } = planes[0].node;
  const [height, width] = patterns[0].shape;
  const places = placesOf(shape, [height, width]);
  const sides = [height, width].map((side, axis) =>
    Math.max(2, powerOfTwoAbove(Math.min(shape[axis], Math.max(TILE.least, TILE.templates * side)))),
  );
  const steps = [sides[0] - height + 1, sides[1] - width + 1];
  const counts = steps.map((step, axis) => Math.ceil(places[axis] / step));
  const positions = [0, 1].map((axis) => {
    const along = [1, 1, 1, 1].with(axis, counts[axis]).with(axis + 2, sides[axis]);
    const strides = [0, 0, 0, 0].with(axis, steps[axis]).with(axis + 2, 1);
    return minimum(strided(along, strides, 0, shape[axis] + sides[axis], placement), shape[axis] - 1);
  });
  const spectra = planes.map((plane, c) =>
    mul(rfft2(gatherAt(plane, positions, [0, 1], 0)), conj(rfft2(patterns[c], { s: sides }))),
  );
  const tiles = sliceOf(irfft2(total(spectra), { s: sides }), ["...", `:${steps[0]}`, `:${steps[1]}`]);
  const joined = reshape(transpose(tiles, [0, 2, 1, 3]), [counts[0] * steps[0], counts[1] * steps[1]]);
  return sliceOf(joined, [`:${places[0]}`, `:${places[1]}`]);
}

/** The sums of each window's pixels and of their squares, in float64. Those of bytes are exact. */
function momentsOf(plane: NDArray, extent: Extent): NDArray[] {
  const squares = square(astype(plane, sumTypeOf((plane as Image).dtype, 256)));
  return ([plane, squares] as Image[]).map((terms) =>
    astype(
      foldWindows(terms, extent, { name: "sum", dtype: sumTypeOf(terms.dtype, sizeOf(extent)), scale: 1 }),
      "float64",
    ),
  );
}

type ScoreOf<D extends DType> = D extends "float64" | "int32" | "uint32" ? "float64" : "float32";

/**
 * How well the template fits at each place where it lies wholly on the image, from -1 to 1, whatever their brightness and
 * contrast. `[y, x]` is the place of its top left corner. Where either is flat, the score is 0.
 *
 * @example cl.image.matchTemplate(img, patch).argmax()
 */
export const matchTemplate = define(
  "matchTemplate",
  ["array", "array"],
  <D extends DType>(img: NDArray<D>, template: NDArray): NDArray<ScoreOf<D>> => {
    const [image, wanted] = [img, template].map(checkImage);
    const extent: Extent = [wanted.shape[0], wanted.shape[1]];
    if (image.shape[2] !== wanted.shape[2] || extent.some((side, axis) => side < 1 || side > image.shape[axis])) {
      const shapes = `${showShape(wanted.shape)} and ${showShape(image.shape)}`;
      throw new ShapeError(named(`the template must fit in the image, and have its channels; got ${shapes}.`));
    }
    checkNotEmpty(image);
    const [area, isBytes, dtype] = [sizeOf(extent), bytesOf(image.dtype) === 1, floatTypeOf(image.dtype)];
    const planes = planesOf(isBytes ? image : centred(image));
    const moments = planes.map((plane) => momentsOf(plane, extent));
    const squares = mul(total(moments.map(([, second]) => second)), area);
    const spread = sub(squares, total(moments.map(([first]) => square(first))));
    const isFlat = le(spread, add(mul(squares, FLAT.ofSquares), FLAT.ofWhite * area));

    // A window of bytes that is not flat has a spread far above float32's rounding.
    const type = isBytes ? dtype : "float64";
    const pattern = centred(wanted);
    const unit = div(pattern, sqrt(nonZero(div(sum(square(pattern)), area))));
    const signals = planes.map((plane) =>
      isBytes ? sub(astype(plane, type), isSigned(image.dtype) ? 0 : 128) : finiteOrZero(plane),
    );
    const products = correlation(signals, planesOf(astype(unit, type)));
    const scores = div(products, sqrt(astype(where(isFlat, 1, spread), type)));
    return astype(where(isFlat, 0, clip(scores, -1, 1)), dtype) as NDArray as NDArray<ScoreOf<D>>;
  },
);
