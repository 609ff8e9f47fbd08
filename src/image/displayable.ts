// Images as files and screens take them.
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { astype } from "../numpy/choosing.js";
import { add, floorDiv, mul } from "../numpy/elementwise.js";
import { stack } from "../numpy/joining.js";
import { fullLike } from "../numpy/like.js";
import { copy } from "../numpy/shapes.js";
import { channelOf, checkChannels } from "./channels.js";

export function checkPicture(img: NDArray): void {
  const { dtype, shape, size } = img;
  if (dtype !== "uint8" && dtype !== "uint16" && dtype !== "bool") {
    throw new DTypeError(
      named(
        `a picture holds uint8, uint16 or bool, not ${dtype}. Use cl.image.colormap(a) to make a picture of any ` +
          'numbers, or scale them to 0..255 and use astype("uint8").',
      ),
    );
  }
  const [, , channels = 1] = shape;
  if (shape.length < 2 || shape.length > 3 || size === 0 || channels > 4) {
    throw new ShapeError(named(`an image is [height, width] or [height, width, 1 to 4], not ${showShape(shape)}.`));
  }
}

/** A new array, with white at 255. */
export function asBytes(img: NDArray): NDArray {
  if (img.dtype === "bool") return mul(astype(img, "uint8"), 255);
  return img.dtype === "uint16" ? astype(floorDiv(add(astype(img, "int32"), 128), 257), "uint8") : copy(img);
}

export function asRgba(img: NDArray): NDArray {
  const [bytes, { colours, hasAlpha }] = [asBytes(img), checkChannels(img)];
  if (colours === 3 && hasAlpha) return bytes;
  const plane = (channel: number): NDArray => (img.ndim === 2 ? bytes : channelOf(bytes, channel));
  const alpha = hasAlpha ? plane(colours) : fullLike(plane(0), 255);
  return stack([...[0, 1, 2].map((channel) => plane(channel % colours)), alpha], { axis: -1 });
}
