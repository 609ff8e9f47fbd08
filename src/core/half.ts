// The two half-precision formats on the host. JavaScript has no typed array for them, so their values are float32 here.
import type { HalfDType } from "./dtype.js";

/** The bits after the binary point, and what is added to an exponent to store it. */
export const FLOAT_FORMATS = {
  float16: { fractionBits: 10, bias: 15 },
  bfloat16: { fractionBits: 7, bias: 127 },
  float32: { fractionBits: 23, bias: 127 },
  float64: { fractionBits: 52, bias: 1023 },
} as const;

/** Until a program has made a half array or asked for one, its calls need not be searched for any. */
export const halves = { inUse: false };

const double = new DataView(new ArrayBuffer(8));

/** The nearest number of a half dtype, with ties to even. It is `Math.fround` for these dtypes. */
export function nearestHalf(value: number, dtype: HalfDType): number {
  const { fractionBits, bias } = FLOAT_FORMATS[dtype];
  const size = Math.abs(value);
  double.setFloat64(0, size);
  const exponent = Math.min(Math.max((double.getUint16(0) >> 4) - 1023, 1 - bias), bias + 1);
  // The last digit of this sum is the last that the dtype keeps, so the addition does the rounding.
  double.setUint32(0, (exponent + 1023 + 52 - fractionBits) << 20);
  double.setUint32(4, 0);
  const shift = double.getFloat64(0);
  const rounded = size + shift - shift;
  return Math.sign(value) * (rounded >= 2 ** (bias + 1) ? Infinity : rounded);
}

const wordsOf = (floats: Float32Array): Int32Array => new Int32Array(floats.buffer, floats.byteOffset, floats.length);

function float16Bits(size: number): number {
  if (size > 0x7f800000) return (size >> 13) & 0x3ff ? (size >> 13) & 0x7fff : 0x7e00;
  if (size >= 0x38800000) return Math.min((size - 0x38000000 + 0xfff + ((size >> 13) & 1)) >> 13, 0x7c00);
  const dropped = Math.min(126 - (size >> 23), 25);
  const digits = (size & 0x7fffff) | 0x800000;
  return (digits + (1 << (dropped - 1)) - 1 + ((digits >> dropped) & 1)) >> dropped;
}

function bfloat16Bits(size: number): number {
  if (size > 0x7f800000) return (size >> 16) & 0x7f ? size >> 16 : 0x7fc0;
  return (size + 0x7fff + ((size >> 16) & 1)) >> 16;
}

/** The bits of the halves that are nearest to these floats. */
export function packHalves(floats: Float32Array, dtype: HalfDType): Uint16Array {
  const [words, bits] = [wordsOf(floats), new Uint16Array(floats.length)];
  const isBrain = dtype === "bfloat16";
  for (let i = 0; i < words.length; i++) {
    const size = words[i] & 0x7fffffff;
    bits[i] = (isBrain ? bfloat16Bits(size) : float16Bits(size)) | ((words[i] >> 16) & 0x8000);
  }
  return bits;
}

/** Where `unpackHalves` expects the bits: in the second half of the floats' own memory. */
export const roomForHalves = (floats: Float32Array): Uint16Array =>
  new Uint16Array(floats.buffer, floats.byteOffset + 2 * floats.length, floats.length);

/** Fills `floats` with the values of the bits in their `roomForHalves`. Each is read before it is overwritten. */
export function unpackHalves(floats: Float32Array, dtype: HalfDType): void {
  const [words, bits] = [wordsOf(floats), roomForHalves(floats)];
  if (dtype === "bfloat16") {
    for (let i = 0; i < bits.length; i++) words[i] = bits[i] << 16;
    return;
  }
  for (let i = 0; i < bits.length; i++) {
    const size = bits[i] & 0x7fff;
    const sign = (bits[i] & 0x8000) << 16;
    if (size < 0x400) floats[i] = size * 2 ** -24;
    // The exponent's bias goes from 15 to 127, and that of infinities and NaN from 31 to 255.
    else words[i] = (size << 13) + ((size < 0x7c00 ? 112 : 224) << 23);
    words[i] |= sign;
  }
}
