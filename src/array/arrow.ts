// Reads a vector of Apache Arrow, which is known by its members, so that the package needs no copy of that library.
import { named } from "../core/call.js";
import {
  type DType,
  dtypeOfTypedArray,
  type HostArray,
  hostArrayOf,
  isInexact,
  type TypedArray,
} from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { roomForHalves, unpackHalves } from "../core/half.js";
import { sizeOf } from "../core/shape.js";
import { fromNested } from "./nested.js";

/** The part of Arrow's `Vector` that `cl.array` uses. */
export interface ArrowVector extends Iterable<unknown> {
  readonly type: { readonly typeId: number; readonly listSize?: number; readonly ArrayType?: unknown };
  readonly length: number;
  readonly nullCount: number;
  /** Its chunks. */
  readonly data: readonly { readonly length: number; readonly values: unknown; getValid(index: number): boolean }[];
  getChildAt(index: number): ArrowVector | null;
}

/** From Arrow's enumeration of types. */
const TYPE = { int: 2, float: 3, bool: 6, decimal: 7, fixedSizeList: 16 };

export const isArrowVector = (value: unknown): value is ArrowVector =>
  typeof (value as ArrowVector)?.type?.typeId === "number" &&
  Array.isArray((value as ArrowVector).data) &&
  typeof (value as ArrowVector).getChildAt === "function";

/** The numbers of all chunks. Arrow keeps float16 as its bits. */
function numbersIn({ type, data: chunks, length }: ArrowVector): HostArray {
  const stored = dtypeOfTypedArray(new (type.ArrayType as Uint8ArrayConstructor)(0)) as DType;
  const dtype = type.typeId === TYPE.float && stored === "uint16" ? "float16" : stored;
  const data = hostArrayOf(dtype, length);
  const room = dtype === "float16" ? roomForHalves(data as Float32Array) : data;
  let start = 0;
  for (const chunk of chunks) {
    if (chunk.length > 0) room.set((chunk.values as TypedArray).subarray(0, chunk.length) as never, start);
    start += chunk.length;
  }
  if (dtype === "float16") unpackHalves(data as Float32Array, dtype);
  return { data, shape: [length], dtype };
}

function refuseNull(position: number, dtype: DType): never {
  throw new DTypeError(
    named(`data[${position}] is null, which ${dtype} can't hold. With { dtype: "float64" }, a null becomes NaN.`),
  );
}

function withNulls({ data: chunks }: ArrowVector, host: HostArray, wanted: DType | undefined): HostArray {
  const { shape, dtype } = host;
  const holdsNaN = isInexact(wanted ?? dtype);
  const data = isInexact(dtype) || !holdsNaN ? host.data : Float64Array.from(host.data as Int32Array, Number);
  const width = sizeOf(shape.slice(1));
  let row = 0;
  for (const chunk of chunks)
    for (let k = 0; k < chunk.length; k++, row++) {
      if (chunk.getValid(k)) continue;
      if (!holdsNaN) refuseNull(row, wanted ?? dtype);
      (data as Float64Array).fill(Number.NaN, row * width, (row + 1) * width);
    }
  return { data, shape, dtype: data === host.data ? dtype : "float64" };
}

function elementsIn(vector: ArrowVector, wanted: DType | undefined): HostArray {
  const { type, length } = vector;
  if (type.typeId === TYPE.int || type.typeId === TYPE.float) return numbersIn(vector);
  if (type.typeId === TYPE.bool)
    return { data: Uint8Array.from(vector as Iterable<number>), shape: [length], dtype: "bool" };
  const items = fromArrow(vector.getChildAt(0) as ArrowVector, wanted);
  return { ...items, shape: [length, type.listSize as number, ...items.shape.slice(1)] };
}

/** A null becomes NaN, and is refused where the dtype has none. Lists of one length become rows. */
export function fromArrow(vector: ArrowVector, wanted: DType | undefined): HostArray {
  const { typeId } = vector.type;
  if (typeId === TYPE.decimal)
    throw new DTypeError(named("no dtype holds Arrow's decimals. Convert the column to Float64 first."));
  if (![TYPE.int, TYPE.float, TYPE.bool, TYPE.fixedSizeList].includes(typeId)) {
    // Such as dictionaries, timestamps and lists, whose elements only the vector itself can decode.
    const plain = (value: unknown): unknown =>
      isArrowVector(value) ? Array.from(value, plain) : (value ?? Number.NaN);
    return fromNested(plain(vector), wanted);
  }
  const host = elementsIn(vector, wanted);
  return vector.nullCount > 0 ? withNulls(vector, host, wanted) : host;
}
