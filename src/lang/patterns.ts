// Declarations, parameters and assignments, with destructuring.
import type { AnyNode, Identifier, Pattern } from "acorn";
import { Cell } from "./cells.js";
import { type Context, type LexicalScope, lookUp } from "./context.js";
import { intConstant } from "./integers.js";
import { elementReference, memberOf, optionalMember, referenceTo } from "./references.js";
import { refuse } from "./source.js";
import { fieldKey } from "./tooling.js";
import { elementsOf, tupleOf } from "./tuples.js";
import { type AbstractValue, UNDEFINED } from "./values.js";

/** How a pattern's names get their values. A `var` has been declared at the top of its function. */
export type BindingKind = "const" | "let" | "var" | "assign";

export function declare(cx: Context, scope: LexicalScope, name: Identifier): Cell {
  const cell = new Cell(cx, cx.keyOf(name), `\`${name.name}\``);
  scope.cells.set(name.name, cell);
  return cell;
}

export function namesIn(pattern: AnyNode | null): Identifier[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern];
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "ObjectPattern":
      return pattern.properties.flatMap(namesIn);
    case "Property":
      return namesIn(pattern.value);
    case "AssignmentPattern":
      return namesIn(pattern.left);
    case "RestElement":
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

export function bindEach(
  cx: Context,
  patterns: readonly (Pattern | null)[],
  values: readonly AbstractValue[],
  how: BindingKind,
): void {
  patterns.forEach((pattern, at) => {
    if (pattern?.type === "RestElement")
      bind(cx, pattern.argument, tupleOf(cx, cx.keyOf(pattern), values.slice(at)), how);
    else if (pattern) bind(cx, pattern, values[at] ?? UNDEFINED, how);
  });
}

function bindName(cx: Context, name: Identifier, value: AbstractValue, how: BindingKind): void {
  const cell = how === "var" ? (lookUp(cx.scope, name.name) as Cell) : declare(cx, cx.scope, name);
  cell.initialise(value);
  if (how === "const") cell.locked = `\`${name.name}\` is a const. Declare it with let.`;
}

export function bind(cx: Context, pattern: Pattern, value: AbstractValue, how: BindingKind): void {
  const outer = cx.place;
  cx.place = { source: cx.scope.source, node: pattern };
  if (pattern.type === "Identifier" && how !== "assign") bindName(cx, pattern, value, how);
  else if (pattern.type === "Identifier" || pattern.type === "MemberExpression") referenceTo(cx, pattern).set(value);
  else if (pattern.type === "AssignmentPattern") {
    bind(cx, pattern.left, value.kind === "undefined" ? cx.evaluate(pattern.right) : value, how);
  } else if (pattern.type === "ArrayPattern") {
    const { elements } = pattern;
    const items =
      value.kind === "array" && elements.at(-1)?.type !== "RestElement"
        ? elements.map((_, at) => elementReference(cx, pattern, value, intConstant(cx, at)).get())
        : elementsOf(value, "Destructuring");
    bindEach(cx, elements, items, how);
  } else if (pattern.type === "ObjectPattern") {
    for (const field of pattern.properties) {
      const key = fieldKey(field);
      if (field.type !== "Property" || key === undefined) refuse("Name each member that you take, as in { x, y }.");
      const hasDefault = field.value.type === "AssignmentPattern";
      bind(cx, field.value, (hasDefault ? optionalMember : memberOf)(cx, value, key) ?? UNDEFINED, how);
    }
  }
  cx.place = outer;
}
