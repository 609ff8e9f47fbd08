// The header of a .npy file: a version, and a Python dictionary with the dtype, the order and the shape.

import { Buffer } from "#host/buffer";
import { checkShape } from "../core/check.js";
import { ALL_DTYPES, bytesOf, DTYPES, type DType } from "../core/dtype.js";
import { FormatError } from "../core/errors.js";
import { roundUp, type Shape } from "../core/shape.js";
import { readBytes, type Source } from "./source.js";

export interface NpyHeader {
  readonly dtype: DType;
  readonly bigEndian: boolean;
  readonly fortranOrder: boolean;
  readonly shape: Shape;
}

const MAGIC = "\x93NUMPY";
const MAX_HEADER_BYTES = 65535;
const DATA_ALIGNMENT = 64;

const KIND_LETTERS = { bool: "b", signed: "i", unsigned: "u", float: "f", complex: "c" };
const codeOf = (dtype: DType): string => KIND_LETTERS[DTYPES[dtype].kind] + bytesOf(dtype);
const DTYPE_BY_CODE = new Map(
  ALL_DTYPES.filter((dtype) => dtype !== "bfloat16").map((dtype) => [codeOf(dtype), dtype]),
);

function parseDictionary(label: string, text: string): NpyHeader {
  const field = (name: string, value: RegExp): string => {
    const found = text.match(new RegExp(`['"]${name}['"]\\s*:\\s*${value.source}`));
    if (!found) throw new FormatError(`${label} has a damaged header, with no valid ${name}.`);
    return found[1];
  };
  const descr = field("descr", /(['"][ -~]{1,24}?['"]|\[)/).replace(/['"]/g, "");
  const code = descr.replace(/^[<>|=]/, "");
  // One byte string, such as the format of SciPy's sparse matrices, is a vector of its bytes.
  if (/^S\d{1,9}$/.test(code) && field("shape", /(\([^)]*\))/) === "()")
    return { dtype: "uint8", bigEndian: false, fortranOrder: false, shape: [Number(code.slice(1))] };
  const dtype = DTYPE_BY_CODE.get(code);
  if (!dtype) {
    const what = descr === "[" ? "records" : code.startsWith("O") ? "Python objects" : `elements of dtype ${descr}`;
    throw new FormatError(`${label} holds ${what}. Save it as booleans, integers, floats or complex numbers.`);
  }
  // Python 2 put an L after long integers.
  const lengths = field("shape", /\(\s*((?:\d+L?\s*(?:,\s*|(?=\))))*)\)/).match(/\d+/g) ?? [];
  const fortranOrder = field("fortran_order", /(True|False)\b/) === "True";
  try {
    const shape = checkShape(lengths.map(Number));
    return { dtype, bigEndian: descr.startsWith(">"), fortranOrder, shape };
  } catch (cause) {
    throw new FormatError(`${label}: ${(cause as Error).message}`, { cause });
  }
}

export const startsLikeNpy = (start: Buffer): boolean => start.toString("latin1").startsWith(MAGIC);

export async function readHeader(source: Source): Promise<NpyHeader> {
  const { label } = source;
  const magic = await readBytes(source, Math.min(MAGIC.length, source.remaining));
  if (!MAGIC.startsWith(magic.toString("latin1")))
    throw new FormatError(`${label} is not in NumPy's format, nor in that of safetensors.`);
  const [major, minor] = await readBytes(source, 2);
  if (major < 1 || major > 3 || minor !== 0) {
    throw new FormatError(`${label} has .npy version ${major}.${minor}. Versions 1.0, 2.0 and 3.0 can be read.`);
  }
  const width = major === 1 ? 2 : 4;
  const length = (await readBytes(source, width)).readUIntLE(0, width);
  if (length > MAX_HEADER_BYTES) {
    throw new FormatError(`${label} claims a header of ${length} bytes, and the limit is ${MAX_HEADER_BYTES}.`);
  }
  return parseDictionary(label, (await readBytes(source, length)).toString("latin1"));
}

export const formatHeader = (dtype: DType, shape: Shape): Buffer =>
  headerOf((bytesOf(dtype) === 1 ? "|" : "<") + codeOf(dtype), shape);

/** Version 1.0, which every reader knows and any shape fits. */
export function headerOf(descr: string, shape: Shape): Buffer {
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const text = `${MAGIC}\x01\0\0\0{'descr': '${descr}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const length = roundUp(text.length + 1, DATA_ALIGNMENT);
  const header = Buffer.from(`${text.padEnd(length - 1)}\n`, "latin1");
  header.writeUInt16LE(length - MAGIC.length - 4, MAGIC.length + 2);
  return header;
}
