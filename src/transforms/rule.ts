// What the transforms need to know of an operation, and what its rules share.
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import type { Applicable, PlacedType } from "../array/transforming.js";
import { isComplex, isInexact } from "../core/dtype.js";
import { ClarrayError } from "../core/errors.js";
import { range, sameShape } from "../core/shape.js";
import type { Numbers } from "../graph/node.js";
import type { Primitive } from "../graph/primitive.js";
import { conformed } from "../numpy/conformed.js";
import { add, real } from "../numpy/elementwise.js";
import { sum } from "../numpy/reductions.js";
import { broadcastTo, reshape, transpose } from "../numpy/shapes.js";
import { apply } from "./program.js";

/** A tangent or a cotangent. Zero is left out, which saves work, and keeps `0 * Infinity` from arising. */
export type Maybe = NDArray | undefined;

/** An error stands for a derivative that there is none of. It is thrown only if a result turns out to need it. */
export type Tangent = Maybe | Error;

/** One application of an operation. */
export class Use<Params = unknown> {
  readonly operation: Applicable<Params>;
  readonly params: Params;
  readonly numbers: Numbers;
  /** In `transpose`, the linear ones are missing. In `batch`, the mapped ones have one more axis, in front. */
  readonly inputs: readonly NDArray[];
  /** Those of the inputs, as the operation was first applied. */
  readonly types: readonly PlacedType[];

  constructor(operation: Applicable<Params>, inputs: readonly NDArray[], types: readonly PlacedType[]) {
    this.operation = operation;
    this.params = operation.params;
    this.numbers = operation.numbers;
    this.inputs = inputs;
    this.types = types;
  }

  /** The first result of the same operation on other inputs. */
  again(...inputs: readonly NDArray[]): NDArray {
    return apply(this.operation, inputs)[0];
  }
}

export interface Rules<Params = unknown> {
  /** The tangents of the results. They must be linear in those of the inputs, and are broadcast and converted as needed. */
  jvp?(use: Use<Params>, tangents: readonly Maybe[], ...results: NDArray[]): Tangent | readonly Tangent[];
  /** In place of `jvp`, for an operation that gives its results along with their tangents. */
  differentiate?(use: Use<Params>, tangents: readonly Maybe[], inReverse: boolean): Dual;
  /** For one that `jvp` rules apply to tangents: the cotangents of its inputs, which are summed and converted as needed. */
  transpose?(use: Use<Params>, ...cotangents: NDArray[]): Maybe | readonly Maybe[];
  /** The same for one input, added to its cotangent so far. It may decline. */
  transposeOnto?(use: Use<Params>, cotangent: NDArray, total: NDArray): Maybe;
  /** The results for `size` rows, which are along their first axis. Without it, or if it declines, a loop takes the rows. */
  batch?(use: Use<Params>, mapped: readonly boolean[], size: number): Maybe | readonly NDArray[];
}

export interface Dual {
  readonly values: readonly NDArray[];
  readonly tangents: readonly Tangent[];
}

export type Entry = readonly [Applicable["key"], Rules<never>];

/** A row of the table of rules, for a primitive or for a function that is `asOne`. */
export const rules = <Params>(key: Primitive<Params> | string, own: NoInfer<Rules<Params>>): Entry => [
  key,
  own as Rules<never>,
];

export const noDerivative = (what: string, advice: string): Error =>
  new ClarrayError(`${what} has no derivative. ${advice}`);

export const listOf = <T>(given: T | readonly T[]): readonly T[] => (Array.isArray(given) ? given : [given as T]);

export const zerosOf = ({ shape, dtype, placement }: PlacedType): NDArray => filled(shape, 0, dtype, placement);

export const plus = (a: Maybe, b: Maybe): Maybe => (a && b ? add(a, b) : (a ?? b));

export const spread = (a: NDArray, shape: readonly number[]): NDArray =>
  sameShape(a.node.shape, shape) ? a : broadcastTo(a, shape);

export const converted = (a: NDArray, { dtype }: Pick<PlacedType, "dtype">): NDArray =>
  conformed(isComplex(a.dtype) && !isComplex(dtype) ? real(a) : a, dtype);

/** Undoes broadcasting and promotion, for a cotangent. */
export function summedTo(a: NDArray, type: Pick<PlacedType, "shape" | "dtype">): NDArray {
  const [from, to] = [a.node.shape, type.shape];
  if (sameShape(from, to)) return converted(a, type);
  const axis = range(from.length).filter((k) => from[k] !== (to[k - from.length + to.length] ?? 1));
  return reshape(converted(axis.length > 0 ? sum(a, { axis }) : a, type), to);
}

export const moveAxis = (a: NDArray, from: number, to: number): NDArray =>
  from === to ? a : transpose(a, range(a.ndim).toSpliced(from, 1).toSpliced(to, 0, from));

/** For an operation that is linear in all its float inputs together. */
export const linear = (use: Use, tangents: readonly Maybe[]): NDArray =>
  use.again(...use.inputs.map((input, k) => tangents[k] ?? (isInexact(input.dtype) ? zerosOf(use.types[k]) : input)));

/** For one that is linear in each of two inputs. */
export const bilinear = (use: Use, [ta, tb]: readonly Maybe[]): Maybe =>
  plus(ta && use.again(ta, use.inputs[1]), tb && use.again(use.inputs[0], tb));

/** A mapped array, with axes of length 1 after its first, so that its rows broadcast as arrays of `rank` axes. */
export const aligned = (a: NDArray, rank: number): NDArray =>
  a.ndim > rank ? a : reshape(a, a.shape.toSpliced(1, 0, ...Array(rank + 1 - a.ndim).fill(1)));

/** For an operation whose inputs broadcast against each other. */
export function broadcasting(use: Use, mapped: readonly boolean[]): NDArray[] {
  const rank = Math.max(...use.types.map(({ shape }) => shape.length));
  return apply(
    use.operation,
    use.inputs.map((input, k) => (mapped[k] ? aligned(input, rank) : input)),
  );
}

/** All the inputs with an axis of rows. */
export const allMapped = ({ inputs }: Use, mapped: readonly boolean[], size: number): NDArray[] =>
  inputs.map((input, k) => (mapped[k] ? input : broadcastTo(input, [size, ...input.shape])));
