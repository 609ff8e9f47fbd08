// Values from the host: arguments, what `uses` names, and the sizes of the launch. Each becomes a parameter, and the
// translation notes what kind of value it was made for.
import { bytesOf, checkDType, partOf } from "../core/dtype.js";
import type { Memory, Parameter, ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { type ArrayTest, type Call, type DeviceArray, lengthOf, type Read, tagOf } from "./call.js";
import type { Context } from "./context.js";
import { closureOf } from "./functions.js";
import { globalFor } from "./globals.js";
import { int, intConstant, typeFor } from "./integers.js";
import { between, INT32, type Interval, isWithin, point, SAFE } from "./interval.js";
import { float } from "./numbers.js";
import { dependencies, fixedRange, inputRange, type Range } from "./ranges.js";
import { type AnyFunction, parseFunction, refuse, textOf } from "./source.js";
import { bool, type Int, type ObjectThing, type Thing, type TypedArrayThing, UNDEFINED } from "./things.js";

export interface InputPolicy {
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
  readonly writes: Range[];
}

/** Devices promise 8 parameters in constant memory, and 64 KiB for them all. Other tables are in global memory. */
const CONSTANT_TABLES = 4;
const CONSTANT_TABLE_BYTES = 2 ** 14;
const CLASSES = [between(1, 2 ** 15), between(0, INT32.hi), INT32, SAFE];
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
  readonly #made = new Map<string, Value | Range | ArrayInput>();

  constructor(cx: Context, call: Call, policy: InputPolicy) {
    this.#cx = cx;
    this.#call = call;
    this.#policy = policy;
  }

  /** An array that is passed twice is one array, under its first name. */
  argument(position: number, names: readonly string[]): Thing {
    const { args } = this.#call;
    if (typeof args[position] !== "object")
      return this.#thing(`argument ${position}`, names[position], ({ args }) => args[position]);
    const first = this.#expect(`alias ${position}`, ({ args }) => args.indexOf(args[position])) as number;
    return this.#thing(`argument ${first}`, names[first], ({ args }) => args[first]);
  }

  captured(position: number, name: string): Thing {
    return this.#thing(`uses ${position}`, name, ({ captured }) => captured[position]);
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

  /** From the next pass on, the inputs behind an integer are constants, and other values of them translate anew. */
  requireConstant({ range }: Int): void {
    for (const { input } of dependencies([range])) if (input) this.#cx.facts.learn(`${input.name} is constant`);
  }

  /** For a divisor or a loop's bound, which a compiler can do much more with if it knows it. */
  preferConstant(x: Int): void {
    const { now } = x.range;
    if (!this.#policy.inlinesCaptured || now.lo !== now.hi) return;
    if (dependencies([x.range]).every(({ input }) => !input || isCaptured(input.name))) this.requireConstant(x);
  }

  #once<T extends Value | Range | ArrayInput>(key: string, make: () => T): T {
    const made = (this.#made.get(key) as T | undefined) ?? make();
    this.#made.set(key, made);
    return made;
  }

  #expect(key: string, read: Read): unknown {
    const found = read(this.#call);
    this.tags.set(key, [read, found]);
    return found;
  }

  #thing(key: string, name: string, read: Read): Thing {
    const { isDeviceArray } = this.#policy;
    const tag = this.#expect(key, (call) => tagOf(read(call), isDeviceArray)) as string;
    const value = read(this.#call);
    if (typeof value === "function") return this.#function(name, value as AnyFunction);
    const flag = (suffix: string, test: Read<boolean>): Value =>
      this.scalar(key + suffix, "uint8", (call) => Number(test(call))).cast("bool");
    switch (tag) {
      case "integer":
        return this.integer(key, read as Read<number>);
      case "float":
        return float(this.scalar(key, this.#cx.settings.float, read));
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

  #function(name: string, fn: AnyFunction): Thing {
    const cx = this.#cx;
    const builtIn = globalFor(cx, fn);
    if (builtIn) return builtIn;
    const text = textOf(fn);
    const source = cx.facts.sources.get(text) ?? parseFunction(cx.settings.subject, text);
    cx.facts.sources.set(text, source);
    return closureOf(cx, name, source.tree, { cells: new Map(), parent: undefined, source, path: "" });
  }

  #object(key: string, name: string, read: Read<Record<string, unknown>>): ObjectThing {
    const member = (field: string): Thing | undefined =>
      field in read(this.#call)
        ? this.#thing(`${key} ${JSON.stringify(field)}`, `${name}.${field}`, (call) => read(call)[field])
        : undefined;
    return { kind: "object", name, member };
  }

  #array(key: string, name: string, read: Read, tag: string): TypedArrayThing {
    const cx = this.#cx;
    const dtype = LIST_TYPES[tag] ?? checkDType(cx.settings.subject, tag);
    const lengthIn: Read<number> = (call) => lengthOf(read(call) as DeviceArray);
    const length = this.integer(`length of ${key}`, lengthIn);
    const input = this.#once(key, () => {
      const type = partOf(dtype);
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
    const onWrite = (elements: Range): void => {
      if (isCaptured(key))
        refuse(`\`${name}\` comes from \`uses\`, and is read-only. Pass it as an argument to write it.`);
      cx.facts.learn(`${key} is written`);
      if (cx.flow.rehearsals === 0) input.writes.push(elements);
    };
    const flavour = tag === "clamped" || tag === "bool" ? tag : undefined;
    return { kind: "array", name, memory: input.memory, length, lengthIn, flavour, onRead, onWrite };
  }
}
