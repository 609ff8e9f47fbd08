// Checks the indices that users give, since the kernels trust them. That blocks.
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { IndexError, ShapeError } from "../core/errors.js";
import { checkVector } from "../numpy/arguments.js";
import { conformed } from "../numpy/conformed.js";
import { diff } from "../numpy/cumulative.js";
import { item } from "../numpy/download.js";
import { ge, lt, or } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { any, argmax } from "../numpy/reductions.js";
import type { Compressed, Sides } from "./compressed.js";

export function checkSides(shape: readonly number[]): Sides {
  if (!Array.isArray(shape) || shape.length !== 2)
    throw new ShapeError(named(`a sparse matrix has a shape of [rows, columns]; got ${JSON.stringify(shape)}.`));
  return [checkWhole("the number of rows", shape[0], 0), checkWhole("the number of columns", shape[1], 0)];
}

const firstIn = (mask: NDArray): number | undefined => (item(any(mask)) ? item(argmax(mask)) : undefined);

const elementOf = (a: NDArray, position: number): bigint =>
  item(conformed(get(a, position), "int64"), { bigint: true }) as bigint;

/** `what` is "rows" or "columns". */
export function checkWithin(name: string, indices: NDArray, length: number, what: string): void {
  const wide = conformed(indices, "int64");
  const position = firstIn(or(lt(wide, 0), ge(wide, length)));
  if (position === undefined) return;
  const found = `${name}[${position}] is ${elementOf(wide, position)}`;
  throw new IndexError(named(`${found}, which is out of range for ${length} ${what}.`));
}

export function checkCompressed({ data, indices, indptr, shape }: Compressed): void {
  checkVector("data", data);
  checkVector("indices", indices, data.size);
  checkVector("indptr", indptr, shape[0] + 1);
  const [first, last] = [0, -1].map((position) => elementOf(indptr, position));
  if (first !== 0n || last !== BigInt(data.size))
    throw new IndexError(
      named(`indptr must go from 0 to ${data.size}, the length of data; it goes from ${first} to ${last}.`),
    );
  checkWithin("indptr", indptr, data.size + 1, "places between entries");
  const row = firstIn(lt(diff(conformed(indptr, "int64")), 0));
  if (row !== undefined) throw new IndexError(named(`indptr must not fall, and does after indptr[${row}].`));
  checkWithin("indices", indices, shape[1], "columns");
}
