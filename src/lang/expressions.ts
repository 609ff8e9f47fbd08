// How each kind of expression is translated.
import type * as Syntax from "acorn";
import { bigConstant } from "./bigints.js";
import { Phi } from "./cells.js";
import { type Context, lookUp } from "./context.js";
import { closureOf } from "./functions.js";
import { plainNumber } from "./globals.js";
import { boolConstant, floatConstant, not, numberConstant, truthOf } from "./numbers.js";
import { binary, constantLike, minus } from "./operators.js";
import { bind } from "./patterns.js";
import { outerValue, type Reference, referenceTo } from "./references.js";
import { privateArray } from "./scratch.js";
import { refuse } from "./source.js";
import { fieldKey, isCoverageCounter, keepsName, pathOf } from "./tooling.js";
import { callOf, elementsOf, tupleOf } from "./tuples.js";
import { type AbstractValue, type Bool, type ResultUse, UNDEFINED } from "./values.js";

type Handlers = {
  readonly [Node in Syntax.Expression as Node["type"]]?: (cx: Context, node: Node, use: ResultUse) => AbstractValue;
};

export const test = (cx: Context, node: Syntax.Expression): Bool => truthOf(cx, cx.evaluate(node, "test"));

function choose(
  cx: Context,
  node: Syntax.Expression,
  use: ResultUse,
  condition: Bool,
  yes: () => AbstractValue,
  no: () => AbstractValue,
): AbstractValue {
  if (condition.value.known !== undefined) return condition.value.known ? yes() : no();
  const phi = new Phi(cx, cx.keyOf(node), use);
  cx.flow.branch(
    condition,
    () => phi.put(yes()),
    () => phi.put(no()),
  );
  return phi.take();
}

/** `&&`, `||` and `??`. What both sides show holds when `&&` is true, and when `||` is false. */
function shortCircuit(
  cx: Context,
  node: Syntax.Expression,
  use: ResultUse,
  operator: string,
  left: AbstractValue,
  right: () => AbstractValue,
): AbstractValue {
  if (operator === "??") return left.kind === "undefined" ? right() : left;
  const isAnd = operator === "&&";
  const oriented = (truth: Bool): Bool => (isAnd ? truth : not(truth));
  const goesOn = oriented(truthOf(cx, left));
  let shown = goesOn.whenTrue;
  const second = (): AbstractValue => {
    const value = use === "test" ? truthOf(cx, right()) : right();
    if (value.kind === "bool") shown = [...shown, ...oriented(value).whenTrue];
    return value;
  };
  const result = choose(cx, node, use, goesOn, second, () => (left.kind === "bool" ? boolConstant(cx, !isAnd) : left));
  return result.kind === "bool" ? { ...result, [isAnd ? "whenTrue" : "whenFalse"]: shown } : result;
}

function evaluateList(
  cx: Context,
  nodes: readonly (Syntax.Expression | Syntax.SpreadElement | null)[],
): AbstractValue[] {
  return nodes.flatMap((node) => {
    if (!node) refuse("A tuple can't have holes. Give every element a value.");
    return node.type === "SpreadElement" ? elementsOf(cx.evaluate(node.argument), "`...`") : [cx.evaluate(node)];
  });
}

function target(cx: Context, node: Syntax.Expression | Syntax.Pattern): Reference {
  if (node.type === "Identifier" || node.type === "MemberExpression") return referenceTo(cx, node);
  return refuse("Only a variable or an element can be assigned.");
}

function call(cx: Context, node: Syntax.CallExpression, use: ResultUse): AbstractValue {
  const path = pathOf(node.callee);
  if (path && !lookUp(cx.scope, path[0]) && !outerValue(cx, path)) {
    if (keepsName(node)) return cx.evaluate(node.arguments[0] as Syntax.Expression);
    if (path[0] === "console" && cx.settings.debugging) return UNDEFINED;
  }
  return callOf(cx.evaluate(node.callee as Syntax.Expression))(evaluateList(cx, node.arguments), cx.keyOf(node), use);
}

function assignment(cx: Context, node: Syntax.AssignmentExpression, use: ResultUse): AbstractValue {
  const { left, right } = node;
  const operator = node.operator.slice(0, -1);
  const reference: Reference =
    left.type === "ArrayPattern" || left.type === "ObjectPattern"
      ? { get: () => UNDEFINED, set: (value) => bind(cx, left, value, "assign") }
      : target(cx, left);
  const assign = (value: AbstractValue): AbstractValue => {
    reference.set(value);
    return value;
  };
  if (operator === "") return assign(cx.evaluate(right));
  if (/^(&&|\|\||\?\?)$/.test(operator)) {
    return shortCircuit(cx, node, use, operator, reference.get(), () => assign(cx.evaluate(right)));
  }
  return assign(binary(cx, operator as Syntax.BinaryOperator, reference.get(), cx.evaluate(right)));
}

function unary(cx: Context, { operator, argument }: Syntax.UnaryExpression): AbstractValue {
  if (operator === "!") return not(test(cx, argument));
  if (operator === "-" && argument.type === "Literal" && argument.value === 0) return floatConstant(cx, -0);
  if (operator === "typeof" || operator === "delete")
    refuse(`A kernel has no \`${operator}\`: its values have fixed types.`);
  const value = cx.evaluate(argument, operator === "void" ? "effect" : "value");
  if (operator === "-") return minus(cx, value);
  if (operator === "~") return binary(cx, "^", value, constantLike(cx, value, -1));
  return operator === "+" ? plainNumber(cx, value) : UNDEFINED;
}

function objectLiteral(cx: Context, node: Syntax.ObjectExpression): AbstractValue {
  const keys: string[] = [];
  const values = node.properties.map((field) => {
    const key = fieldKey(field);
    if (field.type !== "Property" || field.kind !== "init" || key === undefined)
      refuse("Name each member of an object, as in { x: 1, y }.");
    keys.push(key);
    return cx.evaluate(field.value);
  });
  return tupleOf(cx, cx.keyOf(node), values, keys);
}

const read = (cx: Context, node: Parameters<typeof referenceTo>[1]): AbstractValue => referenceTo(cx, node).get();
const closure = (cx: Context, node: Syntax.Function): AbstractValue =>
  closureOf(cx, node.id?.name ?? "(anonymous)", node, cx.scope);

export const EXPRESSIONS: Handlers = {
  Literal: (cx, { value }) => {
    if (typeof value === "number") return numberConstant(cx, value);
    if (typeof value === "boolean") return boolConstant(cx, value);
    if (typeof value === "bigint") return bigConstant(cx, value);
    return refuse("A kernel has numbers, booleans and bigints, but no strings, patterns or null. Use a number.");
  },
  Identifier: read,
  ThisExpression: read,
  MemberExpression: read,
  ArrayExpression: (cx, node) => tupleOf(cx, cx.keyOf(node), evaluateList(cx, node.elements)),
  ObjectExpression: objectLiteral,
  ArrowFunctionExpression: closure,
  FunctionExpression: closure,
  CallExpression: call,
  NewExpression: (cx, node) => privateArray(cx, cx.evaluate(node.callee), evaluateList(cx, node.arguments)[0]),
  UnaryExpression: unary,
  BinaryExpression: (cx, { operator, left, right }) =>
    binary(cx, operator, cx.evaluate(left as Syntax.Expression), cx.evaluate(right)),
  LogicalExpression: (cx, node, use) => {
    const left = cx.evaluate(node.left, use === "value" || node.operator === "??" ? "value" : "test");
    return shortCircuit(cx, node, use, node.operator, left, () => cx.evaluate(node.right, use));
  },
  ConditionalExpression: (cx, node, use) =>
    choose(
      cx,
      node,
      use,
      test(cx, node.test),
      () => cx.evaluate(node.consequent, use),
      () => cx.evaluate(node.alternate, use),
    ),
  SequenceExpression: (cx, { expressions }, use) =>
    expressions
      .map((node, at) => cx.evaluate(node, at === expressions.length - 1 ? use : "effect"))
      .pop() as AbstractValue,
  AssignmentExpression: assignment,
  UpdateExpression: (cx, node) => {
    if (isCoverageCounter(node)) return UNDEFINED;
    const reference = target(cx, node.argument);
    const found = reference.get();
    const before = found.kind === "bigint" ? found : plainNumber(cx, found);
    const after = binary(cx, node.operator === "++" ? "+" : "-", before, constantLike(cx, before, 1));
    reference.set(after);
    return node.prefix ? after : before;
  },
};
