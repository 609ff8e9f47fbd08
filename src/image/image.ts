// What all filters share: the checks of an image, its borders, rounding, and alpha.

import { bind } from "../array/bind.js";
import { type Parameter, sameDType } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { isRealScalar, numbersOf } from "../array/scalar.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkChoice, checkDType } from "../core/check.js";
import { bytesOf, type DType, isComplex, isFloat, isInteger, type RealDType } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import type { ScalarType } from "../ir/kernel.js";
import { pad } from "../ops/pad.js";
import { type Colour, checkColour } from "./channels.js";
import { constantBorder } from "./ops/constant-border.js";
import { premultiply } from "./ops/premultiply.js";
import { type Rounding, toPixels, toPixelsParams } from "./ops/to-pixels.js";
import { floatTypeOf } from "./pixel-types.js";

const BORDERS = ["replicate", "constant", "reflect"] as const;
const ROUNDINGS = ["nearest", "down"] as const;

/** What a filter sees beyond the edge of an image. */
export interface BorderOptions {
  /** What lies beyond the edges: the edge pixel (the default), `value`, or the mirror image about the edge pixel. */
  border?: (typeof BORDERS)[number];
  /** For the "constant" border: a number, or a list with one for each channel. 0 by default. */
  value?: Colour;
}

export const BORDER_OPTIONS = ["border", "value"];

/** For filters whose results may lie between two integers. */
export interface RoundingOptions {
  /** For integer pixels: "nearest" (the default; halves go up) or "down", which gives Arm Compute Library's bits. */
  rounding?: (typeof ROUNDINGS)[number];
}

/** An array that is known to be an image. */
export type Image = NDArray<RealDType>;

export function checkImage(img: NDArray): Image {
  const { shape, dtype } = img.node;
  if (shape.length !== 2 && shape.length !== 3) {
    throw new ShapeError(
      named(`an image is [height, width] or [height, width, channels]; got the shape ${showShape(shape)}.`),
    );
  }
  if (isFloat(dtype) || (isInteger(dtype) && bytesOf(dtype) < 8)) return img as Image;
  const advice = isComplex(dtype)
    ? "Pass abs(a), or real(a) and imag(a) in turn"
    : `Convert it, as with astype("${dtype === "bool" ? "uint8" : "float64"}")`;
  throw new DTypeError(named(`pixels are floats or integers of up to 32 bits, not ${dtype}. ${advice}.`));
}

/**
 * `define` for a function that takes an image ahead of these `parameters`, and gives one of the same dtype.
 *
 * @__NO_SIDE_EFFECTS__
 */
export function defineFilter<Rest extends unknown[]>(
  name: string,
  parameters: readonly Parameter[],
  body: (image: Image, ...rest: Rest) => NDArray,
): <D extends DType>(img: NDArray<D>, ...rest: Rest) => NDArray<D> {
  return sameDType(name, parameters, (img, ...rest: Rest) => body(checkImage(img), ...rest));
}

/** For the option `dtype`. */
export function checkResultType(dtype: DType | undefined): void {
  if (dtype === undefined || isFloat(checkDType(dtype)) || isInteger(dtype)) return;
  throw new DTypeError(named(`dtype must be an integer or a float; got ${dtype}.`));
}

export function checkNotEmpty(image: Image): void {
  if (image.size === 0) throw new ShapeError(named(`the image is empty; its shape is ${showShape(image.shape)}.`));
}

export const borderOf = ({ border = "replicate" }: BorderOptions): (typeof BORDERS)[number] =>
  checkChoice("border", border, BORDERS);

export const roundingOf = ({ rounding = "nearest" }: RoundingOptions): Rounding =>
  checkChoice("rounding", rounding, ROUNDINGS);

/** For the formulas in which Arm truncates towards zero, where the others round down. */
export const truncating = (rounding: Rounding): Rounding => (rounding === "down" ? "truncate" : rounding);

/** The values as pixels of `dtype`. With a `count`, they are sums of that many pixels, and become means. */
export const asPixels = (values: Image, dtype: ScalarType, rounding: Rounding, count = 1): Image =>
  count === 1 && values.dtype === dtype
    ? values
    : bind(toPixels, toPixelsParams(values.dtype, dtype, rounding, count), [values.node]);

/** The image with `height` more rows and `width` more columns. The first sides get half of them, rounded up. */
export function bordered(image: Image, [height, width]: readonly number[], options: BorderOptions): Image {
  const { node } = image;
  const value = options.value ?? 0;
  const border = borderOf(options);
  checkNotEmpty(image);
  const added = [height, width, 0];
  const before = added.map((count) => Math.ceil(count / 2));
  const shape = node.shape.map((length, axis) => length + added[axis]);
  if (border !== "constant")
    return bind(pad, { shape, before, mode: border === "replicate" ? "edge" : border }, [node]);
  if (isRealScalar(value)) return bind(constantBorder, { shape, before }, [node], numbersOf(value, node.dtype));
  const colour = fromNested(checkColour("the border's value", value, node.dtype, shape[2] ?? 1), node.dtype);
  return bind(constantBorder, { shape, before }, [node, upload(colour, node.placement).node]);
}

/** For filters that mix pixels. */
export interface AlphaOptions {
  /**
   * Whether the last of 2 or 4 channels is opacity, by which the others are weighted. By default it is only for `resize`
   * and warps of uint8 or uint16 with 4 channels.
   */
  alpha?: boolean;
}

export const isRgba = ({ shape, dtype }: Image): boolean => shape[2] === 4 && (dtype === "uint8" || dtype === "uint16");

export function usesAlpha({ shape }: Image, { alpha }: AlphaOptions, byDefault = false): boolean {
  if (alpha === undefined) return byDefault;
  if (typeof alpha !== "boolean") throw new TypeError(named(`alpha is true or false; got ${String(alpha)}.`));
  if (!alpha || shape[2] === 2 || shape[2] === 4) return alpha;
  throw new ShapeError(named(`alpha is the last of 2 or 4 channels; got the shape ${showShape(shape)}.`));
}

/** Runs `filter` on floats whose colours are weighted by opacity, so that what is transparent adds none. */
export function withAlpha(image: Image, dtype: ScalarType, rounding: Rounding, filter: (image: Image) => Image): Image {
  const mixed = filter(bind(premultiply, { dtype: floatTypeOf(image.dtype) }, [image.node]));
  return bind(premultiply, { dtype, rounding }, [mixed.node]);
}
