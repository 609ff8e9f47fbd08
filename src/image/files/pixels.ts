// What the image codecs give and take, and the limit that they share.
import type { DType, HostArray } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";

/** `[height, width]` or `[height, width, channels]`, with white at the type's greatest value. */
export type Pixels = HostArray<"uint8" | "uint16">;

/** What a file can hold: pixels or, in a TIFF, samples of any real type in any number of bands. */
export type Raster = HostArray<RasterDType>;
export type RasterDType = Exclude<DType, "bool" | "int64" | "uint64" | "complex64" | "complex128">;

export const MAX_PIXELS = 2 ** 28;

export const shapeOf = (height: number, width: number, channels: number): number[] =>
  channels === 1 ? [height, width] : [height, width, channels];

export function checkClaimedSize(label: string, width: number, height: number, channels = 1): void {
  if (!(width >= 1 && height >= 1 && width * height <= MAX_PIXELS)) {
    throw new FormatError(`${label} claims to be ${width}×${height}. An image file has from 1 to 2^28 pixels.`);
  }
  if (width * height * channels > 4 * MAX_PIXELS) {
    throw new FormatError(
      `${label} claims to be ${width}×${height}×${channels}. An image file has up to 2^30 samples.`,
    );
  }
}

/** For an error of a decoding library. */
export const undecodable = (label: string, cause: unknown): FormatError =>
  new FormatError(`${label} is cut short, damaged or of a rare kind: ${firstLine(cause)}`, { cause });

export const firstLine = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).split("\n")[0].replace(/[.:\s]*$/, ".");
