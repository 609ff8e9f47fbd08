// Makes a public function: it checks its arguments, names itself in errors, frees its temporaries and may be a method.

import { call, named } from "../core/call.js";
import { checkOptions } from "../core/check.js";
import { type DType, isHalf } from "../core/dtype.js";
import { halves } from "../core/half.js";
import { TAKE_HALVES, takingHalves } from "./half.js";
import { freeTemporaries, temporaryCount } from "./lifetime.js";
import { describeValue, NDArray, nodeOf } from "./ndarray.js";
import { withSizesRead } from "./sizes.js";

/**
 * What a function takes in one place. An "operand" may be an array or something else, and like a "value" is left to the
 * function to check. "rest" is any number of those. With a "callback", all of the function runs as the user's own code, and
 * with a "tracedCallback" only that does. A list of names is an optional object with these options.
 */
export type Parameter = "array" | "operand" | "value" | "callback" | "tracedCallback" | "rest" | readonly string[];

// biome-ignore lint/suspicious/noExplicitAny: only `any` lets the parameters of a function literal have default values
type AnyFunction = (...args: any[]) => unknown;

interface Definition {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly body: AnyFunction;
  /** What stands for the body once a program uses half precision. */
  withHalves: AnyFunction;
  /** The most arguments that it takes. */
  readonly arity: number;
  /** The places of the parameters that are checked here. */
  readonly checked: readonly number[];
  readonly callsBack: boolean;
  /** An async function rejects where another would throw. */
  readonly isAsync: boolean;
}

/** V8 would keep Infinity in a box, which slows every call. */
const ANY_NUMBER = 2 ** 30;

const definitions = new WeakMap<object, Definition>();

/** The name of a public function, and undefined for anything else. */
export const definedName = (value: unknown): string | undefined => definitions.get(value as object)?.name;

function definitionOf(
  name: string,
  parameters: readonly Parameter[],
  body: AnyFunction,
  keepsDType = false,
): Definition {
  const arity = parameters.includes("rest") ? ANY_NUMBER : parameters.length;
  const isAsync = body.constructor.name === "AsyncFunction";
  const withHalves = isAsync ? body : takingHalves(name, body, keepsDType);
  const checked = parameters.flatMap((kind, k) => (kind === "operand" || kind === "value" || kind === "rest" ? [] : k));
  return { name, parameters, body, withHalves, arity, checked, callsBack: parameters.includes("callback"), isAsync };
}

/** `list.map(cl.sqrt)` and `list.reduce(cl.add)` pass an element's index and the list itself after the element. */
function dropIndexAndList(args: unknown[], arity: number): void {
  const [element, index, list] = args.slice(-3);
  const isExtra = args.length > arity || element instanceof NDArray;
  if (isExtra && Array.isArray(list) && typeof index === "number" && index in list && list[index] === element)
    args.length -= 2;
}

function refuseExtra({ parameters, arity }: Definition, args: readonly unknown[]): void {
  const extra = args.slice(arity).find((arg) => arg !== undefined);
  if (extra === undefined) return;
  const lengths = args.slice(arity - 1);
  const isShape = parameters.at(-1) === "value" && lengths.every((length) => typeof length === "number");
  const advice = isShape ? ` Several numbers go in one array, as in ${call.name}([${lengths.join(", ")}]).` : "";
  throw new TypeError(named(`there is one argument too many: ${describeValue(extra)}.${advice}`));
}

function checkArguments(definition: Definition, args: unknown[]): void {
  const { parameters, arity, checked } = definition;
  if (args.length >= 3 && typeof args[args.length - 2] === "number" && Array.isArray(args[args.length - 1]))
    dropIndexAndList(args, arity);
  if (args.length > arity) refuseExtra(definition, args);
  for (let i = 0; i < checked.length; i++) {
    const parameter = parameters[checked[i]];
    const arg = checked[i] < args.length ? args[checked[i]] : undefined;
    if (parameter === "array") nodeOf(arg);
    else if (typeof parameter !== "string") {
      if (arg === undefined) continue;
      checkOptions(arg, parameter);
      if (isHalf((arg as { dtype: DType }).dtype)) halves.inUse = true;
      args[checked[i]] = withSizesRead(arg as object);
    } else if (typeof arg !== "function") throw new TypeError(named(`expected a function, got ${describeValue(arg)}.`));
  }
}

const bodyOf = (definition: Definition): AnyFunction => (halves.inUse ? definition.withHalves : definition.body);

/** Only the outermost call counts, since that is the one that the user wrote. */
function invoke(definition: Definition, entry: AnyFunction, args: unknown[], receiver?: unknown): unknown {
  if (call.entry) {
    checkArguments(definition, args);
    return bodyOf(definition).apply(receiver, args);
  }
  const first = temporaryCount();
  let result: unknown;
  call.name = definition.name;
  call.entry = entry;
  try {
    checkArguments(definition, args);
    result = definition.callsBack
      ? applyOutside(bodyOf(definition), receiver, args)
      : bodyOf(definition).apply(receiver, args);
    return result;
  } catch (error) {
    if (definition.isAsync) return Promise.reject(error);
    throw error;
  } finally {
    call.name = "";
    call.entry = undefined;
    freeTemporaries(first, result);
  }
}

/** A closure in `invoke` itself would make every call allocate. */
const applyOutside = (body: AnyFunction, receiver: unknown, args: unknown[]): unknown =>
  outsideCall(() => body.apply(receiver, args));

/** Runs code of the user's, whose calls are its own and whose arrays are no temporaries. */
export function outsideCall<T>(fn: () => T): T {
  const outer = { ...call };
  Object.assign(call, { name: "", entry: undefined });
  try {
    return fn();
  } finally {
    Object.assign(call, outer);
  }
}

function entryFor(definition: Definition): AnyFunction {
  const entry = (...args: unknown[]): unknown => invoke(definition, entry, args);
  definitions.set(entry, definition);
  return Object.defineProperty(entry, "name", { value: definition.name });
}

/**
 * Arrays that `body` makes are freed when it returns, unless they are in its result. It gets halves as float32, unless
 * `half.ts` lists its name.
 *
 * @example export const negate = define("negate", ["array"], (a: NDArray): NDArray => mul(a, -1));
 * @__NO_SIDE_EFFECTS__
 */
export function define<F extends AnyFunction>(name: string, parameters: readonly Parameter[], body: F): F {
  return entryFor(definitionOf(name, parameters, body)) as F;
}

/**
 * `define` for a function that takes an array ahead of these `parameters`, and gives an array of the same dtype.
 *
 * @__NO_SIDE_EFFECTS__
 */
export function sameDType<Rest extends unknown[]>(
  name: string,
  parameters: readonly Parameter[],
  body: (a: NDArray, ...rest: Rest) => NDArray,
): <D extends DType>(a: NDArray<D>, ...rest: Rest) => NDArray<D> {
  return entryFor(definitionOf(name, ["array", ...parameters], body, true)) as never;
}

/** Lets those of the functions under `cl` that `half.ts` lists do without float32. */
export function passHalvesTo(exports: object): void {
  for (const [name, fn] of Object.entries(exports)) {
    const definition = TAKE_HALVES.has(name) && definitions.get(fn);
    if (definition) definition.withHalves = definition.body;
  }
}

/** Makes a method of each of these functions that takes an array first. `scripts/methods.js` declares their types. */
export function installMethods(exports: object): void {
  for (const [name, fn] of Object.entries(exports)) {
    const definition = definitions.get(fn);
    if (definition?.parameters[0] !== "array" && definition?.parameters[0] !== "operand") continue;
    const value = function (this: NDArray, ...args: unknown[]): unknown {
      // Spreading would take as long as the rest of a small operation.
      const all: unknown[] = new Array(1 + args.length);
      all[0] = this;
      for (let k = 0; k < args.length; k++) all[1 + k] = args[k];
      return invoke(definition, value, all);
    };
    Object.defineProperty(NDArray.prototype, name, { value, writable: true, configurable: true });
  }
}

/**
 * Does for a class's methods what `define` does for a function. Bundlers rename a class that mentions its own name.
 *
 * @example static { defineMethods(this, { apply: ["array"] }); }
 */
export function defineMethods<T>(
  { prototype }: { prototype: T },
  methods: { readonly [Name in keyof T]?: readonly Parameter[] },
): void {
  for (const [name, parameters] of Object.entries(methods)) {
    const definition = definitionOf(name, parameters as Parameter[], prototype[name as keyof T] as AnyFunction);
    const value = function (this: T, ...args: unknown[]): unknown {
      return invoke(definition, value, args, this);
    };
    Object.defineProperty(prototype, name, { value });
  }
}
