// clarray's own element-wise functions, such as `cl.erf`, applied to a kernel's numbers.
import { MAX_ORDER, polygamma } from "../ir/maths/polygamma.js";
import { SPECIAL_OPS, type SpecialOp } from "../ir/ops/special.js";
import { BINARY_OPS, type Op, UNARY_OPS } from "../ir/ops/table.js";
import type { Value } from "../ir/value.js";
import { buildFloat } from "./arithmetic.js";
import type { Context } from "./context.js";
import { toConstant, toNumeric } from "./numbers.js";
import { refuse } from "./source.js";
import { type AbstractValue, builtIn, type ObjectValue } from "./values.js";

/** The fact that a kernel calls one of them. In JavaScript itself they would give arrays. */
export const CALLS_LIBRARY = "calls the library";

const rowOf = <Row>(table: Readonly<Record<string, Row>>, name: string): Row | undefined =>
  Object.hasOwn(table, name) ? table[name] : undefined;

/** These take options, or work on a float's bits, which no derivative follows. */
const LEFT_OUT = ["round", "nextafter", "ldexp"];

export function libraryFunction(cx: Context, name: string): ObjectValue {
  const ofFloats = (args: readonly AbstractValue[], count: number, build: (...xs: Value[]) => Value): AbstractValue => {
    cx.facts.learn(CALLS_LIBRARY);
    const operands = Array.from({ length: count }, (_, at) => toNumeric(cx, args[at]));
    return buildFloat(cx, "other", operands, build);
  };
  return builtIn(`cl.${name}`, (args) => {
    if (name === "digamma") return ofFloats(args, 1, (x) => polygamma(cx.b, x, 0));
    if (name === "polygamma") {
      const order = toConstant(cx, args[0], "The order of polygamma");
      if (order < 0 || order > MAX_ORDER) refuse(`The order of polygamma is from 0 to ${MAX_ORDER}, not ${order}.`);
      return ofFloats(args.slice(1), 1, (x) => polygamma(cx.b, x, order));
    }
    const special = rowOf<SpecialOp>(SPECIAL_OPS, name);
    if (special) return ofFloats(args, special.formula.length - 1, (x, y) => special.formula(cx.b, x, y));
    const binary = rowOf<Op>(BINARY_OPS, name);
    const op = binary ?? rowOf<Op>(UNARY_OPS, name);
    if (op && !["test", "bits", "shift"].includes(op.typing) && !LEFT_OUT.includes(name))
      return ofFloats(args, binary ? 2 : 1, (x, y) => op.real(x, y, cx.b));
    const advice = op ? "Use JavaScript's operators, Math and Number." : "Apply it before or after the kernel.";
    return refuse(`clarray's \`${name}\` works on whole arrays, so a kernel can't call it. ${advice}`);
  });
}
