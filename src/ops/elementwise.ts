// A row of the op table, such as `add` or `exp`, applied to each element.

import { named } from "../core/call.js";
import { type DType, inexactOf, isComplex, isHalf, isSigned, promote } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { memo } from "../core/memo.js";
import { identified } from "../graph/primitive.js";
import { nextHalf } from "../ir/ops/half.js";
import { BINARY_OPS, type BinaryName, type Op, UNARY_OPS, type UnaryName } from "../ir/ops/table.js";
import { comparable, convert, resultDType, workingDType } from "../ir/ops/typing.js";
import { type OperandTypes, ofOperands, type PointwiseParams, pointwise } from "./pointwise.js";

export interface ElementwiseParams extends PointwiseParams {
  readonly name: UnaryName | BinaryName;
  readonly operands: OperandTypes;
  /** What the operands are converted to. */
  readonly working: DType;
}

const OPS: Readonly<Record<UnaryName | BinaryName, Op>> = { ...UNARY_OPS, ...BINARY_OPS };

export const negativePower = (exponent: number | bigint, dtype: DType): Error =>
  new DTypeError(
    `pow: ${dtype} can't be raised to the power ${exponent}. Convert the array with astype("float64") first.`,
  );

/** `common` is the dtype in which the operands meet. */
export const elementwiseParams = memo(
  (name: UnaryName | BinaryName, common: DType, ...operands: OperandTypes): ElementwiseParams => {
    const { typing, complex } = OPS[name];
    // Each operand of a float function takes its own float type, so int8 and uint16 meet in float32.
    const floats = typing === "float" && !operands.includes("number") ? (operands as DType[]).map(inexactOf) : [];
    const working = workingDType(typing, floats.length > 1 && !isHalf(common) ? promote(floats[0], floats[1]) : common);
    if (!working || (isComplex(working) && !complex)) {
      const advice = common === "bool" ? "Use not or xor, or convert" : "Convert";
      throw new DTypeError(named(`it is not defined for ${common}. ${advice} the array with astype first.`));
    }
    const mayFail = name === "pow" && isSigned(working) && operands[1] !== "number";
    return identified({ dtype: resultDType(typing, working), mayFail, name, operands, working });
  },
);

export const elementwise = pointwise<ElementwiseParams>("elementwise", ({ name, operands, working, mayFail }) => {
  const op = OPS[name];
  return {
    name,
    cost: op.cost * (isComplex(working) ? 4 : 1),
    explainFault: mayFail ? (_, exponent) => negativePower(exponent, working) : undefined,
    ...ofOperands(operands, working, (elements, { b, fail }) => {
      const [x, y] = op.typing === "test" ? comparable(elements, working) : elements.map((z) => convert(z, working));
      if (mayFail) fail(y[0].lt(0), y[0]);
      if (name === "nextafter" && isHalf(working)) return [nextHalf(x[0], y[0], working)];
      return op.complex && isComplex(working) ? op.complex(x, y, b) : [op.real(x[0], y?.[0], b)];
    }),
  };
});
