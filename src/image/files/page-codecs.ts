// Takes the place of codecs.ts in a page, where the browser encodes.
import { FormatError } from "../../core/errors.js";
import type { Codec } from "./codecs.js";
import { DEFAULT_JPEG_QUALITY, type Pixels } from "./pixels.js";

export async function encodeWith(label: string, codec: Codec, pixels: Pixels, quality?: number): Promise<Uint8Array[]> {
  const [height, width, channels = 1] = pixels.shape;
  if (pixels.dtype !== "uint8") throw new FormatError(`${label} can't hold uint16 in a page. Use a .ppm, or cl.save.`);
  const image = new ImageData(width, height);
  const [colours, hasAlpha] = [channels < 3 ? 1 : 3, channels % 2 === 0];
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let k = 0; k < 3; k++) image.data[4 * pixel + k] = pixels.data[channels * pixel + (k % colours)];
    image.data[4 * pixel + 3] = hasAlpha ? pixels.data[channels * pixel + colours] : 255;
  }
  const [canvas, type] = [new OffscreenCanvas(width, height), `image/${codec}`];
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  const blob = await canvas.convertToBlob({
    type,
    quality: (quality ?? (codec === "jpeg" ? DEFAULT_JPEG_QUALITY : 100)) / 100,
  });
  // A browser gives a PNG for any type that it doesn't know.
  if (blob.type !== type) throw new FormatError(`${label} can't be written by this browser. Use png or jpeg.`);
  return [new Uint8Array(await blob.arrayBuffer())];
}
