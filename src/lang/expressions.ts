// How each kind of expression is translated.
import type * as Syntax from "acorn";
import { bigConstant } from "./bigints.js";
import { Outcome } from "./cells.js";
import { type Context, lookUp } from "./context.js";
import { closureOf } from "./functions.js";
import { plainNumber } from "./globals.js";
import { boolConstant, floatConstant, not, numberConstant, truthOf } from "./numbers.js";
import { binary, constantLike, negate } from "./operators.js";
import { bind } from "./patterns.js";
import { outerThing, type Reference, referenceTo } from "./references.js";
import { privateArray } from "./scratch.js";
import { refuse } from "./source.js";
import { type Bool, type Thing, UNDEFINED, type Use } from "./things.js";
import { fieldKey, isCoverageCounter, keepsName, pathOf } from "./tooling.js";
import { callOf, itemsOf, tupleOf } from "./tuples.js";

type Handlers = {
  readonly [Node in Syntax.Expression as Node["type"]]?: (cx: Context, node: Node, use: Use) => Thing;
};

export const test = (cx: Context, node: Syntax.Expression): Bool => truthOf(cx, cx.evaluate(node, "test"));

function choose(
  cx: Context,
  node: Syntax.Expression,
  use: Use,
  condition: Bool,
  yes: () => Thing,
  no: () => Thing,
): Thing {
  if (condition.value.known !== undefined) return condition.value.known ? yes() : no();
  const outcome = new Outcome(cx, cx.keyOf(node), use);
  cx.flow.branch(
    condition,
    () => outcome.put(yes()),
    () => outcome.put(no()),
  );
  return outcome.take();
}

/** `&&`, `||` and `??`. What both sides show holds when `&&` is true, and when `||` is false. */
function shortCircuit(
  cx: Context,
  node: Syntax.Expression,
  use: Use,
  operator: string,
  left: Thing,
  right: () => Thing,
): Thing {
  if (operator === "??") return left.kind === "undefined" ? right() : left;
  const isAnd = operator === "&&";
  const oriented = (truth: Bool): Bool => (isAnd ? truth : not(truth));
  const goesOn = oriented(truthOf(cx, left));
  let shown = goesOn.whenTrue;
  const second = (): Thing => {
    const thing = use === "test" ? truthOf(cx, right()) : right();
    if (thing.kind === "bool") shown = [...shown, ...oriented(thing).whenTrue];
    return thing;
  };
  const result = choose(cx, node, use, goesOn, second, () => (left.kind === "bool" ? boolConstant(cx, !isAnd) : left));
  return result.kind === "bool" ? { ...result, [isAnd ? "whenTrue" : "whenFalse"]: shown } : result;
}

function evaluateList(cx: Context, nodes: readonly (Syntax.Expression | Syntax.SpreadElement | null)[]): Thing[] {
  return nodes.flatMap((node) => {
    if (!node) refuse("A tuple can't have holes. Give every element a value.");
    return node.type === "SpreadElement" ? itemsOf(cx.evaluate(node.argument), "`...`") : [cx.evaluate(node)];
  });
}

function target(cx: Context, node: Syntax.Expression | Syntax.Pattern): Reference {
  if (node.type === "Identifier" || node.type === "MemberExpression") return referenceTo(cx, node);
  return refuse("Only a variable or an element can be assigned.");
}

function call(cx: Context, node: Syntax.CallExpression, use: Use): Thing {
  const path = pathOf(node.callee);
  if (path && !lookUp(cx.scope, path[0]) && !outerThing(cx, path)) {
    if (keepsName(node)) return cx.evaluate(node.arguments[0] as Syntax.Expression);
    if (path[0] === "console" && cx.settings.debugging) return UNDEFINED;
  }
  return callOf(cx.evaluate(node.callee as Syntax.Expression))(evaluateList(cx, node.arguments), cx.keyOf(node), use);
}

function assignment(cx: Context, node: Syntax.AssignmentExpression, use: Use): Thing {
  const { left, right } = node;
  const operator = node.operator.slice(0, -1);
  const reference: Reference =
    left.type === "ArrayPattern" || left.type === "ObjectPattern"
      ? { get: () => UNDEFINED, set: (thing) => bind(cx, left, thing, "assign") }
      : target(cx, left);
  const assign = (thing: Thing): Thing => {
    reference.set(thing);
    return thing;
  };
  if (operator === "") return assign(cx.evaluate(right));
  if (/^(&&|\|\||\?\?)$/.test(operator)) {
    return shortCircuit(cx, node, use, operator, reference.get(), () => assign(cx.evaluate(right)));
  }
  return assign(binary(cx, operator as Syntax.BinaryOperator, reference.get(), cx.evaluate(right)));
}

function unary(cx: Context, { operator, argument }: Syntax.UnaryExpression): Thing {
  if (operator === "!") return not(test(cx, argument));
  if (operator === "-" && argument.type === "Literal" && argument.value === 0) return floatConstant(cx, -0);
  if (operator === "typeof" || operator === "delete")
    refuse(`A kernel has no \`${operator}\`: its values have fixed types.`);
  const thing = cx.evaluate(argument, operator === "void" ? "effect" : "value");
  if (operator === "-") return negate(cx, thing);
  if (operator === "~") return binary(cx, "^", thing, constantLike(cx, thing, -1));
  return operator === "+" ? plainNumber(cx, thing) : UNDEFINED;
}

function objectLiteral(cx: Context, node: Syntax.ObjectExpression): Thing {
  const fields = node.properties.map((field) => {
    const key = fieldKey(field);
    if (field.type !== "Property" || field.kind !== "init" || key === undefined) {
      refuse("Name each member of an object, as in { x: 1, y }.");
    }
    return { key, thing: cx.evaluate(field.value) };
  });
  return tupleOf(
    cx,
    cx.keyOf(node),
    fields.map(({ thing }) => thing),
    fields.map(({ key }) => key),
  );
}

const read = (cx: Context, node: Parameters<typeof referenceTo>[1]): Thing => referenceTo(cx, node).get();
const closure = (cx: Context, node: Syntax.Function): Thing =>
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
    expressions.map((node, at) => cx.evaluate(node, at === expressions.length - 1 ? use : "effect")).pop() as Thing,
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
