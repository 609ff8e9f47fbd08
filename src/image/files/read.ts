// Image files into arrays.
import { readFile } from "node:fs/promises";
import { define } from "../../array/define.js";
import type { NDArray } from "../../array/ndarray.js";
import { upload } from "../../array/storage.js";
import { FormatError } from "../../core/errors.js";
import { type DeviceSelector, place } from "../../device/registry.js";
import { checkPath } from "../../io/source.js";
import { toGray } from "../tone.js";
import { decodeBmp, isBmp } from "./bmp.js";
import { decode, hasCodec } from "./codecs.js";
import type { Raster, RasterDType } from "./pixels.js";
import { decodePnm, isPnm } from "./pnm.js";
import { decodeTiff, isTiff } from "./tiff.js";

/** Options of `read`. */
export interface ImageReadOptions {
  /** Gives `[height, width]` whatever the file has, by `toGray`. */
  gray?: boolean;
  /** Gives RGB values as they are stored. By default a colour profile converts them to sRGB. */
  raw?: boolean;
  device?: DeviceSelector;
}

const SIGNATURE_BYTES = 18;

function decodeAny(label: string, bytes: Buffer, raw: boolean): Raster | Promise<Raster> {
  const start = bytes.toString("latin1", 0, SIGNATURE_BYTES);
  if (isPnm(start)) return decodePnm(label, bytes);
  if (isBmp(start)) return decodeBmp(label, bytes);
  if (isTiff(start)) return decodeTiff(label, bytes, raw);
  if (hasCodec(start)) return decode(label, bytes, { raw });
  throw new FormatError(
    `${label} is ${bytes.length > 0 ? "not a PNM, PNG, JPEG, WebP, GIF, AVIF, BMP or TIFF image" : "empty"}.`,
  );
}

async function pixelsOf(source: string | URL | Uint8Array | ArrayBuffer, raw: boolean): Promise<Raster> {
  if (ArrayBuffer.isView(source))
    return decodeAny("read: the data", Buffer.from(source.buffer, source.byteOffset, source.byteLength), raw);
  if (source instanceof ArrayBuffer) return pixelsOf(new Uint8Array(source), raw);
  checkPath(source);
  return decodeAny(`read: ${source}`, await readFile(source), raw);
}

/**
 * Reads a PNM, PNG, JPEG, WebP, GIF, AVIF, BMP or TIFF image, known by its content, from a path or from bytes. It gives
 * grey as `[height, width]`, or sRGB with or without alpha, in uint8 or uint16 and upright by its EXIF tag. A TIFF keeps
 * other bands and other types as they are stored. A cut, damaged or foreign file is a `FormatError`.
 *
 * @example const photo = await cl.image.read("photo.jpg", { gray: true });
 */
export const read = define(
  "read",
  ["value", ["gray", "raw", "device"]],
  async (
    source: string | URL | Uint8Array | ArrayBuffer,
    options: ImageReadOptions = {},
  ): Promise<NDArray<RasterDType>> => {
    const placement = place(options.device);
    const image = upload(await pixelsOf(source, options.raw === true), placement);
    if (!options.gray) return image;
    try {
      return toGray(image);
    } finally {
      image.dispose();
    }
  },
);
