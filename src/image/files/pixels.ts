// What the image codecs give and take, and the limit that they share.
import type { HostArray } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";

/** `[height, width]` or `[height, width, channels]`, with white at the type's greatest value. */
export type Pixels = HostArray<"uint8" | "uint16">;

export const MAX_PIXELS = 2 ** 28;

export const shapeOf = (height: number, width: number, channels: number): number[] =>
  channels === 1 ? [height, width] : [height, width, channels];

export function checkClaimedSize(label: string, width: number, height: number): void {
  if (width * height >= 1 && width * height <= MAX_PIXELS) return;
  throw new FormatError(`${label} claims to be ${width}×${height}. An image file has from 1 to 2^28 pixels.`);
}
