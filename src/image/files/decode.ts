// Finds a file's bytes and its decoder. A page has page-decode.ts in its place.
import { isArrayBuffer } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import { type OpenFile, withFile } from "../../io/open.js";
import { CHUNK_BYTES, checkPath, fileSource, readBytes } from "../../io/source.js";
import { decodeBmp, isBmp } from "./bmp.js";
import { decode, decodeFrames, hasCodec } from "./codecs.js";
import type { Raster, Request } from "./pixels.js";
import { decodePnm, isPnm } from "./pnm.js";
import { decodeTiff, isTiff } from "./tiff.js";

/** Gives the first frame, or with `all` each in turn. */
type Decoder = (
  request: Request,
  bytes: Buffer,
  all: boolean,
) => Iterable<Raster | Promise<Raster>> | AsyncIterable<Raster>;

const SIGNATURE_BYTES = 18;
/** The most that Node reads at once. */
const MAX_FILE_BYTES = 2 ** 31 - 1;

function decoderOf(label: string, bytes: Buffer): Decoder {
  const start = bytes.toString("latin1", 0, SIGNATURE_BYTES);
  if (isPnm(start)) return decodePnm;
  if (isBmp(start)) return (request, bytes) => [decodeBmp(request, bytes)];
  if (isTiff(start)) return decodeTiff;
  if (hasCodec(start)) return (request, bytes, all) => (all ? decodeFrames(request, bytes) : [decode(request, bytes)]);
  throw new FormatError(
    `${label} is ${bytes.length > 0 ? "not a PNM, PNG, JPEG, WebP, GIF, AVIF, BMP or TIFF image" : "empty"}.`,
  );
}

/** A large file that is no image is refused by its first bytes. */
async function contentsOf(file: OpenFile): Promise<Buffer> {
  if (file.size > CHUNK_BYTES) decoderOf(file.label, await readBytes(fileSource(file), SIGNATURE_BYTES));
  if (file.size > MAX_FILE_BYTES) throw new FormatError(`${file.label} is past the limit of 2 GiB for an image file.`);
  return file.handle.readFile();
}

async function load(label: string, source: unknown): Promise<Buffer> {
  if (ArrayBuffer.isView(source)) return Buffer.from(source.buffer, source.byteOffset, source.byteLength);
  if (isArrayBuffer(source)) return Buffer.from(source);
  if (source instanceof Blob) return Buffer.from(await source.arrayBuffer());
  checkPath(source);
  return withFile(label, source as string | URL, contentsOf);
}

/** The first frame, or with `all` each in turn. */
export async function* rastersOf(source: unknown, request: Request, all: boolean): AsyncGenerator<Raster> {
  const bytes = await load(request.label, source);
  yield* decoderOf(request.label, bytes)(request, bytes, all);
}
