// A tree of arrays as a .safetensors file: the length of a header in 8 bytes, that header in JSON, and the arrays' bytes.
//
// Names have dots, as PyTorch's do: "layers.0.w". The paths of a nested tree are noted in the header's metadata.
import { Buffer } from "#host/buffer";
import { named } from "../core/call.js";
import { checkShape } from "../core/check.js";
import { bytesOf, type DType } from "../core/dtype.js";
import { DTypeError, FormatError } from "../core/errors.js";
import { roundUp, type Shape, showShape, sizeOf } from "../core/shape.js";
import { type Archive, type Draft, flattened, parseNote } from "./archive.js";
import { isPath } from "./paths.js";
import { cutShort, fileSource, type Input, readBytes } from "./source.js";
import { readArray, storageChunks } from "./streaming.js";

const LENGTH_BYTES = 8;
/** Room for over 100,000 arrays. Parsing a hostile header takes many times its size in memory. */
const MAX_HEADER_BYTES = 25_000_000;
const METADATA = "__metadata__";
const TREE_NOTE = "clarray.tree";

// biome-ignore format: a table
const DTYPES_BY_CODE = new Map<unknown, DType>(Object.entries({
  BOOL: "bool", I8: "int8", U8: "uint8", I16: "int16", U16: "uint16", I32: "int32", U32: "uint32", I64: "int64", U64: "uint64",
  F16: "float16", BF16: "bfloat16", F32: "float32", F64: "float64", C64: "complex64",
} as const));

function codeOf(dtype: DType): unknown {
  for (const [code, each] of DTYPES_BY_CODE) if (each === dtype) return code;
  throw new DTypeError(named(`.safetensors has no ${dtype}. Use .npz, or save the array's view("float64").`));
}

/** For a list or record that is known to be a tree. */
export function draftSafetensors(tree: object): Draft {
  const { arrays, empty } = flattened(tree, ".");
  if (arrays.some(({ name }) => name === METADATA))
    throw new TypeError(named(`.safetensors keeps the name "${METADATA}" for itself. Rename that key.`));
  // With the widest elements first, each array is aligned, though the format allows no gaps.
  const inFile = arrays.toSorted((a, b) => bytesOf(b.node.dtype) - bytesOf(a.node.dtype));
  let end = 0;
  const entries = new Map(
    inFile.map(({ name, node: { dtype, shape, size } }) => {
      const start = end;
      end += size * bytesOf(dtype);
      return [name, { dtype: codeOf(dtype), shape, data_offsets: [start, end] }];
    }),
  );
  const paths = arrays.map(({ path }) => path).filter((path) => path.length > 1 || Array.isArray(tree));
  const note = paths.length + empty.length > 0 ? { [METADATA]: { [TREE_NOTE]: JSON.stringify({ paths, empty }) } } : {};
  const json = JSON.stringify({ ...note, ...Object.fromEntries(arrays.map(({ name }) => [name, entries.get(name)])) });
  const length = roundUp(Buffer.byteLength(json), LENGTH_BYTES);
  if (length > MAX_HEADER_BYTES)
    throw new RangeError(named(`the header would have ${length} bytes, and the limit is ${MAX_HEADER_BYTES}.`));
  const header = Buffer.alloc(LENGTH_BYTES + length, " ");
  header.writeBigUInt64LE(BigInt(length));
  header.write(json, LENGTH_BYTES);
  return {
    nodes: inFile.map(({ node }) => node),
    async *chunks(storages) {
      yield header;
      for (const storage of storages) yield* storageChunks(storage);
    },
  };
}

/** The format has no signature, but its header starts with a brace. */
export const startsLikeSafetensors = (start: Uint8Array): boolean => start[LENGTH_BYTES] === "{".charCodeAt(0);

const damaged = (label: string, why: string, cause?: unknown): FormatError =>
  new FormatError(`${label} has a damaged header: ${why}`, { cause });

/** A sound header nests three deep. Millions of open brackets would take `JSON.parse` seconds and gigabytes. */
const MAX_NESTING = 16;
const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_RECORD, CLOSE_RECORD] = [0x22, 0x5c, 0x5b, 0x5d, 0x7b, 0x7d];

function nestsTooDeeply(json: Uint8Array): boolean {
  let [depth, inString] = [0, false];
  for (let i = 0; i < json.length && depth <= MAX_NESTING; i++) {
    if (json[i] === BACKSLASH) i++;
    else if (json[i] === QUOTE) inString = !inString;
    else if (!inString && (json[i] === OPEN_LIST || json[i] === OPEN_RECORD)) depth++;
    else if (!inString && (json[i] === CLOSE_LIST || json[i] === CLOSE_RECORD)) depth--;
  }
  return depth > MAX_NESTING;
}

async function readHeader(file: Input): Promise<{ header: Record<string, unknown>; dataStart: number }> {
  const [source, { label }] = [fileSource(file), file];
  const start = await readBytes(source, LENGTH_BYTES + 1);
  if (!startsLikeSafetensors(start)) throw new FormatError(`${label} is not in the safetensors format.`);
  const length = start.readBigUInt64LE();
  if (length > MAX_HEADER_BYTES)
    throw new FormatError(`${label} claims a header of ${length} bytes, and the limit is ${MAX_HEADER_BYTES}.`);
  const bytes = await readBytes(fileSource(file, LENGTH_BYTES), Number(length));
  if (nestsTooDeeply(bytes)) throw damaged(label, `it nests more than ${MAX_NESTING} levels deep.`);
  try {
    const header = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    return { header, dataStart: LENGTH_BYTES + bytes.length };
  } catch (cause) {
    throw damaged(label, "it is not JSON.", cause);
  }
}

interface Tensor {
  readonly name: string;
  readonly code: string;
  readonly shape: Shape;
  /** In bytes, from the header's end. */
  readonly start: number;
  readonly end: number;
}

const isCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((count) => Number.isSafeInteger(count) && count >= 0);

function tensorOf(label: string, name: string, entry: unknown): Tensor {
  const { dtype: code, shape, data_offsets: offsets } = Object(entry);
  if (
    typeof code !== "string" ||
    !isCounts(shape) ||
    !isCounts(offsets) ||
    offsets.length !== 2 ||
    offsets[0] > offsets[1]
  )
    throw damaged(label, `"${name}" needs a dtype, a shape and two rising data_offsets.`);
  const [dtype, [start, end]] = [DTYPES_BY_CODE.get(code), offsets];
  try {
    checkShape(shape);
  } catch (cause) {
    throw damaged(label, `for "${name}", ${(cause as Error).message}`, cause);
  }
  if (dtype && sizeOf(shape) * bytesOf(dtype) !== end - start)
    throw damaged(label, `"${name}" has ${end - start} bytes, which are not ${showShape(shape)} of ${code}.`);
  return { name, code, shape, start, end };
}

/** The arrays must fill the rest of the file exactly. Ones that overlap could make a small file take any amount of memory. */
function checkCover(label: string, tensors: readonly Tensor[], length: number): void {
  let reached = 0;
  for (const { name, start, end } of tensors.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start !== reached)
      throw damaged(label, `"${name}" ${start < reached ? "overlaps another array" : "follows a gap"}.`);
    reached = end;
  }
  if (reached > length) throw cutShort(label);
  if (reached < length) throw damaged(label, `its arrays have ${reached} bytes, and the file has ${length} for them.`);
}

export async function openSafetensors(file: Input): Promise<Archive> {
  const [{ header, dataStart }, { label }] = [await readHeader(file), file];
  const tensors = Object.keys(header).flatMap((name) => (name === METADATA ? [] : tensorOf(label, name, header[name])));
  checkCover(label, tensors, file.size - dataStart);
  const { paths, empty } = Object(parseNote(Object(header[METADATA])[TREE_NOTE]));
  const noted = new Map((Array.isArray(paths) ? paths : []).filter(isPath).map((path) => [path.join("."), path]));
  const arrays = tensors.map(({ name, code, shape, start, end }): Archive["arrays"][number] => ({
    name,
    noted: noted.get(name),
    read(placement) {
      const dtype = DTYPES_BY_CODE.get(code);
      if (!dtype)
        throw new FormatError(`${label}: "${name}" has the dtype ${code}. Use names to read the other arrays.`);
      return readArray(fileSource(file, dataStart + start, end - start), { dtype, shape }, placement);
    },
  }));
  return { label, separator: ".", arrays, empty };
}
