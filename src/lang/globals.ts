// The global names that a kernel may use without listing them.
import { ALL_DTYPES, DTYPES, partOf } from "../core/dtype.js";
import type { Value } from "../ir/value.js";
import { bigToNumber, bigWrapped, toBigInt } from "./bigints.js";
import type { Context } from "./context.js";
import { mathObject } from "./maths.js";
import {
  boolConstant,
  floatConstant,
  numberConstant,
  toConstant,
  toFloat,
  toNumeric,
  truthOf,
  typeForTest,
  withAllDigits,
} from "./numbers.js";
import { refuse } from "./source.js";
import { type AbstractValue, bool, builtIn, nameOf, namespace, type ObjectValue, UNDEFINED } from "./values.js";

const NUMBER_TESTS: Readonly<Record<string, (x: Value) => Value>> = {
  isNaN: (x) => x.isNaN(),
  isFinite: (x) => x.isFinite(),
  isInteger: (x) => x.isFinite().and(x.eq(x.trunc())),
  isSafeInteger: (x) => x.eq(x.trunc()).and(x.abs().lt(2 ** 53)),
};

/** The global tests convert their argument, and those of `Number` are false for anything but a number. */
const numberTest = (cx: Context, name: string, converts: boolean): AbstractValue =>
  builtIn(name, ([value]) => {
    const x = converts ? toNumeric(cx, value) : value;
    if (x?.kind === "float") {
      const needsDigits = name.endsWith("Integer");
      return bool(NUMBER_TESTS[name](needsDigits ? withAllDigits(cx, x) : toFloat(cx, x, typeForTest(cx, x))));
    }
    return boolConstant(cx, x?.kind === "int" && name !== "isNaN");
  });

function numberObject(cx: Context): ObjectValue {
  const member = (key: string): AbstractValue | undefined => {
    if (Object.hasOwn(NUMBER_TESTS, key)) return numberTest(cx, key, false);
    const host = Number[key as keyof NumberConstructor];
    return typeof host === "number" ? numberConstant(cx, host) : undefined;
  };
  return { ...builtIn("Number", ([x]) => (x?.kind === "bigint" ? bigToNumber(cx, x) : plainNumber(cx, x))), member };
}

export const plainNumber = (cx: Context, value: AbstractValue | undefined): AbstractValue => ({
  ...toNumeric(cx, value),
  maybeBoolean: false,
});

function bigIntObject(cx: Context): ObjectValue {
  const wrapper = (name: string, type: "int64" | "uint64") => (): AbstractValue =>
    builtIn(name, ([width, x]) => {
      if (x?.kind !== "bigint") refuse(`${name} needs a bigint, not ${nameOf(x)}.`);
      return bigWrapped(cx, type, toConstant(cx, width, "The number of bits"), x);
    });
  return {
    ...namespace("BigInt", { asIntN: wrapper("BigInt.asIntN", "int64"), asUintN: wrapper("BigInt.asUintN", "uint64") }),
    call: ([x]) => toBigInt(cx, x, "the argument of BigInt"),
  };
}

const GLOBALS: Readonly<Record<string, (cx: Context) => AbstractValue>> = {
  undefined: () => UNDEFINED,
  NaN: (cx) => floatConstant(cx, Number.NaN),
  Infinity: (cx) => floatConstant(cx, Infinity),
  Math: mathObject,
  Number: numberObject,
  BigInt: bigIntObject,
  Boolean: (cx) => builtIn("Boolean", ([x = UNDEFINED]) => truthOf(cx, x)),
  isNaN: (cx) => numberTest(cx, "isNaN", true),
  isFinite: (cx) => numberTest(cx, "isFinite", true),
  Uint8ClampedArray: () => ({
    kind: "object",
    name: "Uint8ClampedArray",
    elements: { type: "uint8", conversion: "clamped" },
  }),
};

export function globalNamed(cx: Context, name: string): AbstractValue | undefined {
  if (Object.hasOwn(GLOBALS, name)) return GLOBALS[name](cx);
  const dtype = ALL_DTYPES.find((candidate) => candidate !== "bool" && DTYPES[candidate].Host.name === name);
  return dtype && { kind: "object", name, elements: { type: partOf(dtype) } };
}

/** The built-in function that a value from outside is, as after `const { sqrt } = Math`. */
export function globalFor(cx: Context, fn: { name: string }): AbstractValue | undefined {
  if (Math[fn.name as keyof Math] === fn) return mathObject(cx).member?.(fn.name);
  return globalThis[fn.name as keyof typeof globalThis] === fn ? globalNamed(cx, fn.name) : undefined;
}
