// Values from the host: arguments, what `uses` names, and the sizes of the launch. Each becomes a parameter, and the
// translation notes what kind of value it was made for.

import { naming } from "../core/call.js";
import { checkDType } from "../core/check.js";
import { bytesOf, isHalf, storedTypeOf } from "../core/dtype.js";
import type { Memory, Parameter, ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { type ArrayTest, type Call, type DeviceArray, lengthOf, type Read, tagOf } from "./call.js";
import type { PassedNumbers } from "./checks.js";
import type { Context } from "./context.js";
import { closureOf } from "./functions.js";
import { globalFor } from "./globals.js";
import { int, intConstant, knownInteger, typeFor } from "./integers.js";
import { between, INT32, type Interval, isWithin, point, SAFE } from "./interval.js";
import { libraryFunction } from "./library.js";
import { floatInBothTypes } from "./numbers.js";
import { type Lookups, type Meaning, OuterName, type Owner } from "./outer-names.js";
import { ANY_INTEGER, FRACTION } from "./precision.js";
import { dependencies, fixedRange, inputRange, type ValueRange } from "./ranges.js";
import { type AnyFunction, parseFunction, refuse, textOf } from "./source.js";
import type { Candidates } from "./uses.js";
import { type AbstractValue, type ArrayValue, bool, type Int, type ObjectValue, UNDEFINED } from "./values.js";

export interface InputPolicy extends Lookups {
  readonly isDeviceArray: ArrayTest;
  /** Whether to rely on the very numbers of this launch, and not just on how many bits they have. */
  readonly speculates: boolean;
  /** Whether whole numbers from `uses` become constants where that makes faster code. */
  readonly inlinesCaptured: boolean;
}

export interface ArrayInput {
  readonly name: string;
  readonly read: Read;
  readonly memory: Memory;
  isRead: boolean;
  /** For each store, the elements that it may touch. */
  readonly writes: ValueRange[];
}

/** Devices promise 8 parameters in constant memory, and 64 KiB for them all. Other tables are in global memory. */
const CONSTANT_TABLES = 4;
const CONSTANT_TABLE_BYTES = 2 ** 14;
/** What a number is taken to be when its own value is no longer relied on. Most leave out 0, so that they can divide. */
const CLASSES = [...[2 ** 15, 2 ** 21, INT32.hi].map((most) => between(1, most)), between(0, 2 ** 15), INT32, SAFE];
const LIST_TYPES: Readonly<Record<string, ScalarType>> = {
  clamped: "uint8",
  "integer list": "int32",
  "float list": "float64",
};

const classOf = (value: number): Interval => CLASSES.find((all) => isWithin(point(value), all)) ?? SAFE;
const isCaptured = (key: string): boolean => key.startsWith("uses");

export class Inputs {
  /** What must be the same in any launch that uses this translation: kinds of values, and the values made constant. */
  readonly tags = new Map<string, readonly [Read, unknown]>();
  readonly constants = new Map<string, readonly [Read, number]>();
  readonly scalars = new Map<Parameter, Read>();
  readonly arrays: ArrayInput[] = [];
  readonly #cx: Context;
  readonly #call: Call;
  readonly #policy: InputPolicy;
  readonly #made = new Map<string, unknown>();

  /** For each value of `uses` whose name could not be looked up: the first function that referred to it. */
  readonly #unverified = new Map<number, string>();

  constructor(cx: Context, call: Call, policy: InputPolicy) {
    this.#cx = cx;
    this.#call = call;
    this.#policy = policy;
  }

  /** An array that is passed twice is one array, under its first name. */
  argument(position: number, names: readonly string[]): AbstractValue {
    const { args } = this.#call;
    if (typeof args[position] !== "object")
      return this.#value(`argument ${position}`, names[position], ({ args }) => args[position]);
    const first = this.#expect(`alias ${position}`, ({ args }) => args.indexOf(args[position])) as number;
    return this.#value(`argument ${first}`, names[first], ({ args }) => args[first]);
  }

  /** What a path means to the function that it is in. Later launches must give it the same meaning. */
  meaningOf(owner: Owner, path: readonly string[], candidates: Candidates): Meaning {
    const key = `${path.join(".")} in ${owner.key}`;
    const { outerNames } = this.#cx.facts;
    const name = outerNames.get(key) ?? new OuterName(this.#policy, owner, path, candidates);
    outerNames.set(key, name);
    const meaning = this.#expect(key, (call) => name.meaningIn(call)) as Meaning;
    if (name.isVerified || typeof meaning !== "number") return meaning;
    if ((this.#unverified.get(meaning) ?? owner.key) !== owner.key) {
      refuse(
        `Two functions refer to an outer \`${path.join(".")}\`, and here it can't be told whether they mean the same. ` +
          "Pass it to the helper as an argument.",
      );
    }
    this.#unverified.set(meaning, owner.key);
    return meaning;
  }

  captured(position: number, name: string): AbstractValue {
    return this.#value(`uses ${position}`, name, ({ captured }) => captured[position]);
  }

  scalar(key: string, type: ScalarType, read: Read): Value {
    return this.#once(`${key} as ${type}`, () => {
      const value = this.#cx.b.scalar(type);
      this.scalars.set(this.#cx.b.parameters.at(-1) as Parameter, read);
      return value;
    });
  }

  integer(key: string, read: Read<number>): Int {
    const cx = this.#cx;
    const last = read(this.#call);
    if (cx.facts.has(`${key} is constant`)) {
      this.constants.set(key, [read, last]);
      return intConstant(cx, last);
    }
    const around = this.#policy.speculates ? point : classOf;
    const range = this.#once(`${key} range`, () => inputRange({ name: key, read, around, last }));
    const asFloat = this.scalar(key, cx.settings.float, read);
    return { ...int(cx, this.scalar(key, typeFor(cx, range), read), range, key), asFloat };
  }

  /** From the next round on, the inputs behind an integer are constants, and other values of them translate anew. */
  requireConstant({ range }: Int): void {
    for (const { input } of dependencies([range])) if (input) this.#cx.facts.learn(`${input.name} is constant`);
  }

  /** For a divisor or a loop's bound, which a compiler can do much more with if it knows it. */
  preferConstant(x: Int): void {
    const { now } = x.range;
    if (!this.#policy.inlinesCaptured || now.lo !== now.hi) return;
    if (dependencies([x.range]).every(({ input }) => !input || isCaptured(input.name))) this.requireConstant(x);
  }

  #once<T>(key: string, make: () => T): T {
    const made = (this.#made.get(key) as T | undefined) ?? make();
    this.#made.set(key, made);
    return made;
  }

  #expect(key: string, read: Read): unknown {
    const found = read(this.#call);
    this.tags.set(key, [read, found]);
    return found;
  }

  #value(key: string, name: string, read: Read): AbstractValue {
    const { isDeviceArray } = this.#policy;
    const tag = this.#expect(key, (call) => tagOf(read(call), isDeviceArray)) as string;
    const value = read(this.#call);
    if (typeof value === "function") return this.#function(key, name, read as Read<AnyFunction>);
    const flag = (suffix: string, test: Read<boolean>): Value =>
      this.scalar(key + suffix, "uint8", (call) => Number(test(call))).cast("bool");
    switch (tag) {
      case "integer":
        return this.integer(key, read as Read<number>);
      case "float":
      case "unsafe integer":
        return floatInBothTypes(tag === "float" ? FRACTION : ANY_INTEGER, (type) => this.scalar(key, type, read));
      case "boolean":
        return bool(flag("", read as Read<boolean>));
      case "bigint": {
        const bits = this.scalar(key, "uint64", (call) => BigInt.asUintN(64, read(call) as bigint));
        const negative = flag(" sign", (call) => (read(call) as bigint) < 0);
        return { kind: "bigint", bits, negative, exact: this.#cx.b.constant("bool", 1) };
      }
      case "object":
        return this.#object(key, name, read as Read<Record<string, unknown>>);
      case "undefined":
        return UNDEFINED;
      default:
        if (typeof value === "object" && value !== null) return this.#array(key, name, read, tag);
        return refuse(
          `\`${name}\` is ${String(value)}, which a kernel can't use. Use a number, or a bigint of 64 bits.`,
        );
    }
  }

  #function(key: string, name: string, read: Read<AnyFunction>): AbstractValue {
    const cx = this.#cx;
    const fn = read(this.#call);
    // All of the library's functions have the same text.
    const { libraryName } = this.#policy;
    if (libraryName(fn))
      return libraryFunction(cx, this.#expect(`${key} name`, (call) => libraryName(read(call))) as string);
    const builtIn = globalFor(cx, fn);
    if (builtIn) return builtIn;
    const text = textOf(fn);
    const source = cx.facts.sources.get(text) ?? parseFunction(cx.settings.subject, text);
    cx.facts.sources.set(text, source);
    const path = cx.settings.outerNames.find((_, at) => key === `uses ${at}`) ?? [];
    const sharesThis =
      path.length === 1 ? source.tree.type === "ArrowFunctionExpression" : path.length === 2 && path[0] === "this";
    const owner = { key, read, sharesThis };
    return closureOf(cx, name, source.tree, { cells: new Map(), parent: undefined, source, path: "", owner });
  }

  #object(key: string, name: string, read: Read<Record<string, unknown>>): ObjectValue {
    const member = (field: string): AbstractValue | undefined =>
      this.#expect(`${key} has ${JSON.stringify(field)}`, (call) => field in read(call))
        ? this.#value(`${key} ${JSON.stringify(field)}`, `${name}.${field}`, (call) => read(call)[field])
        : undefined;
    return { kind: "object", name, member };
  }

  #array(key: string, name: string, read: Read, tag: string): ArrayValue {
    const cx = this.#cx;
    const dtype = LIST_TYPES[tag] ?? naming(cx.settings.subject, () => checkDType(tag));
    const readLength = this.#once(`read ${key}`, (): Read<number> => (call) => lengthOf(read(call) as DeviceArray));
    const length = this.integer(`length of ${key}`, readLength);
    const input = this.#once(key, () => {
      const type = storedTypeOf(dtype);
      const tables = this.arrays.filter(({ memory }) => memory.space === "constant").length;
      const small = fixedRange(between(0, CONSTANT_TABLE_BYTES / bytesOf(type)));
      const isConstant = isCaptured(key) && tables < CONSTANT_TABLES && cx.proves(length.range, small);
      const access = cx.facts.has(`${key} is written`) ? "write" : isConstant ? "constant" : "read";
      const made: ArrayInput = { name, read, memory: cx.b.buffer(type, access), isRead: false, writes: [] };
      this.arrays.push(made);
      return made;
    });
    const onRead = (): void => {
      input.isRead = true;
    };
    const onWrite = (elements: ValueRange): void => {
      if (isCaptured(key))
        refuse(`\`${name}\` comes from \`uses\`, and is read-only. Pass it as an argument to write it.`);
      cx.facts.learn(`${key} is written`);
      if (cx.flow.dryRuns === 0) input.writes.push(elements);
    };
    const conversion = tag === "clamped" || tag === "bool" ? tag : isHalf(dtype) ? dtype : undefined;
    const lengthIn = (passed: PassedNumbers): number => knownInteger(length) ?? passed(readLength);
    return { kind: "array", name, memory: input.memory, length, lengthIn, conversion, onRead, onWrite };
  }
}
