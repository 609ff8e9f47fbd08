// Host data onto a device.

import { reshaped } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { fromNested, type Nested } from "../array/nested.js";
import type { Complex, Scalar } from "../array/scalar.js";
import { type AnyTyped, upload } from "../array/storage.js";
import { checkDType, checkWhole, resolveShape } from "../core/check.js";
import {
  DTYPES,
  type DType,
  type DTypeOfTyped,
  dtypeOfTypedArray,
  type HostArray,
  isArrayBuffer,
  isComplex,
  partCount,
  partOf,
  type TypedArray,
} from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import type { Shape } from "../core/shape.js";
import { type DeviceSelector, place } from "../device/registry.js";
import { astype } from "./choosing.js";

/** Options of `array`. */
export interface ArrayOptions {
  /** The shape to give the data. One length may be -1. */
  shape?: number | Shape;
  device?: DeviceSelector;
}

/** A typed array as it is, or as bool or interleaved complex data if `dtype` says so. */
function fromTyped(data: AnyTyped, dtype: DType | undefined): HostArray {
  const own = dtypeOfTypedArray(data) as DType;
  const interleaved = dtype !== undefined && isComplex(dtype) && partOf(dtype) === own;
  if (interleaved && data.length % 2 !== 0) {
    throw new DTypeError(
      `array: ${dtype} data has real and imaginary parts in turn, so its length can't be ${data.length}.`,
    );
  }
  const taken = interleaved || (dtype === "bool" && own === "uint8") ? dtype : own;
  return { data: data as TypedArray, shape: [data.length / partCount(taken)], dtype: taken };
}

function fromBytes(buffer: ArrayBuffer, dtype: DType | undefined): TypedArray {
  if (!dtype) throw new TypeError('array: raw bytes need a dtype, as in cl.array(buffer, { dtype: "float32" }).');
  if (buffer.byteLength % DTYPES[dtype].bytes !== 0)
    throw new DTypeError(`array: ${buffer.byteLength} bytes are not a whole number of elements of ${dtype}.`);
  return new DTYPES[dtype].Host(buffer);
}

/** Raw bytes as a typed array, and an iterable such as a set or a generator as a list. */
function listed(given: unknown, dtype: DType | undefined): unknown {
  if (typeof given !== "object" || given === null || Array.isArray(given) || ArrayBuffer.isView(given)) return given;
  if (isArrayBuffer(given)) return fromBytes(given, dtype);
  return Symbol.iterator in given ? Array.from(given as Iterable<unknown>) : given;
}

interface MakeArray {
  <D extends DType>(
    data: Nested<Scalar | AnyTyped> | Iterable<Nested<Scalar>> | ArrayBuffer | HostArray | NDArray,
    options: ArrayOptions & { dtype: D },
  ): NDArray<D>;
  <D extends DType>(data: { data: AnyTyped; shape: Shape; dtype: D } | NDArray<D>, options?: ArrayOptions): NDArray<D>;
  <T extends AnyTyped>(data: T | readonly T[], options?: ArrayOptions): NDArray<DTypeOfTyped<T>>;
  (data: Nested<number> | Iterable<Nested<number>>, options?: ArrayOptions): NDArray<"float64">;
  (data: Nested<bigint> | Iterable<Nested<bigint>>, options?: ArrayOptions): NDArray<"int64">;
  (data: Nested<boolean> | Iterable<Nested<boolean>>, options?: ArrayOptions): NDArray<"bool">;
  (data: Nested<Complex>, options?: ArrayOptions): NDArray<"complex128">;
  (data: Nested<Scalar | AnyTyped> | Iterable<Nested<Scalar>>, options?: ArrayOptions & { dtype?: DType }): NDArray;
}

/**
 * Copies data to a device: nested arrays, any other iterable, a typed array, or what `gather` gave. Numbers make float64,
 * bigints int64 and booleans bool, and a typed array keeps its type. An `ArrayBuffer` is read as the bytes of `dtype`.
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
      return finish(reshaped(given, resolveShape(options.shape ?? node.shape, node.size), placement));
    }
    const source = listed(given, dtype);
    const described =
      typeof source === "object" && source !== null && "data" in source ? (source as Partial<HostArray>) : undefined;
    const data = described ? described.data : source;
    const stated = described?.dtype === undefined ? undefined : checkDType(described.dtype);
    if (ArrayBuffer.isView(data) && !dtypeOfTypedArray(data))
      throw new TypeError(`array: can't take ${describeValue(data)}.`);
    const host = dtypeOfTypedArray(data)
      ? fromTyped(data as AnyTyped, stated ?? dtype)
      : fromNested(data, stated ?? dtype);
    if (stated && stated !== host.dtype) {
      throw new DTypeError(
        `array: ${stated} data comes in a ${DTYPES[stated].Host.name}, not in ${describeValue(data)}.`,
      );
    }
    const shape = resolveShape(
      options.shape ?? described?.shape ?? host.shape,
      host.data.length / partCount(host.dtype),
    );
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
    const { Host, bytes } = DTYPES[checkDType(dtype)];
    const size = bytes * checkWhole("length", length, 0);
    return new Host(place(options.device).device.backend.pinned?.(size) ?? new ArrayBuffer(size)) as TypedArray<D>;
  },
);
