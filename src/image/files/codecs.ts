// PNG, JPEG, WebP, GIF, AVIF and TIFF through sharp, which loads on first use.
import type { Channels, Metadata, Sharp as Pipeline, default as Sharp, SharpOptions } from "sharp";
import { loadModule } from "#host/modules";
import { DTYPES } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import { isSrgb } from "./icc.js";
import { checkClaimedSize, firstLine, type Pixels, type Raster, shapeOf, undecodable } from "./pixels.js";

export type Codec = "png" | "jpeg" | "webp" | "tiff";

/** sharp knows more formats, such as SVG, which a file from a stranger should not reach. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the formats' first bytes
const SIGNATURE = /^(\x89PNG\r\n\x1a\n|\xff\xd8\xff|RIFF.{4}WEBP|GIF8[79]a|.{4}ftypavi[fs])/s;
const DEFAULT_JPEG_QUALITY = 90;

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
  /** Ignores the colour profile of an RGB image. */
  raw: boolean;
  /** Gives the samples as stored, with no meaning as colours. */
  bands?: boolean;
  page?: number;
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

export async function decode(
  label: string,
  bytes: Buffer,
  { raw, bands = false, page = 0 }: DecodeOptions,
): Promise<Raster> {
  const damaged = (cause: Error): never => {
    throw undecodable(label, cause);
  };
  const common = { page, limitInputPixels: false, limitInputChannels: false };
  const facts = await loadSharp()(bytes, { ...common, failOn: "error" })
    .metadata()
    .catch(damaged);
  checkClaimedSize(label, facts.width, facts.height, facts.channels);
  // Most warnings are of harmless oddities, such as padding in a JPEG. But a TIFF's missing tile is only a warning too.
  const input = { ...common, autoOrient: true, failOn: facts.format === "tiff" ? "warning" : "error" } as const;
  const depth = facts.depth as keyof typeof DTYPE_OF_DEPTH;
  const dtype = DTYPE_OF_DEPTH[depth] ?? damaged(new Error(`its samples are of type ${depth}`));
  const { data, info } = await (bands ? asBands(bytes, input) : asPicture(bytes, input, facts, raw))
    .raw({ depth })
    .toBuffer({ resolveWithObject: true })
    .catch(damaged);
  const { Host, bytes: sampleBytes } = DTYPES[dtype];
  const samples = new Host(data.buffer as ArrayBuffer, data.byteOffset, data.length / sampleBytes) as Raster["data"];
  const channels = info.channels - Number(bands);
  return {
    data: bands ? withoutLastBand(samples, channels) : samples,
    shape: shapeOf(info.height, info.width, channels),
    dtype,
  };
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
