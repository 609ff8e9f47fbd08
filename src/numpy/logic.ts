// Truth values, choices among many, and whether arrays agree.
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import type { Common } from "../array/operand-types.js";
import { commonDType, type Operand } from "../array/operands.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { checkFinite } from "../core/check.js";
import { type DType, type Promote, quotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { sameShape } from "../core/shape.js";
import { arrayOf, arraysOf, checkList } from "./arguments.js";
import { where } from "./choosing.js";
import { item } from "./download.js";
import { resultType } from "./dtypes.js";
import { abs, add, and, eq, isFinite as finite, isNaN as isNan, le, mul, or, sub, xor } from "./elementwise.js";
import { all } from "./reductions.js";

const logical = (name: string, join: (x: NDArray, y: NDArray) => NDArray) =>
  define(name, ["operand", "operand"], (a: Operand, b: Operand): NDArray<"bool"> => {
    const [x, y] = arraysOf([a, b], "bool");
    return join(x, y) as NDArray<"bool">;
  });

/** Whether both are non-zero. */
export const logicalAnd = logical("logicalAnd", and);
/** Whether either is non-zero. */
export const logicalOr = logical("logicalOr", or);
/** Whether just one of the two is non-zero. */
export const logicalXor = logical("logicalXor", xor);
/** Whether an element is zero. */
export const logicalNot = define("logicalNot", ["operand"], (a: Operand): NDArray<"bool"> => eq(a, false));

type Chosen<C> = [Extract<C, NDArray>] extends [never]
  ? Common<C, C>
  : Extract<C, NDArray> extends NDArray<infer D>
    ? Promote<D, D>
    : DType;

/** For each element, the choice of the first condition that holds, or else `default`, which is 0 by default. */
export const select = define(
  "select",
  ["value", "value", ["default"]],
  <C extends Operand>(
    conditions: readonly NDArray[],
    choices: readonly C[],
    options: { default?: C | number } = {},
  ): NDArray<Chosen<C>> => {
    if (checkList(conditions).length !== checkList(choices).length)
      throw new ShapeError(named(`there are ${choices.length} choices for ${conditions.length} conditions.`));
    const operands = [...choices, options.default ?? false];
    const dtype = resultType(...operands);
    const last = arraysOf([conditions[0], operands[choices.length]], dtype)[1];
    return conditions.reduceRight((rest, test, k) => where(test, choices[k], rest), last) as NDArray<Chosen<C>>;
  },
);

/** How far apart two numbers may be: `atol + rtol * abs(b)`. */
export interface CloseOptions {
  /** 1e-5 by default. */
  rtol?: number;
  /** 1e-8 by default. */
  atol?: number;
  /** Whether NaN counts as equal to NaN. */
  equalNan?: boolean;
}

const CLOSE_OPTIONS = ["rtol", "atol", "equalNan"];

const same = (x: NDArray, y: NDArray, equalNan = false): NDArray =>
  equalNan ? or(eq(x, y), and(isNan(x), isNan(y))) : eq(x, y);

/** Whether each element of `a` is within a tolerance of that of `b`. An infinity is close only to itself. */
export const isclose = define(
  "isclose",
  ["operand", "operand", CLOSE_OPTIONS],
  (a: Operand, b: Operand, options: CloseOptions = {}): NDArray<"bool"> => {
    const { rtol = 1e-5, atol = 1e-8 } = options;
    const [x, y] = arraysOf([a, b], quotientOf(commonDType(a, b)));
    const allowed = add(abs(mul(y, checkFinite("rtol", rtol))), checkFinite("atol", atol));
    return or(and(le(abs(sub(x, y)), allowed), finite(y)), same(x, y, options.equalNan)) as NDArray<"bool">;
  },
);

/** Whether `isclose` holds everywhere. It blocks. */
export const allclose = define(
  "allclose",
  ["operand", "operand", CLOSE_OPTIONS],
  (a: Operand, b: Operand, options: CloseOptions = {}): boolean => item(all(isclose(a, b, options))),
);

/** Whether two arrays have the same shape and equal elements. It blocks. */
export const arrayEqual = define(
  "arrayEqual",
  ["array", "operand", ["equalNan"]],
  (a: NDArray, b: Values, options: Pick<CloseOptions, "equalNan"> = {}): boolean => {
    const other = arrayOf(b, a.node.placement);
    return sameShape(a.shape, other.shape) && item(all(same(a, other, options.equalNan)));
  },
);
