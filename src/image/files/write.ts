// Arrays into image files.
import { extname } from "node:path";
import { define } from "../../array/define.js";
import type { NDArray } from "../../array/ndarray.js";
import { named } from "../../core/call.js";
import { checkChoice } from "../../core/check.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import { showShape } from "../../core/shape.js";
import { writeAtomically } from "../../io/atomic.js";
import { checkPath } from "../../io/source.js";
import { gather } from "../../numpy/download.js";
import { type Codec, encode } from "./codecs.js";
import { MAX_PIXELS, type Pixels } from "./pixels.js";
import { encodePnm } from "./pnm.js";

/** Options of `write`. */
export interface ImageWriteOptions {
  /** From 1 to 100, for JPEG (90 by default) and WebP (lossless by default). */
  quality?: number;
}

interface Format {
  readonly channels: readonly number[];
  readonly only8Bits?: boolean;
  encode(label: string, pixels: Pixels, quality?: number): Uint8Array[] | Promise<Uint8Array[]>;
}

const pnm = (grey: "P4" | "P5" | "P6", channels: readonly number[]): Format => ({
  channels,
  encode: (_, pixels) => encodePnm(pixels.shape[2] === 3 ? "P6" : grey, pixels),
});

const coded = (codec: Codec): Format => ({
  channels: codec === "jpeg" ? [1, 3] : [1, 2, 3, 4],
  only8Bits: codec === "jpeg" || codec === "webp",
  encode: (label, pixels, quality) => encode(label, codec, pixels, quality),
});

const FORMATS: Readonly<Record<string, Format>> = {
  ".pbm": pnm("P4", [1]),
  ".pgm": pnm("P5", [1]),
  ".ppm": pnm("P6", [1, 3]),
  ".pnm": pnm("P5", [1, 3]),
  ".png": coded("png"),
  ".jpg": coded("jpeg"),
  ".jpeg": coded("jpeg"),
  ".webp": coded("webp"),
  ".tif": coded("tiff"),
  ".tiff": coded("tiff"),
};

function checkImage(img: NDArray, extension: string, { channels: allowed }: Format): void {
  const { dtype, shape, size } = img;
  if (dtype !== "uint8" && dtype !== "uint16" && dtype !== "bool") {
    throw new DTypeError(
      named(
        `a file holds uint8, uint16 or bool, not ${dtype}. Use cl.image.colormap(a) to make a picture of any ` +
          'numbers, or scale them to 0..255 and use astype("uint8").',
      ),
    );
  }
  const [, , channels = 1] = shape;
  if (shape.length < 2 || shape.length > 3 || size === 0 || channels > 4) {
    throw new ShapeError(named(`an image is [height, width] or [height, width, 1 to 4], not ${showShape(shape)}.`));
  }
  if (shape[0] * shape[1] > MAX_PIXELS) {
    throw new ShapeError(
      named(`${showShape(shape)} is past the limit of 2^28 pixels. Write it in parts, or use cl.save.`),
    );
  }
  if (!allowed.includes(channels)) {
    const advice = allowed.includes(3) && channels === 4 ? 'drop alpha with img.get("...", ":3")' : "use toGray first";
    throw new ShapeError(named(`a ${extension} file can't hold ${channels} channels. Write a .png, or ${advice}.`));
  }
}

function as8Bits({ data, shape }: Pixels, white: number): Pixels {
  const narrow = new Uint8Array(data.length);
  for (let k = 0; k < data.length; k++) narrow[k] = Math.round((data[k] * 255) / white);
  return { data: narrow, shape, dtype: "uint8" };
}

/**
 * Writes an image in the format that the extension names: `.pbm .pgm .ppm .pnm .png .jpg .webp .tif`. If it fails, an
 * earlier file of that name stays whole.
 *
 * @example await cl.image.write("field.png", cl.image.colormap(field));
 */
export const write = define(
  "write",
  ["value", "array", ["quality"]],
  async (path: string | URL, img: NDArray, options: ImageWriteOptions = {}): Promise<void> => {
    checkPath(path);
    const { quality } = options;
    if (quality !== undefined && !(Number.isInteger(quality) && quality >= 1 && quality <= 100)) {
      throw new RangeError(named(`quality must be a whole number from 1 to 100; got ${String(quality)}.`));
    }
    const extension = extname(String(path)).toLowerCase();
    const format = FORMATS[checkChoice(`the extension of ${path}`, extension, Object.keys(FORMATS))];
    checkImage(img, extension, format);
    const white = img.dtype === "bool" ? 1 : img.dtype === "uint16" && format.only8Bits ? 65535 : undefined;
    const pixels = (await gather(img)) as Pixels;
    const chunks = await format.encode(`write: ${path}`, white ? as8Bits(pixels, white) : pixels, quality);
    await writeAtomically(path, chunks);
  },
);
