// Arrays into image files.
import { define, outsideCall } from "../../array/define.js";
import { inScope } from "../../array/lifetime.js";
import type { NDArray } from "../../array/ndarray.js";
import { named } from "../../core/call.js";
import { checkChoice } from "../../core/check.js";
import { ShapeError } from "../../core/errors.js";
import { showShape } from "../../core/shape.js";
import { writeAtomically } from "../../io/atomic.js";
import { checkPath, joined } from "../../io/source.js";
import { gather } from "../../numpy/download.js";
import { copy } from "../../numpy/shapes.js";
import { asBytes, checkPicture } from "../displayable.js";
import { type Codec, encodeWith } from "./codecs.js";
import { MAX_PIXELS, type Pixels } from "./pixels.js";
import { encodePnm } from "./pnm.js";

/** Options of `write` and `encode`. */
export interface ImageWriteOptions {
  /** From 1 to 100, for JPEG (90 by default) and for WebP and AVIF (lossless by default). */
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
  only8Bits: codec !== "png" && codec !== "tiff",
  encode: (label, pixels, quality) => encodeWith(label, codec, pixels, quality),
});

const FORMATS = {
  pbm: pnm("P4", [1]),
  pgm: pnm("P5", [1]),
  ppm: pnm("P6", [1, 3]),
  pnm: pnm("P5", [1, 3]),
  png: coded("png"),
  jpg: coded("jpeg"),
  jpeg: coded("jpeg"),
  webp: coded("webp"),
  gif: coded("gif"),
  avif: coded("avif"),
  tif: coded("tiff"),
  tiff: coded("tiff"),
};

/** A format that can be written, by the extension of its files. */
export type ImageFormat = keyof typeof FORMATS;

export const IMAGE_FORMATS = Object.keys(FORMATS) as ImageFormat[];

function checkImage(img: NDArray, name: ImageFormat, { channels: allowed }: Format): void {
  checkPicture(img);
  const { shape } = img;
  const [, , channels = 1] = shape;
  if (shape[0] * shape[1] > MAX_PIXELS) {
    throw new ShapeError(
      named(`${showShape(shape)} is past the limit of 2^28 pixels. Write it in parts, or use cl.save.`),
    );
  }
  if (!allowed.includes(channels)) {
    const advice = allowed.includes(channels - 1) ? "drop alpha with cl.image.flatten" : "use toGray first";
    throw new ShapeError(named(`a .${name} file can't hold ${channels} channels. Write a .png, or ${advice}.`));
  }
}

/** The bytes of a file, in pieces. */
async function encoded(
  label: string,
  img: NDArray,
  name: ImageFormat,
  { quality }: ImageWriteOptions,
): Promise<Uint8Array[]> {
  if (quality !== undefined && !(Number.isInteger(quality) && quality >= 1 && quality <= 100)) {
    throw new RangeError(named(`quality must be a whole number from 1 to 100; got ${String(quality)}.`));
  }
  const format = FORMATS[name];
  checkImage(img, name, format);
  const stored = outsideCall(() =>
    inScope(() => (format.only8Bits || img.dtype === "bool" ? asBytes(img) : copy(img))),
  );
  const pixels = await gather(stored).finally(() => stored.dispose());
  return format.encode(label, pixels as Pixels, quality);
}

/**
 * The bytes of an image as a file of this format: `pbm pgm ppm pnm png jpeg webp gif avif tiff`.
 *
 * @example response.end(await cl.image.encode(thumbnail, "jpeg", { quality: 80 }));
 */
export const encode = define(
  "encode",
  ["array", "value", ["quality"]],
  async (img: NDArray, format: ImageFormat, options: ImageWriteOptions = {}): Promise<Uint8Array<ArrayBuffer>> => {
    const name = checkChoice("format", format, IMAGE_FORMATS);
    return joined(await encoded(`encode: a .${name} file`, img, name, options));
  },
);

/**
 * Writes an image in the format that the extension names: `.pbm .pgm .ppm .pnm .png .jpg .webp .gif .avif .tif`. If it
 * fails, an earlier file of that name stays whole.
 *
 * @example await cl.image.write("field.png", cl.image.colormap(field));
 */
export const write = define(
  "write",
  ["value", "array", ["quality"]],
  async (path: string | URL, img: NDArray, options: ImageWriteOptions = {}): Promise<void> => {
    checkPath(path);
    const extensions = IMAGE_FORMATS.map((name) => `.${name}`);
    const extension = checkChoice(
      `the extension of ${path}`,
      /\.[^./\\]*$/.exec(String(path))?.[0].toLowerCase() ?? "",
      extensions,
    );
    await writeAtomically(path, await encoded(`write: ${path}`, img, extension.slice(1) as ImageFormat, options));
  },
);
