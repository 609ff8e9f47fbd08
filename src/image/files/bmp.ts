// Windows and OS/2 bitmaps, which sharp can't read: palettes, run lengths, and colours of 16, 24 and 32 bits.
import { FormatError } from "../../core/errors.js";
import { cutShort } from "../../io/source.js";
import { type Pixels, type Request, shapeOf } from "./pixels.js";

const FILE_HEADER_BYTES = 14;
const HEADER_BYTES = { os2: 12, windows: 40, withAlphaMask: 56 };
const [UNCOMPRESSED, RLE8, RLE4, BIT_FIELDS] = [0, 1, 2, 3];
const DEPTHS: Readonly<Record<number, readonly number[]>> = {
  [UNCOMPRESSED]: [1, 2, 4, 8, 16, 24, 32],
  [RLE8]: [8],
  [RLE4]: [4],
  [BIT_FIELDS]: [16, 24, 32],
};
const [END_OF_ROW, END_OF_IMAGE, SKIP] = [0, 1, 2];

interface Header {
  readonly length: number;
  readonly width: number;
  readonly height: number;
  readonly topDown: boolean;
  readonly bits: number;
  readonly compression: number;
}

/** The stored number of a pixel: an index into the palette, or its colour's bits. Rows count in the file's order. */
type Codes = (row: number, column: number) => number;

/** "BM", and then a plausible length of the second header. */
export const isBmp = (start: string): boolean => /^BM.{12}[\f(48@l|]\0\0\0/s.test(start);

function headerOf({ label, claim }: Request, bytes: Buffer): Header {
  const length = bytes.readUInt32LE(FILE_HEADER_BYTES);
  if (bytes.length < FILE_HEADER_BYTES + length) throw cutShort(label);
  const [width, rows, bits, compression] =
    length === HEADER_BYTES.os2
      ? [bytes.readUInt16LE(18), bytes.readUInt16LE(20), bytes.readUInt16LE(24), UNCOMPRESSED]
      : [bytes.readInt32LE(18), bytes.readInt32LE(22), bytes.readUInt16LE(28), bytes.readUInt32LE(30)];
  claim(width, Math.abs(rows));
  if (!DEPTHS[compression]?.includes(bits)) {
    throw new FormatError(`${label} is a BMP of a rare kind: ${bits} bits a pixel, with compression ${compression}.`);
  }
  return { length, width, height: Math.abs(rows), topDown: rows < 0, bits, compression };
}

/** Number `k` of those that are packed from `start` on. In a byte, the first has the highest bits. */
function unpack(bytes: Buffer, start: number, k: number, bits: number): number {
  const at = start + Math.floor((k * bits) / 8);
  return bits < 8 ? (bytes[at] >> (8 - bits - ((k * bits) % 8))) & (2 ** bits - 1) : bytes.readUIntLE(at, bits / 8);
}

/** The bytes from one row to the next, once all rows are known to be there. */
function checkedPitch(label: string, raster: Buffer, { width, height, bits }: Header): number {
  const pitch = 4 * Math.ceil((width * bits) / 32);
  if (raster.length < pitch * (height - 1) + (width * bits) / 8) throw cutShort(label);
  return pitch;
}

function plainCodes(label: string, raster: Buffer, header: Header): Codes {
  const pitch = checkedPitch(label, raster, header);
  return (row, column) => unpack(raster, row * pitch, column, header.bits);
}

/** Each pair of bytes is a count and what to repeat, or 0 and a command. A command above `SKIP` counts literal pixels. */
function runLengthCodes(label: string, raster: Buffer, { width, height, bits }: Header): Codes {
  const codes = new Uint8Array(width * height);
  let [at, row, column] = [0, 0, 0];
  const take = (length: number): number => {
    if (at + length > raster.length) throw cutShort(label);
    at += length;
    return at - length;
  };
  const put = (count: number, code: (k: number) => number): void => {
    for (let k = 0; k < count && column < width; k++) codes[row * width + column++] = code(k);
  };
  while (row < height && !(row === height - 1 && column >= width)) {
    const [count, command] = [raster[take(1)], raster[take(1)]];
    if (count > 0) put(count, (k) => unpack(raster, at - 1, k % (8 / bits), bits));
    else if (command === END_OF_IMAGE) break;
    else if (command === END_OF_ROW) [row, column] = [row + 1, 0];
    else if (command === SKIP) [column, row] = [column + raster[take(1)], row + raster[take(1)]];
    else {
      const start = take(2 * Math.ceil((command * bits) / 16));
      put(command, (k) => unpack(raster, start, k, bits));
    }
  }
  return (y, x) => codes[y * width + x];
}

/** For each channel, its value in a pixel's code. */
type Channels = readonly ((code: number) => number)[];

/** A palette of greys gives one channel. */
function paletteChannels(tables: Buffer, { length, bits }: Header): Channels {
  const entryBytes = length === HEADER_BYTES.os2 ? 3 : 4;
  const [red, green, blue] = [2, 1, 0].map((offset) =>
    Uint8Array.from(
      { length: 2 ** bits },
      (_, code) => tables[FILE_HEADER_BYTES + length + code * entryBytes + offset] ?? 0,
    ),
  );
  const isGrey = red.every((level, code) => level === green[code] && level === blue[code]);
  return (isGrey ? [red] : [red, green, blue]).map((levels) => (code) => levels[code]);
}

function maskChannels(label: string, tables: Buffer, { length, compression }: Header): Channels {
  let masks = [0x7c00, 0x3e0, 0x1f];
  if (compression === BIT_FIELDS) {
    const [start, count] = [FILE_HEADER_BYTES + HEADER_BYTES.windows, length >= HEADER_BYTES.withAlphaMask ? 4 : 3];
    if (tables.length < start + 4 * count) throw cutShort(label);
    masks = Array.from({ length: count }, (_, k) => tables.readUInt32LE(start + 4 * k));
  }
  return (masks[3] ? masks : masks.slice(0, 3)).map(
    (mask) => (code) => Math.round((((code & mask) >>> 0) * 255) / mask),
  );
}

/** The usual kind, a byte each of blue, green and red, needs no unpacking. */
function trueColour(label: string, raster: Buffer, header: Header): Pixels {
  const { width, height, topDown, bits } = header;
  const [pitch, data] = [checkedPitch(label, raster, header), new Uint8Array(3 * width * height)];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0, from = (topDown ? y : height - 1 - y) * pitch; x < width; x++, from += bits >> 3) {
      data[at++] = raster[from + 2];
      data[at++] = raster[from + 1];
      data[at++] = raster[from];
    }
  }
  return { data, shape: [height, width, 3], dtype: "uint8" };
}

export function decodeBmp(request: Request, bytes: Buffer): Pixels {
  const { label } = request;
  const header = headerOf(request, bytes);
  const { width, height, topDown, bits, compression } = header;
  const rasterStart = bytes.readUInt32LE(10);
  const [tables, raster] = [bytes.subarray(0, rasterStart), bytes.subarray(rasterStart)];
  if (compression === UNCOMPRESSED && bits >= 24) return trueColour(label, raster, header);
  const codes = (compression === RLE8 || compression === RLE4 ? runLengthCodes : plainCodes)(label, raster, header);
  const channels = bits <= 8 ? paletteChannels(tables, header) : maskChannels(label, tables, header);
  const data = new Uint8Array(width * height * channels.length);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const code = codes(topDown ? y : height - 1 - y, x);
      for (const channel of channels) data[at++] = channel(code);
    }
  }
  return { data, shape: shapeOf(height, width, channels.length), dtype: "uint8" };
}
