// Image files into arrays.
import { readFile } from "node:fs/promises";
import type { NDArray } from "../../array/ndarray.js";
import { upload } from "../../array/upload.js";
import { FormatError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import { type DeviceSelector, place } from "../../device/registry.js";
import { checkPath } from "../../io/source.js";
import { toGray } from "../tone.js";
import { decode, hasCodec } from "./codecs.js";
import type { Pixels } from "./pixels.js";
import { decodePnm, isPnm } from "./pnm.js";

/** Options of `read`. */
export interface ImageReadOptions {
  /** Gives `[height, width]` whatever the file has, by `toGray`. */
  gray?: boolean;
  device?: DeviceSelector;
}

const SIGNATURE_BYTES = 12;

function decodeAny(label: string, bytes: Buffer): Pixels | Promise<Pixels> {
  const start = bytes.toString("latin1", 0, SIGNATURE_BYTES);
  if (isPnm(start)) return decodePnm(label, bytes);
  if (hasCodec(start)) return decode(label, bytes);
  throw new FormatError(`${label} is ${bytes.length > 0 ? "not a PNM, PNG, JPEG, WebP or TIFF image" : "empty"}.`);
}

async function pixelsOf(source: string | URL | Uint8Array | ArrayBuffer): Promise<Pixels> {
  if (ArrayBuffer.isView(source))
    return decodeAny("read: the data", Buffer.from(source.buffer, source.byteOffset, source.byteLength));
  if (source instanceof ArrayBuffer) return pixelsOf(new Uint8Array(source));
  checkPath("read", source);
  return decodeAny(`read: ${source}`, await readFile(source));
}

/**
 * Reads a PNM, PNG, JPEG, WebP or TIFF image, known by its content, from a path or from bytes. It gives grey as
 * `[height, width]`, or RGB or RGBA, at the full range of uint8 or uint16 and upright by its EXIF tag. A cut, damaged or
 * foreign file is a `FormatError`.
 *
 * @example const photo = await cl.image.read("photo.jpg", { gray: true });
 */
export async function read(
  source: string | URL | Uint8Array | ArrayBuffer,
  options: ImageReadOptions = {},
): Promise<NDArray<"uint8" | "uint16">> {
  checkOptions("read", options, ["gray", "device"]);
  const placement = place(options.device);
  const image = upload(await pixelsOf(source), placement);
  if (!options.gray) return image;
  const gray = toGray(image);
  image.forget();
  return gray;
}
