// Host data onto a device.

import { type ArrowVector, fromArrow, isArrowVector } from "../array/arrow.js";
import { reshaped } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { fromNested, type Nested } from "../array/nested.js";
import type { Complex, Scalar } from "../array/scalar.js";
import { readSizes, type Sizes } from "../array/sizes.js";
import { type AnyTyped, upload } from "../array/storage.js";
import { checkDType, checkWhole, resolveShape } from "../core/check.js";
import {
  bytesIn,
  bytesOf,
  DTYPES,
  type DType,
  type DTypeOfTyped,
  dtypeOfTypedArray,
  type HostArray,
  partCount,
  partOf,
  type RawBytes,
  storedTypeOf,
  type TypedArray,
} from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { type Shape, sizeOf } from "../core/shape.js";
import { type DeviceSelector, place } from "../device/registry.js";
import { astype } from "./choosing.js";

/** Options of `array`. */
export interface ArrayOptions {
  /** The shape to give the data. One length may be -1. */
  shape?: Sizes;
  device?: DeviceSelector;
}

/** Host data, in the form that `upload` takes. */
interface Data {
  readonly data: AnyTyped;
  readonly shape: Shape;
  readonly dtype: DType;
}

/** A typed array as it is, or as the bool, half or interleaved complex data that `dtype` says it holds. */
function fromTyped(data: AnyTyped, dtype: DType | undefined): Data {
  const own = dtypeOfTypedArray(data) as DType;
  const taken = dtype && storedTypeOf(partOf(dtype)) === own ? dtype : own;
  if (data.length % partCount(taken) !== 0) {
    throw new DTypeError(
      `array: ${dtype} data has real and imaginary parts in turn, so its length can't be ${data.length}.`,
    );
  }
  return { data, shape: [data.length / partCount(taken)], dtype: taken };
}

function fromBytes(data: Uint8Array, dtype: DType | undefined): Data {
  if (!dtype) throw new TypeError('array: raw bytes need a dtype, as in cl.array(buffer, { dtype: "float32" }).');
  if (data.length % bytesOf(dtype) !== 0)
    throw new DTypeError(`array: ${data.length} bytes are not a whole number of elements of ${dtype}.`);
  return { data, shape: [data.length / bytesOf(dtype)], dtype };
}

/** A `Buffer` is an array of uint8, unless the dtype and the shape that it comes with account for its bytes. */
function holdsRawBytes(data: AnyTyped, dtype: DType | undefined, shape: number | Shape | undefined): boolean {
  if (!dtype || bytesOf(dtype) === 1 || shape === undefined || dtypeOfTypedArray(data) !== "uint8") return false;
  return sizeOf([shape].flat()) * bytesOf(dtype) === data.length;
}

function dataOf(given: unknown, dtype: DType | undefined, shape: number | Shape | undefined): Data {
  if (dtypeOfTypedArray(given) && !holdsRawBytes(given as AnyTyped, dtype, shape))
    return fromTyped(given as AnyTyped, dtype);
  const bytes = bytesIn(given);
  // Node 24 has this typed array, and older versions don't.
  if (bytes)
    return fromBytes(
      bytes,
      ((given as Uint8Array)[Symbol.toStringTag] as string) === "Float16Array" ? "float16" : dtype,
    );
  if (isArrowVector(given)) return fromArrow(given, dtype);
  if (typeof given !== "object" || given === null || Array.isArray(given) || !(Symbol.iterator in given))
    return fromNested(given, dtype);
  if ("schema" in given && "getChild" in given)
    throw new TypeError('array: an Arrow table has several columns. Take one, as in cl.array(table.getChild("x")).');
  return fromNested(Array.from(given as Iterable<unknown>), dtype);
}

/** A record such as `gather` gives. */
const isDescribed = (given: unknown): given is Partial<HostArray> =>
  typeof given === "object" && given !== null && "data" in given && !(Symbol.iterator in given);

interface MakeArray {
  <D extends DType>(
    data: Nested<Scalar | AnyTyped> | Iterable<Nested<Scalar>> | RawBytes | ArrowVector | HostArray | NDArray,
    options: ArrayOptions & { dtype: D },
  ): NDArray<D>;
  <D extends DType>(data: { data: AnyTyped; shape: Shape; dtype: D } | NDArray<D>, options?: ArrayOptions): NDArray<D>;
  <T extends AnyTyped>(data: T | readonly T[], options?: ArrayOptions): NDArray<DTypeOfTyped<T>>;
  (data: ArrowVector, options?: ArrayOptions): NDArray;
  (data: Nested<number> | Iterable<Nested<number>>, options?: ArrayOptions): NDArray<"float64">;
  (data: Nested<bigint> | Iterable<Nested<bigint>>, options?: ArrayOptions): NDArray<"int64">;
  (data: Nested<boolean> | Iterable<Nested<boolean>>, options?: ArrayOptions): NDArray<"bool">;
  (data: Nested<Complex>, options?: ArrayOptions): NDArray<"complex128">;
  (data: Nested<Scalar | AnyTyped> | Iterable<Nested<Scalar>>, options?: ArrayOptions & { dtype?: DType }): NDArray;
}

/**
 * Copies data to a device: nested arrays, any other iterable, a typed array, an Arrow vector, or what `gather` gave. Numbers
 * make float64, bigints int64 and booleans bool, and a typed array keeps its type. An `ArrayBuffer` or a `DataView` is read
 * as the bytes of `dtype`, and so is a `Buffer` that has as many as `shape` needs.
 *
 * @example cl.array(new Float32Array(6), { shape: [2, 3] })
 */
export const array = define(
  "array",
  ["value", ["shape", "dtype", "device"]],
  (given: unknown, options: ArrayOptions & { dtype?: DType } = {}): NDArray => {
    const dtype = options.dtype === undefined ? undefined : checkDType(options.dtype);
    const finish = (a: NDArray): NDArray => (dtype && dtype !== a.dtype ? astype(a, dtype) : a);
    if (given instanceof NDArray) {
      const { node } = given;
      const placement = options.device === undefined ? undefined : place(options.device);
      return finish(reshaped(given, resolveShape(readSizes(options.shape) ?? node.shape, node.size), placement));
    }
    const described = isDescribed(given) ? given : undefined;
    const data = described ? described.data : given;
    const stated = described?.dtype === undefined ? undefined : checkDType(described.dtype);
    const lengths = readSizes(options.shape) ?? described?.shape;
    const host = dataOf(data, stated ?? dtype, described && !stated ? undefined : lengths);
    if (stated && stated !== host.dtype) {
      throw new DTypeError(
        `array: ${stated} data comes in a ${DTYPES[stated].Host.name}, not in ${describeValue(data)}.`,
      );
    }
    const shape = resolveShape(lengths ?? host.shape, sizeOf(host.shape));
    return finish(upload({ ...host, shape }, place(options.device)));
  },
) as MakeArray;
export { array as gpuArray, array as oclArray };

/** The array on another device. Work on the result stays there, and never falls back. */
export const to = sameDType("to", ["value"], (a, device: DeviceSelector) =>
  reshaped(a, a.node.shape, place(device ?? "")),
);

/** A zeroed typed array for `length` elements, which moves to and from the device at the speed of the bus. */
export const pinned = define(
  "pinned",
  ["value", "value", ["device"]],
  <D extends DType>(dtype: D, length: number, options: { device?: DeviceSelector } = {}): TypedArray<D> => {
    const { Host } = DTYPES[checkDType(dtype)];
    const size = bytesOf(partOf(dtype)) * partCount(dtype) * checkWhole("length", length, 0);
    return new Host(place(options.device).device.backend.pinned?.(size) ?? new ArrayBuffer(size)) as TypedArray<D>;
  },
);
