// Names, members and elements: what they give when read, and what an assignment to them does.
import type { AnyNode, Expression, Identifier, MemberExpression, ThisExpression } from "acorn";
import { loadElement, storeElements, toIndex } from "./arrays.js";
import { type Context, lookUp } from "./context.js";
import { globalNamed } from "./globals.js";
import { refuse } from "./source.js";
import { nameOf, type Thing } from "./things.js";
import { fixedKey, pathOf } from "./tooling.js";
import { pickCell, tupleElement, tupleMember } from "./tuples.js";
import { findOuter } from "./uses.js";

export interface Reference {
  get(): Thing;
  set(thing: Thing): void;
}

export function memberOf(cx: Context, owner: Thing, key: string): Thing {
  const found = optionalMember(cx, owner, key);
  if (found) return found;
  const advice = owner.kind === "array" ? " An array has its elements and its length: write a loop." : "";
  return refuse(`In a kernel, ${nameOf(owner)} has no \`${key}\`.${advice}`);
}

export function optionalMember(cx: Context, owner: Thing, key: string): Thing | undefined {
  if (owner.kind === "tuple") return tupleMember(cx, owner, key);
  if (owner.kind === "array") return key === "length" ? owner.length : undefined;
  return owner.kind === "object" ? owner.member?.(key) : undefined;
}

/** What a path that starts outside the function stands for, if anything does. */
export function outerThing(cx: Context, path: readonly string[]): Thing | undefined {
  const { outerNames, source } = cx.settings;
  const position = findOuter(outerNames, path, cx.scope.source !== source);
  if (position >= 0) return cx.inputs.captured(position, path[path.length - 1]);
  if (path.length === 1) return globalNamed(cx, path[0]);
  const owner = outerThing(cx, path.slice(0, -1));
  return owner && memberOf(cx, owner, path[path.length - 1]);
}

function outerReference(cx: Context, path: readonly string[]): Reference {
  const name = path.join(".");
  // Such as cl.sin, which takes arrays.
  const builtIn = path.length === 2 && Object.hasOwn(Math, path[1]) ? ` Or write Math.${path[1]}.` : "";
  const unlisted = (): never =>
    refuse(
      name.startsWith("console.")
        ? 'A kernel can only print on the "sequential" device. Run it there to debug it.'
        : `\`${name}\` comes from outside the function. List it in the options, as in { uses: () => [${name}] }.${builtIn}`,
    );
  return {
    get: () => outerThing(cx, path) ?? unlisted(),
    set: () =>
      refuse(`\`${name}\` is outside the function, and can't be assigned. Write results to an array argument.`),
  };
}

export function elementReference(cx: Context, node: AnyNode, owner: Thing, index: Thing): Reference {
  if (owner.kind === "array") {
    const at = toIndex(cx, owner, index);
    return { get: () => loadElement(cx, owner, at), set: (thing) => storeElements(cx, owner, at, [thing]) };
  }
  if (owner.kind !== "tuple")
    refuse(`Only arrays and tuples can be indexed, not ${nameOf(owner)}. Arrays are flat: x[row * width + column].`);
  return {
    get: () => tupleElement(cx, owner, index, cx.keyOf(node)),
    set: (thing) => pickCell(cx, owner, index, (cell) => cell.assign(thing)),
  };
}

export function referenceTo(cx: Context, node: Identifier | ThisExpression | MemberExpression): Reference {
  const path = pathOf(node);
  const cell = path && lookUp(cx.scope, path[0]);
  if (path && !cell) return outerReference(cx, path);
  if (cell && node.type !== "MemberExpression") return { get: () => cell.read(), set: (thing) => cell.assign(thing) };
  const { object, property } = node as MemberExpression;
  const owner = cx.evaluate(object as Expression);
  const key = fixedKey(node as MemberExpression);
  if (key === undefined) return elementReference(cx, node, owner, cx.evaluate(property as Expression));
  const field = owner.kind === "tuple" ? owner.cells[owner.keys?.lastIndexOf(key) ?? -1] : undefined;
  return {
    get: () => memberOf(cx, owner, key),
    set: (thing) =>
      field ? field.assign(thing) : refuse(`\`${key}\` of ${nameOf(owner)} can't be assigned. Use a variable.`),
  };
}
