// Netpbm's formats: P1 to P3 as text and P4 to P6 as bytes, each for black and white, grey and colour.
import { Buffer } from "#host/buffer";
import { asBytes } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import { cutShort } from "../../io/source.js";
import { type Pixels, type Request, shapeOf } from "./pixels.js";

const [LF, CR, SPACE, HASH, ZERO] = Buffer.from("\n\r #0");

const isSpace = (byte: number): boolean => byte === SPACE || (byte >= 9 && byte <= CR);

/** Reads the numbers of a header or of a text raster. A comment counts as the line end that closes it. */
class Scanner {
  at = 2;
  readonly #label: string;
  readonly #bytes: Buffer;

  constructor(label: string, bytes: Buffer) {
    this.#label = label;
    this.#bytes = bytes;
  }

  skipComment(): void {
    const bytes = this.#bytes;
    if (bytes[this.at] !== HASH) return;
    while (this.at < bytes.length && bytes[this.at] !== LF && bytes[this.at] !== CR) this.at++;
  }

  /** In P1, pixels need no space between them: hence `oneDigit`. */
  number(what: string, oneDigit = false): number {
    const bytes = this.#bytes;
    for (this.skipComment(); this.at < bytes.length && isSpace(bytes[this.at]); this.skipComment()) this.at++;
    if (this.at >= bytes.length) throw cutShort(this.#label);
    let value = 0;
    do {
      const digit = bytes[this.at++] - ZERO;
      if (digit < 0 || digit > 9) throw this.#notANumber(what);
      value = 10 * value + digit;
    } while (!oneDigit && this.at < bytes.length && !isSpace(bytes[this.at]) && bytes[this.at] !== HASH);
    return value;
  }

  #notANumber(what: string): FormatError {
    const found = JSON.stringify(this.#bytes.toString("latin1", this.at - 1, this.at));
    return new FormatError(`${this.#label} has ${found} at byte ${this.at - 1}, where ${what} should be.`);
  }
}

/**
 * One white space ends a binary header, and the first pixel may look like another. So CR LF counts as one only if the
 * header has it elsewhere too, or the file has a byte to spare.
 */
function rasterOf(bytes: Buffer, headerEnd: number, length: number): Buffer {
  const isCrLf =
    bytes[headerEnd] === CR &&
    bytes[headerEnd + 1] === LF &&
    (bytes.indexOf("\r\n") < headerEnd || bytes.length > headerEnd + 1 + length);
  const start = headerEnd + (isCrLf ? 2 : 1);
  return bytes.subarray(start, start + length);
}

function unpackBits(raster: Buffer, width: number, height: number): Uint8Array {
  const [bits, rowBytes] = [new Uint8Array(width * height), Math.ceil(width / 8)];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) bits[y * width + x] = (raster[y * rowBytes + (x >> 3)] >> (7 - (x & 7))) & 1;
  }
  return bits;
}

/** A copy with the two bytes of each sample exchanged, since PNM is big-endian. */
function swapped(bytes: Uint8Array): Uint8Array {
  const copy = new Uint8Array(bytes);
  Buffer.from(copy.buffer).swap16();
  return copy;
}

export const isPnm = (start: string): boolean => /^P[1-6][\s#]/.test(start);

/** The first picture, and where it ends. */
function decodeFirst({ label, claim }: Request, bytes: Buffer): Pixels & { end: number } {
  const form = bytes[1] - ZERO;
  const [isText, isBitmap, channels] = [form <= 3, form % 3 === 1, form % 3 === 0 ? 3 : 1];
  const scanner = new Scanner(label, bytes);
  const [width, height] = [scanner.number("the width"), scanner.number("the height")];
  const maxval = isBitmap ? 1 : scanner.number("the maximum value");
  claim(width, height);
  if (maxval < 1 || maxval > 65535) throw new FormatError(`${label} has the maximum value ${maxval}, not 1 to 65535.`);
  const [dtype, Samples, white] =
    maxval > 255 ? (["uint16", Uint16Array, 65535] as const) : (["uint8", Uint8Array, 255] as const);
  const [shape, count] = [shapeOf(height, width, channels), width * height * channels];

  let sampleAt: (k: number) => number;
  if (isText) {
    if (count > bytes.length - scanner.at) throw cutShort(label);
    sampleAt = () => scanner.number("a pixel", isBitmap);
  } else {
    scanner.skipComment();
    const length = isBitmap ? Math.ceil(width / 8) * height : count * Samples.BYTES_PER_ELEMENT;
    const raster = rasterOf(bytes, scanner.at, length);
    if (raster.length < length) throw cutShort(label);
    scanner.at = raster.byteOffset - bytes.byteOffset + length;
    const samples = isBitmap
      ? unpackBits(raster, width, height)
      : maxval > 255
        ? new Uint16Array(swapped(raster).buffer)
        : raster;
    if (maxval === white) return { data: samples, shape, dtype, end: scanner.at };
    sampleAt = (k) => samples[k];
  }

  // In a bitmap, 1 is black.
  const levels = isBitmap
    ? Samples.of(white, 0)
    : new Samples(maxval + 1).map((_, v) => Math.round((v * white) / maxval));
  const data = new Samples(count);
  for (let k = 0; k < count; k++) {
    const sample = sampleAt(k);
    if (sample > maxval) throw new FormatError(`${label} has a pixel of ${sample}, above its maximum value ${maxval}.`);
    data[k] = levels[sample];
  }
  return { data, shape, dtype, end: scanner.at };
}

/** Pictures may follow one another in a file, as video tools write them. */
export function* decodePnm(request: Request, bytes: Buffer): Generator<Pixels> {
  for (let at = 0; isPnm(bytes.toString("latin1", at, at + 3)); ) {
    const { end, ...pixels } = decodeFirst(request, bytes.subarray(at));
    yield pixels;
    for (at += end; isSpace(bytes[at]); ) at++;
  }
}

function packBits({ data, shape: [height, width] }: Pixels, white: number): Uint8Array {
  const rowBytes = Math.ceil(width / 8);
  const raster = new Uint8Array(rowBytes * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++)
      if (2 * data[y * width + x] < white) raster[y * rowBytes + (x >> 3)] |= 128 >> (x & 7);
  }
  return raster;
}

function tripled(grey: Pixels["data"]): Pixels["data"] {
  const rgb = new (grey.BYTES_PER_ELEMENT === 1 ? Uint8Array : Uint16Array)(3 * grey.length);
  for (let k = 0; k < grey.length; k++) rgb[3 * k] = rgb[3 * k + 1] = rgb[3 * k + 2] = grey[k];
  return rgb;
}

/** The header and the raster. P4 and P5 take grey, and P6 takes grey or RGB. */
export function encodePnm(form: "P4" | "P5" | "P6", pixels: Pixels): Uint8Array[] {
  const [height, width, channels = 1] = pixels.shape;
  const white = pixels.dtype === "uint8" ? 255 : 65535;
  if (form === "P4") return [Buffer.from(`P4\n${width} ${height}\n`), packBits(pixels, white)];
  const samples = asBytes(form === "P6" && channels === 1 ? tripled(pixels.data) : pixels.data);
  return [Buffer.from(`${form}\n${width} ${height} ${white}\n`), white === 255 ? samples : swapped(samples)];
}
