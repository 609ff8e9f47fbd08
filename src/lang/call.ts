// The values of one launch, as the translator and the translated kernel read them.
import { type DType, dtypeOfTypedArray, partCount } from "../core/dtype.js";
import type { Triple } from "../ir/kernel.js";
import { type AnyFunction, textOf } from "./source.js";

/** The items of a run. */
export interface Grid {
  readonly global: Triple;
  readonly offset: Triple;
  readonly passes: number;
  /** A run may take several launches for each pass. This is the part of it that one has. */
  readonly box: Box;
}

export interface Box {
  /** Counted from the run's offset, and a multiple of the group size. */
  readonly origin: Triple;
  readonly size: Triple;
}

export interface Call {
  readonly fn: AnyFunction;
  readonly args: readonly unknown[];
  readonly uses: AnyFunction | undefined;
  /** What `uses` gave. */
  readonly captured: readonly unknown[];
  readonly grid: Grid;
}

export type Read<T = unknown> = (call: Call) => T;

/** The source of the parameter that counts passes. Whoever launches the later ones puts their numbers in its place. */
export const FIRST_PASS: Read<number> = () => 0;

/** What the translator needs of an `NDArray`. */
export interface DeviceArray {
  readonly dtype: DType;
  readonly size: number;
}

export type ArrayTest = (value: unknown) => value is DeviceArray;

export const lengthOf = (array: DeviceArray | ArrayLike<unknown>): number =>
  "length" in array ? array.length : array.size * partCount(array.dtype);

/** -0 from the host is a float, since an integer parameter can't hold it. */
export const isWhole = (value: unknown): value is number => Number.isSafeInteger(value) && !Object.is(value, -0);

const isInt32 = (value: unknown): boolean => Object.is(value, Number(value) | 0);

/** Values with the same tag translate to the same code. An array's tag is its dtype, or `clamped`. */
export function tagOf(value: unknown, isDeviceArray: ArrayTest): unknown {
  switch (typeof value) {
    case "number":
      if (isWhole(value)) return "integer";
      return Number.isInteger(value) && value !== 0 ? "unsafe integer" : "float";
    case "bigint":
      return value >= -(2n ** 63n) && value < 2n ** 64n ? "bigint" : "huge";
    case "function":
      return textOf(value as AnyFunction);
    case "object":
      if (isDeviceArray(value)) return value.dtype;
      if (value instanceof Uint8ClampedArray) return "clamped";
      if (Array.isArray(value) && value.every((item) => typeof item === "number")) {
        return value.every(isInt32) ? "integer list" : "float list";
      }
      return dtypeOfTypedArray(value) ?? (value === null ? "null" : "object");
    default:
      return typeof value;
  }
}
