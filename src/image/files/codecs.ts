// PNG, JPEG, WebP and TIFF through sharp, which loads on first use.
import type { Channels, default as Sharp } from "sharp";
import { FormatError } from "../../core/errors.js";
import { loadModule } from "../../core/load.js";
import { checkClaimedSize, type Pixels, shapeOf } from "./pixels.js";

export type Codec = "png" | "jpeg" | "webp" | "tiff";

/** sharp knows more formats, such as SVG, which a file from a stranger should not reach. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the formats' first bytes
const SIGNATURE = /^(\x89PNG\r\n\x1a\n|\xff\xd8\xff|RIFF.{4}WEBP|II[*+]\0|MM\0[*+])/s;
const DEFAULT_JPEG_QUALITY = 90;

const loadSharp = (): typeof Sharp => loadModule("sharp");

/** Without one, sharp makes everything 8-bit RGB. */
const colourspaceOf = (grey: boolean, wide: boolean): string =>
  wide ? (grey ? "grey16" : "rgb16") : grey ? "b-w" : "srgb";

const firstLine = (error: Error): string => error.message.split("\n")[0].replace(/[.:\s]*$/, ".");

export const hasCodec = (start: string): boolean => SIGNATURE.test(start);

export async function decode(label: string, bytes: Buffer): Promise<Pixels> {
  const sharp = loadSharp();
  const damaged = (cause: Error): never => {
    throw new FormatError(`${label} is cut short, damaged or of a rare kind: ${firstLine(cause)}`, { cause });
  };
  const { width, height, channels, depth, space } = await sharp(bytes, { limitInputPixels: false })
    .metadata()
    .catch(damaged);
  checkClaimedSize(label, width, height);
  if (depth !== "uchar" && depth !== "ushort") {
    throw new FormatError(`${label} has samples of type ${depth}. Unsigned ones of up to 16 bits can be read.`);
  }
  const wide = depth === "ushort";
  // RGB and grey values are given as they are stored. Inks mean nothing without their profile.
  const { data, info } = await sharp(bytes, { autoOrient: true, ignoreIcc: space !== "cmyk", limitInputPixels: false })
    .toColourspace(colourspaceOf(channels === 1, wide))
    .raw({ depth })
    .toBuffer({ resolveWithObject: true })
    .catch(damaged);
  const shape = shapeOf(info.height, info.width, info.channels);
  if (!wide) return { data, shape, dtype: "uint8" };
  return { data: new Uint16Array(data.buffer, data.byteOffset, data.length / 2), shape, dtype: "uint16" };
}

/** Only JPEG loses anything unasked. */
export async function encode(label: string, codec: Codec, pixels: Pixels, quality?: number): Promise<Uint8Array[]> {
  const [height, width, channels = 1] = pixels.shape;
  const settings = {
    png: {},
    jpeg: { quality: quality ?? DEFAULT_JPEG_QUALITY },
    webp: quality ? { quality } : { lossless: true, exact: true },
    tiff: { compression: "deflate" },
  };
  const raw = { width, height, channels: channels as Channels };
  const bytes = await loadSharp()(pixels.data, { raw, limitInputPixels: false })
    .toColourspace(colourspaceOf(channels <= 2, pixels.dtype === "uint16"))
    .toFormat(codec, settings[codec])
    .toBuffer()
    .catch((cause: Error) => {
      throw new FormatError(`${label} can't hold this ${width}×${height} image: ${firstLine(cause)}`, { cause });
    });
  return [bytes];
}
