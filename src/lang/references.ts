// Names, members and elements: what they give when read, and what an assignment to them does.
import type { AnyNode, Expression, Identifier, MemberExpression, ThisExpression } from "acorn";
import { adviceOnMember, adviceOnName, spellingOf } from "./advice.js";
import { fill, loadElement, storeElements, toIndex } from "./arrays.js";
import { type Context, lookUp } from "./context.js";
import { globalNamed } from "./globals.js";
import { libraryFunction } from "./library.js";
import { MAIN_FUNCTION } from "./outer-names.js";
import { refuse } from "./source.js";
import { fixedKey, pathOf } from "./tooling.js";
import { pickCell, tupleElement, tupleMember } from "./tuples.js";
import { type Candidates, candidatesFor } from "./uses.js";
import { type AbstractValue, builtIn, nameOf } from "./values.js";

export interface Reference {
  get(): AbstractValue;
  set(value: AbstractValue): void;
}

export function memberOf(cx: Context, owner: AbstractValue, key: string): AbstractValue {
  const found = optionalMember(cx, owner, key);
  if (found) return found;
  return refuse(`In a kernel, ${nameOf(owner)} has no \`${key}\`.${adviceOnMember(owner, key)}`);
}

export function optionalMember(cx: Context, owner: AbstractValue, key: string): AbstractValue | undefined {
  if (owner.kind === "tuple") return tupleMember(cx, owner, key);
  if (owner.kind === "array" && key === "fill" && owner.memory.space === "private")
    return builtIn(key, (args) => fill(cx, owner, args));
  if (owner.kind === "array") return key === "length" ? owner.length : undefined;
  return owner.kind === "object" ? owner.member?.(key) : undefined;
}

const candidatesOf = ({ settings, scope }: Context, path: readonly string[]): Candidates =>
  candidatesFor(settings.outerNames, path, scope.owner !== MAIN_FUNCTION);

const isListed = ({ exact, similar }: Candidates): boolean => exact.length + similar.length > 0;

/** What a path that starts outside the function stands for, if anything does. */
export function outerValue(cx: Context, path: readonly string[]): AbstractValue | undefined {
  const candidates = candidatesOf(cx, path);
  const global = path.length === 1 ? globalNamed(cx, path[0]) : undefined;
  if (global || isListed(candidates) || candidates.inlined.length > 0) {
    const meaning = cx.inputs.meaningOf(cx.scope.owner, path, candidates);
    if (typeof meaning === "number") return cx.inputs.captured(meaning, path[path.length - 1]);
    if (meaning === "global" && global) return global;
  }
  if (path.length === 1) return undefined;
  const owner = outerValue(cx, path.slice(0, -1));
  return owner && memberOf(cx, owner, path[path.length - 1]);
}

/** clarray's own functions need no place in `uses`. */
function libraryValue(cx: Context, path: readonly string[]): AbstractValue | undefined {
  const meaning = String(cx.inputs.meaningOf(cx.scope.owner, path, candidatesOf(cx, path)));
  return meaning.startsWith("cl.") ? libraryFunction(cx, meaning.slice(3)) : undefined;
}

function refuseOuter(cx: Context, path: readonly string[]): never {
  const name = path.join(".");
  const advice = adviceOnName(name);
  if (advice) refuse(`\`${name}\` has no meaning here. ${advice}`);
  const namesake = path.map((_, at) => path.slice(0, at + 1)).find((start) => isListed(candidatesOf(cx, start)));
  if (namesake) {
    refuse(
      `This function's \`${namesake.join(".")}\` is not the one that \`uses\` lists, but another of the same name. ` +
        "Pass it to the function as an argument.",
    );
  }
  const spelling = spellingOf(path[path.length - 1]);
  return refuse(
    `\`${name}\` comes from outside the function. List it in the options, as in { uses: () => [${name}] }.` +
      (spelling ? ` Or write ${spelling}.` : ""),
  );
}

function outerReference(cx: Context, path: readonly string[]): Reference {
  const name = path.join(".");
  return {
    get: () => outerValue(cx, path) ?? libraryValue(cx, path) ?? refuseOuter(cx, path),
    set: () =>
      refuse(`\`${name}\` is outside the function, and can't be assigned. Write results to an array argument.`),
  };
}

export function elementReference(cx: Context, node: AnyNode, owner: AbstractValue, index: AbstractValue): Reference {
  if (owner.kind === "array") {
    const at = toIndex(cx, owner, index);
    return { get: () => loadElement(cx, owner, at), set: (value) => storeElements(cx, owner, at, [value]) };
  }
  if (owner.kind !== "tuple")
    refuse(`Only arrays and tuples can be indexed, not ${nameOf(owner)}. Arrays are flat: x[row * width + column].`);
  return {
    get: () => tupleElement(cx, owner, index, cx.keyOf(node)),
    set: (value) => pickCell(cx, owner, index, (cell) => cell.assign(value)),
  };
}

export function referenceTo(cx: Context, node: Identifier | ThisExpression | MemberExpression): Reference {
  const path = pathOf(node);
  const cell = path && lookUp(cx.scope, path[0]);
  if (path && !cell) return outerReference(cx, path);
  if (cell && node.type !== "MemberExpression") return { get: () => cell.read(), set: (value) => cell.assign(value) };
  const { object, property } = node as MemberExpression;
  const owner = cx.evaluate(object as Expression);
  const key = fixedKey(node as MemberExpression);
  if (key === undefined) return elementReference(cx, node, owner, cx.evaluate(property as Expression));
  const field = owner.kind === "tuple" ? owner.cells[owner.keys?.lastIndexOf(key) ?? -1] : undefined;
  return {
    get: () => memberOf(cx, owner, key),
    set: (value) =>
      field ? field.assign(value) : refuse(`\`${key}\` of ${nameOf(owner)} can't be assigned. Use a variable.`),
  };
}
