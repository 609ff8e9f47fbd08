// Applies a row of the op table to arrays and numbers.
import {
  complexOf,
  type DType,
  inexactOf,
  integerRange,
  isComplex,
  isFloat,
  isInexact,
  isInteger,
  isSigned,
  partCount,
  partOf,
  promote,
} from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { broadcastShapes, type Shape } from "../core/shape.js";
import { place } from "../device/registry.js";
import type { Node } from "../graph/node.js";
import { type MapOperands, type MapRule, type Rule, ruleFor } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import { div, type Element, mul, select } from "../ir/ops/complex.js";
import { BINARY_OPS, type BinaryName, type Op, UNARY_OPS, type UnaryName } from "../ir/ops/table.js";
import { comparable, convert, resultDType, workingDType } from "../ir/ops/typing.js";
import { NDArray, nodeOf } from "./ndarray.js";
import { record } from "./record.js";
import { dtypeOfScalar, fitsInteger, numbersOf, type Scalar } from "./scalar.js";

/** An array or a single value. */
export type Operand = NDArray | Scalar;

/** Whole exponents up to this are multiplied out. */
const MAX_MULTIPLIED_POWER = 16;
/** Those of distances and their inverses, which a square root gives within half of `pow`'s error bound. */
const HALF_POWERS = [-1.5, -0.5, 1.5];

/** An op made ready for one combination of operands. */
interface Prepared {
  readonly rule: Rule;
  readonly working: DType;
  readonly result: DType;
}

/** Which operands are arrays, of what dtypes. A number is undefined. */
type Signature = readonly (DType | undefined)[];

/** A rule over operands that are arrays, or numbers of `numberDType`, given to `emit` in their own order. */
function operandRule(
  name: string,
  cost: number,
  signature: Signature,
  numberDType: DType,
  emit: (elements: Element[], operands: MapOperands) => Element,
): MapRule {
  const parts = partCount(numberDType);
  const scalarTypes = signature.flatMap((dtype): ScalarType[] => (dtype ? [] : Array(parts).fill(partOf(numberDType))));
  const inOrder = ({ args, scalars }: MapOperands): Element[] => {
    const [arrays, numbers] = [[...args], [...scalars]];
    return signature.map((dtype) => (dtype ? (arrays.shift() as Element) : numbers.splice(0, parts)));
  };
  return { kind: "map", name, cost, scalarTypes, emit: (operands) => emit(inOrder(operands), operands) };
}

function prepare(name: string, op: Op, signature: Signature, common: DType): Prepared {
  // Each operand of a float function takes its own float type, so int8 and uint16 meet in float32.
  const floats =
    op.typing === "float" && signature.every((dtype) => dtype) ? (signature as DType[]).map(inexactOf) : [];
  const working = workingDType(op.typing, floats.length > 1 ? promote(floats[0], floats[1]) : common);
  if (!working || (isComplex(working) && !op.complex)) {
    const advice = common === "bool" ? "Use not or xor, or convert" : "Convert";
    throw new DTypeError(`${name} is not defined for ${common}. ${advice} the array with astype first.`);
  }
  const signedPower = name === "pow" && isSigned(working) && signature[1] !== undefined;
  const emit = (elements: Element[], { b, fail }: MapOperands): Element => {
    const [x, y] = op.typing === "test" ? comparable(elements, working) : elements.map((z) => convert(z, working));
    if (signedPower) fail(y[0].lt(0), y[0]);
    return op.complex && isComplex(working) ? op.complex(x, y, b) : [op.real(x[0], y?.[0], b)];
  };
  const rule = ruleFor(`${name} ${signature} ${working}`, () => ({
    ...operandRule(name, op.cost * (isComplex(working) ? 4 : 1), signature, working, emit),
    explainFault: signedPower ? (_, exponent) => negativePower(exponent, working) : undefined,
  }));
  return { rule, working, result: resultDType(op.typing, working) };
}

const negativePower = (exponent: number | bigint, dtype: DType): Error =>
  new DTypeError(
    `pow: ${dtype} can't be raised to the power ${exponent}. Convert the array with astype("float64") first.`,
  );

/** The dtype in which operands meet. A number takes the arrays' type, unless they are all bool or it is complex. */
function commonDType(operation: string, operands: readonly Operand[]): DType {
  const ofArrays = operands.reduce<DType>(
    (common, x) => (x instanceof NDArray ? promote(common, x.dtype) : common),
    "bool",
  );
  return operands.reduce<DType>((common, x) => {
    if (x instanceof NDArray) return common;
    const own = dtypeOfScalar(operation, x);
    if (ofArrays === "bool") return promote(common, own);
    return isComplex(own) ? complexOf(isInexact(common) ? common : own) : common;
  }, ofArrays);
}

const signatureOf = (operands: readonly Operand[]): Signature =>
  operands.map((x) => (x instanceof NDArray ? x.dtype : undefined));

function apply(name: string, { rule, working, result }: Prepared, operands: readonly Operand[]): NDArray {
  const inputs: Node[] = [];
  const numbers: (number | bigint)[] = [];
  let shape: Shape = [];
  for (const operand of operands) {
    if (operand instanceof NDArray) {
      inputs.push(operand.node);
      shape = broadcastShapes(name, shape, operand.node.shape);
    } else numbers.push(...numbersOf(name, operand, working));
  }
  return record(rule, inputs, shape, result, numbers, inputs[0]?.placement ?? place());
}

export function unaryFunction(name: UnaryName): (a: Operand) => NDArray {
  const op: Op = UNARY_OPS[name];
  const known = new Map<DType, Prepared>();
  return (a) => {
    if (!(a instanceof NDArray)) return apply(name, prepare(name, op, [undefined], dtypeOfScalar(name, a)), [a]);
    const { node } = a;
    let prepared = known.get(node.dtype);
    if (!prepared) {
      prepared = prepare(name, op, [node.dtype], node.dtype);
      known.set(node.dtype, prepared);
    }
    return record(prepared.rule, [node], node.shape, prepared.result);
  };
}

const MIRRORED: Partial<Record<BinaryName, BinaryName>> = {
  eq: "eq",
  ne: "ne",
  lt: "gt",
  le: "ge",
  gt: "lt",
  ge: "le",
};

/** Compares integers with any number exactly, by finding a comparison with a number of their own dtype. */
function compareWithNumber(name: BinaryName, a: NDArray, value: number | bigint): NDArray {
  const [least] = integerRange(a.dtype);
  const compare = (op: BinaryName, bound: number | bigint): NDArray =>
    apply(op, prepare(op, BINARY_OPS[op], [a.dtype, undefined], a.dtype), [a, bound]);
  const rounded =
    typeof value === "bigint" || name === "eq" || name === "ne"
      ? value
      : (name === "lt" || name === "ge" ? Math.ceil : Math.floor)(value);
  if (fitsInteger(rounded, a.dtype)) return compare(name, rounded);
  const holds = name === "ne" || (name !== "eq" && (name === "lt" || name === "le" ? value > 0 : value < 0));
  return compare(holds ? "ge" : "lt", least);
}

/** `a ** exponent` without `pow`, where NumPy does so too or where multiplying is exact. */
function simplePower(a: NDArray, exponent: number, dtype: DType): NDArray | undefined {
  if (exponent === 0.5 && isInexact(dtype)) return apply("pow", prepare("sqrt", UNARY_OPS.sqrt, [a.dtype], dtype), [a]);
  if (isFloat(dtype) && HALF_POWERS.includes(exponent))
    return record(halfPowerRule(exponent, dtype), [a.node], a.node.shape, dtype);
  if (!Number.isInteger(exponent) || exponent < -2 || exponent > MAX_MULTIPLIED_POWER) return undefined;
  return record(powerRule(exponent, dtype), [a.node], a.node.shape, dtype);
}

const halfPowerRule = (exponent: number, dtype: DType): Rule =>
  ruleFor(`power ${exponent} ${dtype}`, () => ({
    kind: "map",
    name: "pow",
    cost: exponent < 0 ? 20 : 12,
    emit({ args }) {
      const [given] = convert(args[0], dtype);
      // As for `pow`, -0 and -Infinity count as positive. Inverting first keeps results that are subnormal.
      const root = given.eq(-Infinity).select(Infinity, given).sqrt().abs();
      if (exponent > 0) return [root.mul(given.abs())];
      const inverse = root.like(1).div(root);
      return [exponent < -1 ? inverse.mul(inverse).mul(inverse) : inverse];
    },
  }));

function powerRule(exponent: number, dtype: DType): Rule {
  const raise = (x: Element, power: number): Element => {
    if (power <= 0) {
      const one = convert([x[0].like(1)], dtype);
      return power === 0 ? one : raise(div(one, x), -power);
    }
    if (power === 1) return x;
    const square = raise(mul(x, x), power >> 1);
    return power % 2 === 1 ? mul(square, x) : square;
  };
  const cost = exponent < 0 ? 9 : Math.ceil(Math.log2(exponent + 1));
  return ruleFor(`power ${exponent} ${dtype}`, () => ({
    kind: "map",
    name: exponent === -1 ? "div" : "pow",
    cost,
    emit: ({ args }) => raise(convert(args[0], dtype), exponent),
  }));
}

/** Every case of a binary op. `binaryFunction` has short cuts for the usual ones. */
function applyBinary(name: BinaryName, a: Operand, b: Operand): NDArray {
  const mirrored = MIRRORED[name];
  if (mirrored && b instanceof NDArray && !(a instanceof NDArray)) return applyBinary(mirrored, b, a);
  const common = commonDType(name, [a, b]);
  if (typeof b === "number" || typeof b === "bigint") {
    if (mirrored && a instanceof NDArray && !isInexact(a.dtype)) return compareWithNumber(name, a, b);
    if (name === "pow" && b < 0 && isInteger(common)) throw negativePower(b, common);
    const power = name === "pow" && a instanceof NDArray ? simplePower(a, Number(b), common) : undefined;
    if (power) return power;
  }
  return apply(name, prepare(name, BINARY_OPS[name], signatureOf([a, b]), common), [a, b]);
}

export function binaryFunction(name: BinaryName): (a: Operand, b: Operand) => NDArray {
  const op: Op = BINARY_OPS[name];
  const withArray = new Map<string, Prepared>();
  const withNumber = new Map<string, Prepared>();
  const afterNumber = new Map<string, Prepared>();
  const remember = (known: Map<string, Prepared>, key: string, signature: Signature, common: DType): Prepared =>
    known.set(key, prepare(name, op, signature, common)).get(key) as Prepared;
  return (a, b) => {
    if (!(a instanceof NDArray)) {
      if (typeof a !== "number" || !(b instanceof NDArray) || !isFloat(b.dtype)) return applyBinary(name, a, b);
      const { node, dtype } = b;
      // With the 1 compiled in, a GPU takes the cheaper reciprocal.
      if (name === "div" && a === 1) return record(powerRule(-1, dtype), [node], node.shape, dtype);
      const { rule, result } = afterNumber.get(dtype) ?? remember(afterNumber, dtype, [undefined, dtype], dtype);
      return record(rule, [node], node.shape, result, [a]);
    }
    const x = a.node;
    const { dtype } = x;
    if (b instanceof NDArray) {
      const y = b.node;
      const key = y.dtype === dtype ? dtype : dtype + y.dtype;
      const { rule, result } =
        withArray.get(key) ?? remember(withArray, key, [dtype, y.dtype], promote(dtype, y.dtype));
      return record(rule, [x, y], x.shape === y.shape ? x.shape : broadcastShapes(name, x.shape, y.shape), result);
    }
    if (typeof b !== "number" || dtype === "bool") return applyBinary(name, a, b);
    if (name === "pow") return (isFloat(dtype) && simplePower(a, b, dtype)) || applyBinary(name, a, b);
    const { rule, working, result } = withNumber.get(dtype) ?? remember(withNumber, dtype, [dtype, undefined], dtype);
    const asItIs = isFloat(working) || (isInteger(working) && fitsInteger(b, working));
    return asItIs ? record(rule, [x], x.shape, result, [b]) : applyBinary(name, a, b);
  };
}

export function applyWhere(condition: NDArray | boolean, a: Operand, b: Operand): NDArray {
  const dtype = commonDType("where", [a, b]);
  const test =
    typeof condition === "boolean"
      ? apply("where", prepare("real", UNARY_OPS.real, [undefined], "bool"), [condition])
      : condition;
  nodeOf("where", test);
  return apply("where", { rule: whereRule(signatureOf([test, a, b]), dtype), working: dtype, result: dtype }, [
    test,
    a,
    b,
  ]);
}

const whereRule = (signature: Signature, dtype: DType): Rule =>
  ruleFor(`where ${signature} ${dtype}`, () =>
    operandRule("where", 1, signature, dtype, ([test, x, y]) =>
      select(convert(test, "bool")[0], convert(x, dtype), convert(y, dtype)),
    ),
  );

export const astypeRule = (dtype: DType): Rule =>
  ruleFor(`astype ${dtype}`, () => ({
    kind: "map",
    name: "astype",
    cost: 1,
    emit: ({ args }) => convert(args[0], dtype),
  }));

export function applyComplex(re: Operand, im: Operand): NDArray {
  const common = commonDType("complex", [re, im]);
  if (isComplex(common)) throw new DTypeError(`complex: the parts must be real, not ${common}.`);
  const dtype = complexOf(common);
  return apply("complex", { rule: complexRule(signatureOf([re, im]), dtype), working: partOf(dtype), result: dtype }, [
    re,
    im,
  ]);
}

const complexRule = (signature: Signature, dtype: DType): Rule =>
  ruleFor(`complex ${signature} ${dtype}`, () =>
    operandRule("complex", 0, signature, partOf(dtype), (parts) =>
      parts.flatMap((part) => convert(part, partOf(dtype))),
    ),
  );
