// What the filters share: the checks of their arguments, the borders, and the types that they compute in.

import { NDArray, nodeOf } from "../array/ndarray.js";
import { record } from "../array/record.js";
import { numbersOf } from "../array/scalar.js";
import {
  bytesOf,
  type DType,
  type FloatDType,
  inexactOf,
  integerRange,
  isFloat,
  isInteger,
  isSigned,
  signedOfBytes,
  unsignedOfBytes,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { checkChoice } from "../core/options.js";
import { type Shape, showShape } from "../core/shape.js";
import type { Node, Numbers } from "../graph/node.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { extend, padRule } from "../graph/views.js";
import type { ScalarType } from "../ir/kernel.js";

const BORDERS = ["replicate", "constant", "reflect"] as const;
/** Keeps a window's sums within 64 bits, and the border of a small image within memory. */
const MAX_WINDOW = 4095;

/** What a filter sees beyond the edge of an image. */
export interface BorderOptions {
  /** What lies beyond the edges: the edge pixel (the default), `value`, or the mirror image about the edge pixel. */
  border?: (typeof BORDERS)[number];
  /** For the "constant" border. 0 by default. */
  value?: number;
}

export const BORDER_OPTIONS = ["border", "value"];

/** A node that is known to be an image. */
export type Image = Node & { readonly dtype: ScalarType };

export function imageOf(operation: string, given: NDArray): Image {
  const node = nodeOf(operation, given);
  const { shape, dtype } = node;
  if (shape.length !== 2 && shape.length !== 3) {
    throw new ShapeError(
      `${operation}: an image is [height, width] or [height, width, channels]; got the shape ${showShape(shape)}.`,
    );
  }
  if (!isFloat(dtype) && !(isInteger(dtype) && bytesOf(dtype) < 8)) {
    throw new DTypeError(`${operation}: ${dtype} is not a type for pixels. Convert it, as with astype("uint8").`);
  }
  return node as Image;
}

export function checkNotEmpty(operation: string, { shape, size }: Image): void {
  if (size === 0) throw new ShapeError(`${operation}: the image is empty; its shape is ${showShape(shape)}.`);
}

export function checkWindow(operation: string, size: number, limit = MAX_WINDOW): number {
  if (Number.isInteger(size) && size % 2 === 1 && size <= limit) return size;
  throw new RangeError(`${operation}: a window's size must be odd, from 1 to ${limit}; got ${String(size)}.`);
}

export const borderOf = (operation: string, { border = "replicate" }: BorderOptions): (typeof BORDERS)[number] =>
  checkChoice(operation, "border", border, BORDERS);

/** The shape of an image with the same channels. */
export const resized = (shape: Shape, height: number, width: number): Shape =>
  shape.length === 2 ? [height, width] : [height, width, shape[2]];

/** The intermediate arrays of the filter that is being recorded. */
const steps: NDArray[] = [];

export function asStep(a: NDArray): Image {
  steps.push(a);
  return a.node as Image;
}

export const step = (rule: Rule, inputs: readonly Node[], shape: Shape, dtype: DType, numbers?: Numbers): Image =>
  asStep(record(rule, inputs, shape, dtype, numbers));

/** Ends a filter. It lets go of the intermediate arrays, which would keep a disposed source alive. */
export function resultOf<D extends DType>(last: Image): NDArray<D> {
  const result = new NDArray<D>(last);
  for (let each = steps.pop(); each; each = steps.pop()) each.forget();
  return result;
}

/** Reads the nearest pixel and then selects. `pad` branches instead, which keeps windows from sharing their reads. */
const constantBorderRule = (shape: Shape, before: readonly number[], dtype: ScalarType): Rule =>
  ruleFor(`border ${shape} ${before} ${dtype}`, () => ({
    kind: "map",
    name: "border",
    cost: 1,
    scalarTypes: [dtype],
    reads: (at) => [{ input: 0, at: at.map((index, axis) => extend(index.minus(before[axis]), shape[axis], "edge")) }],
    bounds: (at) => [0, 1].map((axis) => ({ index: at[axis].minus(before[axis]), low: 0, high: shape[axis] - 1 })),
    emit: ({ inside, args, scalars }) => [inside.select(args[0][0], scalars[0])],
  }));

/** The image with as much border as windows of `height` by `width` need, so that they can ignore the edges. */
export function bordered(
  operation: string,
  image: Image,
  height: number,
  width: number,
  options: BorderOptions,
): Image {
  const { shape, dtype } = image;
  const border = borderOf(operation, options);
  checkNotEmpty(operation, image);
  const before = [height >> 1, width >> 1, 0];
  const larger = resized(shape, shape[0] + height - 1, shape[1] + width - 1);
  if (border !== "constant") {
    return step(padRule(shape, before, border === "replicate" ? "edge" : "reflect"), [image], larger, dtype);
  }
  const value = numbersOf(operation, options.value ?? 0, dtype);
  return step(constantBorderRule(shape, before, dtype), [image], larger, dtype, value);
}

export const whiteOf = (dtype: DType): number => (isFloat(dtype) ? 1 : Number(integerRange(dtype)[1]));

export const floatTypeOf = (dtype: DType): FloatDType => inexactOf(dtype) as FloatDType;

/** The narrowest type that holds any sum of pixels whose weights add up, in magnitude, to `weight`. */
export function sumTypeOf(dtype: ScalarType, weight: number, signed = isSigned(dtype)): ScalarType {
  if (isFloat(dtype)) return dtype;
  const bits = 8 * bytesOf(dtype) + Math.log2(weight) + Number(signed && !isSigned(dtype));
  return (signed ? signedOfBytes : unsignedOfBytes)(bits <= 16 ? 2 : bits <= 32 ? 4 : 8);
}
