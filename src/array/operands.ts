// Applies pointwise primitives to operands, which are arrays or numbers.

import {
  complexOf,
  type DType,
  integerRange,
  isComplex,
  isFloat,
  isHalf,
  isInexact,
  isInteger,
  promote,
} from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { place } from "../device/registry.js";
import { NO_NUMBERS, type Node } from "../graph/node.js";
import type { Primitive } from "../graph/primitive.js";
import type { BinaryName, UnaryName } from "../ir/ops/table.js";
import { elementwise, elementwiseParams, negativePower } from "../ops/elementwise.js";
import { isSimplePower, power, powerParams } from "../ops/power.js";
import { bind } from "./bind.js";
import { NDArray } from "./ndarray.js";
import { dtypeOfScalar, fitsInteger, numbersOf, type Scalar } from "./scalar.js";

/** An array or a single value. */
export type Operand = NDArray | Scalar;

export const typeOfOperand = (x: Operand): DType | "number" => (x instanceof NDArray ? x.dtype : "number");

/** The dtype in which two operands meet. A number takes the array's type, unless that is bool or the number is complex. */
export function commonDType(a: Operand, b: Operand): DType {
  if (!(a instanceof NDArray))
    return b instanceof NDArray ? commonDType(b, a) : promote(dtypeOfScalar(a), dtypeOfScalar(b));
  if (b instanceof NDArray) return promote(a.dtype, b.dtype);
  const own = dtypeOfScalar(b);
  if (a.dtype === "bool") return own;
  return isComplex(own) ? complexOf(isInexact(a.dtype) ? a.dtype : own) : a.dtype;
}

/** The arrays among the operands become the node's inputs, and the others its numbers, of `numberDType`. */
export function bindOperands<Params>(
  op: Primitive<Params>,
  params: Params,
  operands: readonly Operand[],
  numberDType: DType,
): NDArray {
  const inputs: Node[] = [];
  let numbers = NO_NUMBERS;
  for (let k = 0; k < operands.length; k++) {
    const operand = operands[k];
    if (operand instanceof NDArray) inputs.push(operand.node);
    else
      numbers =
        numbers === NO_NUMBERS ? numbersOf(operand, numberDType) : numbers.concat(numbersOf(operand, numberDType));
  }
  return bind(op, params, inputs, numbers, inputs.length > 0 ? inputs[0].placement : place());
}

export function applyUnary(
  name: UnaryName,
  a: Operand,
  common = a instanceof NDArray ? a.dtype : dtypeOfScalar(a),
): NDArray {
  const params = elementwiseParams(name, common, typeOfOperand(a));
  return a instanceof NDArray
    ? bind(elementwise, params, [a.node])
    : bindOperands(elementwise, params, [a], params.working);
}

function applyRow(name: BinaryName, a: Operand, b: Operand, common: DType): NDArray {
  const params = elementwiseParams(name, common, typeOfOperand(a), typeOfOperand(b));
  return bindOperands(elementwise, params, [a, b], params.working);
}

const MIRRORED = new Map<BinaryName, BinaryName>([
  ["eq", "eq"],
  ["ne", "ne"],
  ["lt", "gt"],
  ["le", "ge"],
  ["gt", "lt"],
  ["ge", "le"],
]);

/** Compares integers with any number exactly, by finding a comparison with a number of their own dtype. */
function compareWithNumber(name: BinaryName, a: NDArray, value: number | bigint): NDArray {
  const isExact = typeof value === "bigint" || name === "eq" || name === "ne";
  const rounded = isExact ? value : (name === "lt" || name === "ge" ? Math.ceil : Math.floor)(value);
  if (fitsInteger(rounded, a.dtype)) return applyRow(name, a, rounded, a.dtype);
  const holds = name === "ne" || (name !== "eq" && (name === "lt" || name === "le" ? value > 0 : value < 0));
  return applyRow(holds ? "ge" : "lt", a, integerRange(a.dtype)[0], a.dtype);
}

const raise = (a: NDArray, exponent: number, dtype: DType): NDArray =>
  bind(power, powerParams(a.dtype, dtype, exponent), [a.node]);

function applyBinary(name: BinaryName, a: Operand, b: Operand): NDArray {
  const common = commonDType(a, b);
  if (typeof b === "number" || typeof b === "bigint") {
    if (name === "pow") {
      if (b < 0 && isInteger(common)) throw negativePower(b, common);
      // NumPy does without `pow` for these too, or else multiplying is exact.
      if (a instanceof NDArray && b === 0.5 && isInexact(common)) return applyUnary("sqrt", a, common);
      if (a instanceof NDArray && isSimplePower(Number(b), common)) return raise(a, Number(b), common);
    } else if (a instanceof NDArray && !isInexact(a.dtype) && MIRRORED.has(name)) return compareWithNumber(name, a, b);
  } else if (b instanceof NDArray && !(a instanceof NDArray)) {
    if (MIRRORED.has(name)) return applyBinary(MIRRORED.get(name) as BinaryName, b, a);
    // With the 1 compiled in, a GPU takes the cheaper reciprocal.
    if (name === "div" && a === 1 && isFloat(b.dtype)) return raise(b, -1, common);
  }
  return applyRow(name, a, b, common);
}

/** The function for a row of the op table. It remembers the params for the usual operands, which need no other care. */
export function binaryFunction(name: BinaryName): (a: Operand, b: Operand) => NDArray {
  const ofArrays = memo((x: DType, y: DType) => elementwiseParams(name, promote(x, y), x, y));
  const withNumber = memo((x: DType) => elementwiseParams(name, x, x, "number"));
  return (a, b) => {
    if (!(a instanceof NDArray)) return applyBinary(name, a, b);
    const x = a.node;
    if (typeof b === "number" && isFloat(x.dtype) && !isHalf(x.dtype) && name !== "pow")
      return bind(elementwise, withNumber(x.dtype), [x], [b]);
    if (!(b instanceof NDArray)) return applyBinary(name, a, b);
    const y = b.node;
    return bind(elementwise, ofArrays(x.dtype, y.dtype), [x, y]);
  };
}
