// An image's channels as views, and colours, which have a value for each.

import { bind } from "../array/bind.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { isRealScalar, numbersOf } from "../array/scalar.js";
import { named } from "../core/call.js";
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { slice } from "../ops/slice.js";

/** A value for each channel, or one for all. */
export type Colour = number | boolean | readonly number[];

/** For functions that take the channels for grey or RGB, with or without alpha after them. */
export function checkChannels(image: NDArray): { colours: number; hasAlpha: boolean } {
  const channels = image.shape[2] ?? 1;
  if (channels < 1 || channels > 4)
    throw new ShapeError(named(`an image has 1 to 4 channels, on its last axis; got ${channels}.`));
  return { colours: channels < 3 ? 1 : 3, hasAlpha: channels % 2 === 0 };
}

/** A value of `dtype` for each channel. */
export function checkColour(name: string, colour: Colour, dtype: DType, channels: number): number[] {
  const values = Array.isArray(colour) ? colour : Array(channels).fill(colour);
  if (!values.every(isRealScalar))
    throw new TypeError(
      named(`${name} is a number, or a list with one for each channel; got ${describeValue(colour)}.`),
    );
  if (values.length !== channels)
    throw new ShapeError(named(`${name} needs one number for each of ${channels} channels; got ${values.length}.`));
  return values.flatMap((value) => numbersOf(value, dtype)).map(Number);
}

/** Unlike `get`, this compiles the channel's number in, so that a kernel loads a pixel's colours together. */
export function channelOf<Image extends NDArray>(image: Image, channel: number): Image {
  const spans = [0, 1, -1].map((axis) => ({ axis, step: 1, lowest: axis < 0 ? channel : 0 }));
  return bind(slice, { shape: image.node.shape.slice(0, 2), spans }, [image.node]) as Image;
}
