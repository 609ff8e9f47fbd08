// Takes the place of decode.ts in a page, where the browser decodes.
import { Buffer } from "#host/buffer";
import { describeValue } from "../../array/ndarray.js";
import { isArrayBuffer } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import { fetchBytes } from "../../io/page-files.js";
import { firstLine, type Raster, type Request } from "./pixels.js";
import { decodePnm, isPnm } from "./pnm.js";

/** A canvas always has alpha, which says nothing if it hides nothing. */
function withoutFullAlpha({ data, width, height }: ImageData): Raster {
  const pixels = width * height;
  for (let pixel = 0; pixel < pixels; pixel++)
    if (data[4 * pixel + 3] !== 255)
      return { data: new Uint8Array(data.buffer), shape: [height, width, 4], dtype: "uint8" };
  const colours = new Uint8Array(3 * pixels);
  for (let pixel = 0; pixel < pixels; pixel++)
    for (let channel = 0; channel < 3; channel++) colours[3 * pixel + channel] = data[4 * pixel + channel];
  return { data: colours, shape: [height, width, 3], dtype: "uint8" };
}

async function bitmapOf(drawable: unknown, { label, raw }: Request): Promise<ImageBitmap> {
  try {
    // An image element may still be loading.
    if (typeof HTMLImageElement === "function" && drawable instanceof HTMLImageElement) await drawable.decode();
    return await createImageBitmap(drawable as ImageBitmapSource, { colorSpaceConversion: raw ? "none" : "default" });
  } catch (cause) {
    if (cause instanceof TypeError)
      throw new TypeError(
        `read: a page reads a URL, bytes, a Blob or what it can draw, not ${describeValue(drawable)}.`,
      );
    throw new FormatError(`${label} is damaged, or no picture that this browser can decode: ${firstLine(cause)}`, {
      cause,
    });
  }
}

export async function* rastersOf(source: unknown, request: Request, all: boolean): AsyncGenerator<Raster> {
  if (all) throw new TypeError("read: a page reads only a file's first frame.");
  const isUrl = typeof source === "string" || source instanceof URL;
  const given = isUrl ? await fetchBytes(request.label, source) : source;
  const drawable = ArrayBuffer.isView(given) || isArrayBuffer(given) ? new Blob([given as BufferSource]) : given;
  // No browser decodes PNM, which a page can write.
  if (drawable instanceof Blob && isPnm(await drawable.slice(0, 3).text()))
    return yield* decodePnm(request, Buffer.from(await drawable.arrayBuffer()));
  const bitmap = await bitmapOf(drawable, request);
  try {
    const { width, height } = bitmap;
    request.claim(width, height, 4);
    const canvas = new OffscreenCanvas(width, height);
    const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
    context.drawImage(bitmap, 0, 0);
    yield withoutFullAlpha(context.getImageData(0, 0, width, height));
  } finally {
    bitmap.close();
  }
}
