// Sizes, shifts and bounds are needed on the host, so one that is given as a 0-d array is read.
import { named } from "../core/call.js";
import { isComplex } from "../core/dtype.js";
import { showShape } from "../core/shape.js";
import { NDArray } from "./ndarray.js";

/** A number, or a 0-d array, which is then read. That blocks. */
export type Size = number | NDArray;

/** One size or a list of them. */
export type Sizes = Size | readonly Size[];

type Read<T> = T extends NDArray ? number : T extends readonly unknown[] ? { readonly [K in keyof T]: Read<T[K]> } : T;

/** What `withSizesRead` makes of options whose only arrays are sizes. */
export type WithSizesRead<Options> = { [Name in keyof Options]: Read<Options[Name]> };

const mayHoldArray = (value: unknown): boolean => typeof value === "object";

/** With numbers in place of the 0-d arrays, also inside lists. All else is left for the caller to check. */
export function readSizes<T>(given: T): Read<T> {
  if (Array.isArray(given)) return (given.some(mayHoldArray) ? given.map(readSizes) : given) as Read<T>;
  if (!(given instanceof NDArray)) return given as Read<T>;
  if (given.ndim === 0 && !isComplex(given.dtype)) return Number(given.item()) as Read<T>;
  throw new TypeError(
    named(`expected a number or a real 0-d array, got ${given.dtype} of the shape ${showShape(given.shape)}. `) +
      "For a list of numbers, read it with toArray().",
  );
}

/** The options that are sizes, shifts or bounds, in whichever function has them. */
const SIZE_OPTIONS = new Set(
  "n k s shape length minlength offset step bins range decimals ddof correction nperseg noverlap nfft global local passes".split(
    " ",
  ),
);

const isSingle = (value: unknown): boolean => value instanceof NDArray && value.ndim === 0;

/** The same options, or if some of their sizes are 0-d arrays, a copy in which those are read. */
export function withSizesRead(options: object): object {
  let read = options as Record<string, unknown>;
  for (const name in options) {
    const value = read[name];
    if (
      mayHoldArray(value) &&
      SIZE_OPTIONS.has(name) &&
      (Array.isArray(value) ? value.some(isSingle) : isSingle(value))
    )
      read = { ...read, [name]: readSizes(value) };
  }
  return read;
}
