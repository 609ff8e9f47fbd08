// Takes the place of decode.ts in a page, where the browser decodes.
import { describeValue } from "../../array/ndarray.js";
import { isArrayBuffer } from "../../core/dtype.js";
import { fetchBytes } from "../../io/page-files.js";
import { type Raster, type Request, undecodable } from "./pixels.js";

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

export async function* rastersOf(
  source: unknown,
  { label, raw, claim }: Request,
  all: boolean,
): AsyncGenerator<Raster> {
  if (all) throw new TypeError("read: a page reads only a file's first frame.");
  const isUrl = typeof source === "string" || source instanceof URL;
  const given = isUrl ? await fetchBytes(label, source) : source;
  const drawable = ArrayBuffer.isView(given) || isArrayBuffer(given) ? new Blob([given as BufferSource]) : given;
  const options = { colorSpaceConversion: raw ? "none" : "default" } as const;
  const bitmap = await createImageBitmap(drawable as ImageBitmapSource, options).catch((cause) => {
    if (!(cause instanceof TypeError)) throw undecodable(label, cause);
    throw new TypeError(`read: a page reads a URL, bytes, a Blob or what it can draw, not ${describeValue(source)}.`);
  });
  try {
    const { width, height } = bitmap;
    claim(width, height, 4);
    const canvas = new OffscreenCanvas(width, height);
    const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
    context.drawImage(bitmap, 0, 0);
    yield withoutFullAlpha(context.getImageData(0, 0, width, height));
  } finally {
    bitmap.close();
  }
}
