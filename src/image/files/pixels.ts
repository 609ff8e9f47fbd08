// What the image codecs give and take, and the limit that they share.
import type { DType, HostArray } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import type { Shape } from "../../core/shape.js";

/** `[height, width]` or `[height, width, channels]`, with white at the type's greatest value. */
export type Pixels = HostArray<"uint8" | "uint16">;

/** What a file can hold: pixels or, in a TIFF, samples of any real type in any number of bands. */
export type Raster = HostArray<RasterDType>;
export type RasterDType = Exclude<DType, "bool" | "int64" | "uint64" | "complex64" | "complex128">;

export const MAX_PIXELS = 2 ** 28;
export const DEFAULT_JPEG_QUALITY = 90;

export const shapeOf = (height: number, width: number, channels: number): number[] =>
  channels === 1 ? [height, width] : [height, width, channels];

/** What is wanted of one file. */
export interface Request {
  /** What errors begin with: the function and the file. */
  readonly label: string;
  /** Ignores the colour profile of an RGB image. */
  readonly raw: boolean;
  /** The height and width that are wanted of a picture of these. A decoder that can shrink as it goes does so. */
  readonly shrunk?: (size: Shape) => Shape;
  /** Takes a header's word for the size of one more frame, and refuses it if that passes the limits. */
  claim(width: number, height: number, channels?: number): void;
}

/** A `claim` for the frames of one file, which share the limits. */
export function sizeLimit(label: string, maxPixels = MAX_PIXELS): Request["claim"] {
  let [pixels, samples] = [0, 0];
  return (width, height, channels = 1) => {
    const claims = `${label} claims to ${pixels > 0 ? "have yet another frame of" : "be"} ${width}×${height}`;
    pixels += width * height;
    samples += width * height * channels;
    if (!(width >= 1 && height >= 1 && pixels <= MAX_PIXELS))
      throw new FormatError(`${claims}. An image file has from 1 to 2^28 pixels.`);
    if (pixels > maxPixels) throw new FormatError(`${claims}, which passes the limit of ${maxPixels} pixels.`);
    if (samples > 4 * MAX_PIXELS) throw new FormatError(`${claims}×${channels}. An image file has up to 2^30 samples.`);
  };
}

/** For an error of a decoding library. */
export const undecodable = (label: string, cause: unknown): FormatError =>
  new FormatError(`${label} is cut short, damaged or of a rare kind: ${firstLine(cause)}`, { cause });

export const firstLine = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).split("\n")[0].replace(/[.:\s]*$/, ".");
