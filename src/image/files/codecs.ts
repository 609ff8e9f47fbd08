// PNG, JPEG, WebP, GIF, AVIF and TIFF through sharp, which loads on first use.
import type { Channels, Metadata, Sharp as Pipeline, default as Sharp, SharpOptions } from "sharp";
import { loadModule } from "#host/modules";
import { DTYPES } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import { sameShape } from "../../core/shape.js";
import { cutShort } from "../../io/source.js";
import { isCutGif } from "./gif.js";
import { isSrgb } from "./icc.js";
import {
  DEFAULT_JPEG_QUALITY,
  firstLine,
  type Pixels,
  type Raster,
  type Request,
  shapeOf,
  undecodable,
} from "./pixels.js";

export type Codec = "png" | "jpeg" | "webp" | "gif" | "avif" | "tiff";

/** sharp knows more formats, such as SVG, which a file from a stranger should not reach. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the formats' first bytes
const SIGNATURE = /^(\x89PNG\r\n\x1a\n|\xff\xd8\xff|RIFF.{4}WEBP|GIF8[79]a|.{4}ftypavi[fs])/s;

const loadSharp = (): typeof Sharp => loadModule("sharp");

/** Without one, sharp makes everything 8-bit RGB. */
const colourspaceOf = (grey: boolean, wide: boolean): string =>
  wide ? (grey ? "grey16" : "rgb16") : grey ? "b-w" : "srgb";

// biome-ignore format: a table
const DTYPE_OF_DEPTH = {
  uchar: "uint8", ushort: "uint16", uint: "uint32", char: "int8", short: "int16", int: "int32", float: "float32",
} as const;

export const hasCodec = (start: string): boolean => SIGNATURE.test(start);

/** Options of `decode`. */
export interface DecodeOptions {
  /** Gives the samples as stored, with no meaning as colours. */
  bands?: boolean;
  page?: number;
  /** So many pages, each below the last. */
  pages?: number;
}

/** Grey, RGB or RGBA. Only colour goes through its profile, and CMYK always does, since inks mean nothing without one. */
function asPicture(
  bytes: Buffer,
  input: SharpOptions,
  { space, depth, channels, icc }: Metadata,
  raw: boolean,
): Pipeline {
  const converts = space === "cmyk" || (icc !== undefined && channels >= 3 && !raw && !isSrgb(icc));
  const wide = depth === "ushort";
  const picture = loadSharp()(bytes, { ...input, ignoreIcc: !converts });
  // Left to itself, sharp takes 16-bit colour to Display P3.
  if (converts && wide) picture.pipelineColourspace("xyz").withIccProfile("srgb");
  return picture.toColourspace(depth === "float" ? "scrgb" : colourspaceOf(channels === 1, wide));
}

/**
 * sharp converts what it takes for grey or colour, and has no way to say that an image is neither. But an image that
 * is given one more channel takes on any colour space unchanged. `withoutLastBand` removes that channel again.
 */
const asBands = (bytes: Buffer, input: SharpOptions): Pipeline =>
  loadSharp()(bytes, { ...input, ignoreIcc: true })
    .joinChannel(Buffer.alloc(1), { raw: { width: 1, height: 1, channels: 1 } })
    .toColourspace("multiband");

function withoutLastBand(data: Raster["data"], bands: number): Raster["data"] {
  const pixels = data.length / (bands + 1);
  for (let pixel = 0; pixel < pixels; pixel++) {
    for (let band = 0; band < bands; band++) data[pixel * bands + band] = data[pixel * (bands + 1) + band];
  }
  return data.subarray(0, pixels * bands);
}

const UNLIMITED = { limitInputPixels: false, limitInputChannels: false };

const headerOf = (label: string, bytes: Buffer, page = 0): Promise<Metadata> =>
  loadSharp()(bytes, { ...UNLIMITED, page, failOn: "error" })
    .metadata()
    .catch(refusal(label));

const refusal =
  (label: string) =>
  (cause: Error): never => {
    throw undecodable(label, cause);
  };

export async function decode(
  { label, raw, shrunk, claim }: Request,
  bytes: Buffer,
  { bands = false, page = 0, pages = 1 }: DecodeOptions = {},
): Promise<Raster> {
  const damaged = refusal(label);
  const facts = await headerOf(label, bytes, page);
  for (let k = 0; k < pages; k++) claim(facts.width, facts.height, facts.channels);
  if (facts.format === "gif" && isCutGif(bytes, 1)) throw cutShort(label);
  // Most warnings are of harmless oddities, such as padding in a JPEG. But a TIFF's missing tile is only a warning too.
  const failOn = facts.format === "tiff" ? "warning" : "error";
  const input = { ...UNLIMITED, page, pages, autoOrient: true, failOn } as const;
  const depth = facts.depth as keyof typeof DTYPE_OF_DEPTH;
  const dtype = DTYPE_OF_DEPTH[depth] ?? damaged(new Error(`its samples are of type ${depth}`));
  const pipeline = bands ? asBands(bytes, input) : asPicture(bytes, input, facts, raw);
  const upright = [facts.autoOrient.height, facts.autoOrient.width];
  const [height, width] = shrunk?.(upright) ?? upright;
  // sharp would let stacked pages bleed into one another.
  if (!bands && pages === 1 && !sameShape([height, width], upright)) pipeline.resize({ height, width, fit: "fill" });
  const { data, info } = await pipeline.raw({ depth }).toBuffer({ resolveWithObject: true }).catch(damaged);
  const { Host, bytes: sampleBytes } = DTYPES[dtype];
  const samples = new Host(data.buffer as ArrayBuffer, data.byteOffset, data.length / sampleBytes) as Raster["data"];
  const channels = info.channels - Number(bands);
  return {
    data: bands ? withoutLastBand(samples, channels) : samples,
    shape: shapeOf(info.height, info.width, channels),
    dtype,
  };
}

/** An animated PNG announces its frames ahead of its pixels, and an animated AVIF has a brand of its own. */
function hasHiddenFrames(bytes: Buffer, { format }: Metadata): boolean {
  if (format === "png") return bytes.subarray(0, bytes.indexOf("IDAT")).includes("\0\0\0\bacTL");
  return bytes.toString("latin1", 4, 12) === "ftypavis";
}

export async function* decodeFrames(request: Request, bytes: Buffer): AsyncGenerator<Raster> {
  const facts = await headerOf(request.label, bytes);
  const { format, pages = 1 } = facts;
  if (format === "gif" && isCutGif(bytes, Infinity)) throw cutShort(request.label);
  if (hasHiddenFrames(bytes, facts))
    throw new FormatError(`${request.label} is an animated PNG or AVIF, of which only the first frame can be read.`);
  if (format !== "gif" && format !== "webp") {
    for (let page = 0; page < pages; page++) yield await decode(request, bytes, { page });
    return;
  }
  // A frame is drawn over those before it, so they are decoded in one go.
  const { data, shape, dtype } = await decode(request, bytes, { pages });
  const length = data.length / pages;
  for (let at = 0; at < data.length; at += length)
    yield { data: data.subarray(at, at + length), shape: [shape[0] / pages, ...shape.slice(1)], dtype };
}

/** Only JPEG and GIF lose anything unasked. */
export async function encodeWith(label: string, codec: Codec, pixels: Pixels, quality?: number): Promise<Uint8Array[]> {
  const [height, width, channels = 1] = pixels.shape;
  const settings = {
    png: {},
    jpeg: { quality: quality ?? DEFAULT_JPEG_QUALITY },
    webp: quality ? { quality } : { lossless: true, exact: true },
    gif: {},
    avif: quality ? { quality } : { lossless: true },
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
