// `cl.testing`: assertions for any test runner.

import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { isScalar, type Scalar } from "../array/scalar.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { isHalf, isInexact, partOf } from "../core/dtype.js";
import { sameShape, showShape, stridesOf } from "../core/shape.js";
import { arrayOf } from "./arguments.js";
import { item } from "./download.js";
import { finfo } from "./dtypes.js";
import { ne, not } from "./elementwise.js";
import { take } from "./indexing.js";
import { isclose } from "./logic.js";
import { findFirst, sum } from "./reductions.js";
import { broadcastTo } from "./shapes.js";

/** How far an element may be from the wanted one: `atol + rtol * abs(want)`. */
export interface Tolerances {
  /** By default twice `eps` if either is of half precision, 1e-5 for single precision, 1e-7 for other floats, and 0 for integers. */
  rtol?: number;
  /** 0 by default. */
  atol?: number;
}

const failure = (message: string): Error => Object.assign(new Error(named(message)), { name: "AssertionError" });

const show = (value: Scalar): string =>
  typeof value === "object" ? `${value.re}${value.im < 0 ? "" : "+"}${value.im}i` : String(value);

/**
 * Throws an `AssertionError` that names the first place where `got` is not close to `want`. The shapes must be equal,
 * unless `want` is a plain number. NaN equals NaN. It blocks.
 */
export const assertClose = define(
  "assertClose",
  ["array", "operand", ["rtol", "atol"]],
  (got: NDArray, want: Values, options: Tolerances = {}): void => {
    const { shape, placement } = got.node;
    const wanted = isScalar(want) ? broadcastTo(arrayOf(want, placement), shape) : arrayOf(want, placement);
    if (!sameShape(shape, wanted.shape))
      throw failure(`got the shape ${showShape(shape)}, and wanted ${showShape(wanted.shape)}.`);
    const isSingle = [got, wanted].some(({ dtype }) => partOf(dtype) === "float32");
    const halves = [got, wanted].flatMap(({ dtype }) => (isHalf(dtype) ? 2 * finfo(dtype).eps : []));
    const { rtol = isInexact(got.dtype) ? Math.max(isSingle ? 1e-5 : 1e-7, ...halves) : 0, atol = 0 } = options;
    const isExact = rtol === 0 && atol === 0 && !isInexact(got.dtype);
    const differs = isExact ? ne(got, wanted) : not(isclose(got, wanted, { rtol, atol, equalNan: true }));
    const first = item(findFirst(differs));
    if (first < 0) return;
    const place = stridesOf(shape).map((stride, axis) => Math.floor(first / stride) % shape[axis]);
    const [ours, theirs] = [got, wanted].map((a) => show(item(take(a, first), { bigint: true })));
    throw failure(
      `at ${showShape(place)}, got ${ours} and wanted ${theirs}. ` +
        `${item(sum(differs))} of ${got.size} elements differ by more than rtol ${rtol} and atol ${atol}.`,
    );
  },
);
