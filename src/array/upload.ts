// Host data onto a device.
import {
  asBytes,
  checkDType,
  DTYPES,
  type DType,
  dtypeOfTypedArray,
  type HostArray,
  isComplex,
  needsFloat64,
  partCount,
  partOf,
  type TypedArray,
} from "../core/dtype.js";
import type { DTypeOfTyped } from "../core/dtype-types.js";
import { DTypeError } from "../core/errors.js";
import { checkOptions, checkWhole } from "../core/options.js";
import { resolveShape, type Shape } from "../core/shape.js";
import { withFallback, withFloat64 } from "../device/fallback.js";
import { type DeviceSelector, type Placement, place } from "../device/registry.js";
import { Storage } from "../device/storage.js";
import { addMethods, describeValue, type Method, NDArray, nodeOf } from "./ndarray.js";
import { fromNested, type Nested } from "./nested.js";
import { astype } from "./operators.js";
import { fromStorage, recordReshape } from "./record.js";
import type { Complex, Scalar } from "./scalar.js";

/** Options of `array`. */
export interface ArrayOptions {
  /** The shape to give the data. One length may be -1. */
  shape?: number | Shape;
  device?: DeviceSelector;
}

type AnyTyped = TypedArray | Uint8ClampedArray;

/** Copies host data, whose length fits its shape, to a device. */
export function upload<D extends DType>(
  { data, shape, dtype }: { data: AnyTyped; shape: Shape; dtype: D },
  wanted: Placement,
): NDArray<D> {
  const bytes =
    dtype === "bool" && data.some((byte) => byte > 1) ? asBytes(data).map((byte) => Math.min(byte, 1)) : data;
  return withFallback(needsFloat64(dtype) ? withFloat64(wanted) : wanted, (placement) =>
    fromStorage(Storage.from(placement.device, bytes), shape, dtype, placement),
  );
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

/**
 * Copies data to a device: nested arrays, a typed array, or what `gather` gave. Numbers make float64, bigints int64 and
 * booleans bool, and a typed array keeps its type.
 *
 * @example cl.array(new Float32Array(6), { shape: [2, 3] })
 */
export function array<D extends DType>(
  data: Nested<Scalar | AnyTyped> | HostArray | NDArray,
  options: ArrayOptions & { dtype: D },
): NDArray<D>;
export function array<D extends DType>(
  data: { data: AnyTyped; shape: Shape; dtype: D } | NDArray<D>,
  options?: ArrayOptions,
): NDArray<D>;
export function array<T extends AnyTyped>(data: T | readonly T[], options?: ArrayOptions): NDArray<DTypeOfTyped<T>>;
export function array(data: Nested<number>, options?: ArrayOptions): NDArray<"float64">;
export function array(data: Nested<bigint>, options?: ArrayOptions): NDArray<"int64">;
export function array(data: Nested<boolean>, options?: ArrayOptions): NDArray<"bool">;
export function array(data: Nested<Complex>, options?: ArrayOptions): NDArray<"complex128">;
export function array(data: Nested<Scalar | AnyTyped>, options?: ArrayOptions & { dtype?: DType }): NDArray;
export function array(given: unknown, options: ArrayOptions & { dtype?: DType } = {}): NDArray {
  checkOptions("array", options, ["shape", "dtype", "device"]);
  const dtype = options.dtype === undefined ? undefined : checkDType("array", options.dtype);
  const finish = (a: NDArray): NDArray => (dtype && dtype !== a.dtype ? astype(a, dtype) : a);
  if (given instanceof NDArray) {
    const { node } = given;
    const placement = options.device === undefined ? undefined : place(options.device);
    return finish(recordReshape(node, resolveShape("array", options.shape ?? node.shape, node.size), placement));
  }
  const described =
    typeof given === "object" && given !== null && "data" in given ? (given as Partial<HostArray>) : undefined;
  const data = described ? described.data : given;
  const stated = described?.dtype === undefined ? undefined : checkDType("array", described.dtype);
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
    "array",
    options.shape ?? described?.shape ?? host.shape,
    host.data.length / partCount(host.dtype),
  );
  return finish(upload({ ...host, shape }, place(options.device)));
}

/** The array on another device. Work on the result stays there, and never falls back. */
export function to<D extends DType>(a: NDArray<D>, device: DeviceSelector): NDArray<D> {
  const node = nodeOf("to", a);
  return recordReshape(node, node.shape, place(device ?? ""));
}

/** A zeroed typed array for `length` elements, which moves to and from the device at the speed of the bus. */
export function pinned<D extends DType>(
  dtype: D,
  length: number,
  options: { device?: DeviceSelector } = {},
): TypedArray<D> {
  checkOptions("pinned", options, ["device"]);
  const { Host, bytes } = DTYPES[checkDType("pinned", dtype)];
  const size = bytes * checkWhole("pinned", "length", length, 0);
  return new Host(place(options.device).device.backend.pinned?.(size) ?? new ArrayBuffer(size)) as TypedArray<D>;
}

declare module "./ndarray.js" {
  interface NDArray<D> {
    to: Method<typeof to<D>>;
  }
}
addMethods({ to });
