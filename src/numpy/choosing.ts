// Element-wise functions that convert, choose or limit.

import { bind, reshaped } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import type { Common, With } from "../array/operand-types.js";
import { bindOperands, commonDType, type Operand, typeOfOperand } from "../array/operands.js";
import { named } from "../core/call.js";
import { checkDType } from "../core/check.js";
import {
  bytesOf,
  type ComplexOf,
  complexOf,
  type DType,
  integerRange,
  isComplex,
  isInteger,
  partOf,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { place } from "../device/registry.js";
import { astype as astypeOp, astypeParams } from "../ops/astype.js";
import { bitcast } from "../ops/bitcast.js";
import { complex as complexOp, complexParams } from "../ops/complex.js";
import { where as whereOp, whereParams } from "../ops/where.js";
import { maximum, minimum } from "./elementwise.js";

/** Converts to another dtype. A float becomes an integer by truncating and saturating, and NaN becomes 0. */
export const astype = define(
  "astype",
  ["array", "value"],
  <E extends DType>(a: NDArray, dtype: E): NDArray<E> =>
    checkDType(dtype) === a.dtype
      ? (reshaped(a, a.node.shape) as NDArray<E>)
      : bind(astypeOp, astypeParams(a.dtype, dtype), [a.node]),
);

/**
 * The same bytes as elements of another dtype, low byte first. If the two differ in size, the last axis grows or shrinks.
 * As bool, any byte but 0 is true.
 *
 * @example cl.array([1], { dtype: "float32" }).view("uint32") // 0x3f800000
 */
export const view: <E extends DType>(a: NDArray, dtype: E) => NDArray<E> = define(
  "view",
  ["array", "value"],
  <E extends DType>(a: NDArray, dtype: E): NDArray<E> => {
    if (checkDType(dtype) === a.dtype) return astype(a, dtype);
    if (a.dtype === "bool") return view(astype(a, "uint8"), dtype);
    if (dtype === "bool") return astype(view(a, "uint8"), dtype);
    const [own, wanted, length] = [bytesOf(a.dtype), bytesOf(dtype), a.shape.at(-1)];
    if (length === undefined && own !== wanted)
      throw new ShapeError(
        named(`${a.dtype} and ${dtype} differ in size, so a 0-d array needs an axis. Use flatten first.`),
      );
    if (length !== undefined && (length * own) % wanted !== 0)
      throw new ShapeError(named(`the last axis has ${length * own} bytes, which are not a whole number of ${dtype}.`));
    return bind(bitcast, dtype, [a.node]);
  },
);

/** `a` where the condition is true or non-zero, and `b` elsewhere. `dtype` converts both, as two plain numbers may need. */
export const where = define(
  "where",
  ["operand", "operand", "operand", ["dtype"]],
  <A extends Operand, B extends Operand, D extends DType = Common<A, B>>(
    condition: NDArray | boolean,
    a: A,
    b: B,
    options?: { dtype?: D },
  ): NDArray<NoInfer<D>> => {
    const test = typeof condition === "boolean" ? filled([], condition, "bool", place()) : condition;
    const dtype = options?.dtype === undefined ? commonDType(a, b) : checkDType(options.dtype);
    const params = whereParams(dtype, nodeOf(test).dtype, typeOfOperand(a), typeOfOperand(b));
    return bindOperands(whereOp, params, [test, a, b], dtype) as NDArray<D>;
  },
);

const isNumber = (limit: unknown): limit is number | bigint => typeof limit === "number" || typeof limit === "bigint";

type Limited<D extends DType, B> = B extends null | undefined ? D : With<D, B>;

/** Limits each element to the range from `low` to `high`. Either may be null, or left out. */
export const clip = define(
  "clip",
  ["array", "operand", "operand"],
  <D extends DType, Low extends Operand | null = null, High extends Operand | null = null>(
    a: NDArray<D>,
    low: Low = null as Low,
    high: High = null as High,
  ): NDArray<Limited<Limited<D, Low>, High>> => {
    // As in NumPy, a limit beyond all that an integer dtype holds is no limit.
    const [least, greatest] = isInteger(a.dtype) ? integerRange(a.dtype) : [-Infinity, Infinity];
    const raised: NDArray =
      low === null || (isNumber(low) && low < least) ? reshaped(a, a.node.shape) : maximum<NDArray, Operand>(a, low);
    const clipped: NDArray =
      high === null || (isNumber(high) && high > greatest) ? raised : minimum<NDArray, Operand>(raised, high);
    return clipped as NDArray<Limited<Limited<D, Low>, High>>;
  },
);

/** A complex array from its real and imaginary parts. */
export const complex = define(
  "complex",
  ["operand", "operand"],
  <A extends Operand, B extends Operand>(re: A, im: B): NDArray<ComplexOf<Common<A, B>>> => {
    const common = commonDType(re, im);
    if (isComplex(common)) throw new DTypeError(named(`the parts must be real, not ${common}.`));
    const params = complexParams(complexOf(common), typeOfOperand(re), typeOfOperand(im));
    return bindOperands(complexOp, params, [re, im], partOf(params.dtype)) as NDArray<ComplexOf<Common<A, B>>>;
  },
);
