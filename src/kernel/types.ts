// The types that users meet when they write and run kernels.

import type { NDArray } from "../array/ndarray.js";
import type { Size } from "../array/sizes.js";
import type { DTypeOfTyped, HalfDType, TypedArray } from "../core/dtype.js";

/** Any typed array. */
export type HostElements = TypedArray | Uint8ClampedArray;

/** What a kernel function's parameters may be. An object is a record of numbers. */
export type KernelValue = number | boolean | bigint | HostElements | object;

type AlsoHeldAs<T> = T extends Float32Array
  ? "complex64" | HalfDType
  : T extends Float64Array
    ? "complex128"
    : T extends Uint8Array
      ? "bool"
      : never;

/** What `run` takes for a parameter of type `T`. A typed array's parameter takes an `NDArray` of its dtype too. */
export type ArgumentFor<T> = T extends Uint8ClampedArray
  ? T
  : T extends HostElements
    ? T | NDArray<DTypeOfTyped<T> | AlsoHeldAs<T>>
    : T;

/** The arguments of `run` for a function's parameters. */
export type ArgumentsFor<P extends readonly unknown[]> = { [K in keyof P]: ArgumentFor<P[K]> };

/** One to three sizes, x first. */
export type Sizes = Size | readonly Size[];

/** The items of a run, and how they are grouped and repeated. */
export interface RangeOptions {
  /** How many items there are. */
  readonly global: Sizes;
  /** The size of a group. The last group along each axis is smaller if this doesn't divide `global`. */
  readonly local?: Sizes;
  /** The id of the first item. */
  readonly offset?: Sizes;
  /** How many times the whole range runs, each after the one before. */
  readonly passes?: Size;
  /** Stops the run between passes. */
  readonly signal?: AbortSignal;
}

/** `n`, `[width, height, depth?]`, or those with options. */
export type KernelRange = Sizes | RangeOptions;

/** An item's own random numbers. */
export interface RandomStream {
  /** From 0 up to, but not including, 1. */
  uniform(): number;
  /** With mean 0 and standard deviation 1. */
  normal(): number;
}

type Element<A extends HostElements> = A[number];
type Repeated<T, N extends number, Sofar extends T[] = []> = Sofar["length"] extends N
  ? Sofar
  : Repeated<T, N, [...Sofar, T]>;

/** `N` elements, as a tuple. */
export type Vector<T, N extends number> = Repeated<T, N>;

type VectorSize = 2 | 3 | 4 | 8 | 16;
type Whole32Or64 = Int32Array | Uint32Array | BigInt64Array | BigUint64Array;
type Atomic<Arrays extends HostElements> = <A extends Arrays>(array: A, index: number, value: Element<A>) => Element<A>;

/** `vloadN` reads the elements `start + offset * N + k`, and `vstoreN` writes them. */
type Vectors = {
  readonly [N in VectorSize as `vload${N}`]: <A extends HostElements>(
    offset: number,
    array: A,
    start?: number,
  ) => Vector<Element<A>, N>;
} & {
  readonly [N in VectorSize as `vstore${N}`]: <A extends HostElements>(
    vector: readonly Element<A>[],
    offset: number,
    array: A,
    start?: number,
  ) => void;
};

/** Each gives the element's old value. */
type Atomics = {
  readonly [Name in "Add" | "Sub" | "Exchange" as `atomic${Name}`]: Atomic<Whole32Or64 | Float32Array | Float64Array>;
} & { readonly [Name in "Min" | "Max" | "And" | "Or" | "Xor" as `atomic${Name}`]: Atomic<Whole32Or64> };

/** A kernel function's first parameter: one item of the range. A dimension is 0, 1 or 2, and 0 by default. */
export interface WorkItem extends Vectors, Atomics {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  /** Counts from 0. */
  readonly pass: number;
  globalId(dimension?: number): number;
  localId(dimension?: number): number;
  groupId(dimension?: number): number;
  globalSize(dimension?: number): number;
  localSize(dimension?: number): number;
  numGroups(dimension?: number): number;
  /** An array that the item's group shares. It starts as zeros. */
  local<A extends HostElements>(type: new (length: number) => A, length: number): A;
  /** Waits for the whole group. Every item of it must reach the same barriers. */
  barrier(): void;
  /** A stream that depends only on the seed, the item's ids and the pass. */
  random(seed: number | bigint): RandomStream;
  /** Stores `value` if the element is `expected`, and gives its old value. */
  atomicCompareExchange<A extends Whole32Or64>(
    array: A,
    index: number,
    expected: Element<A>,
    value: Element<A>,
  ): Element<A>;
}
