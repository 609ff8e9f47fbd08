// Leaves only bools and 32-bit types, in a kernel with no float64 and no vector arithmetic. A narrow integer is held in a
// whole one of the same sign, and a 64-bit one in a vector of two uint32. All memory becomes uint32, and a 64-bit
// parameter becomes two.
import { bytesOf, is64BitInteger, isInteger, isSigned } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import { Builder } from "../builder.js";
import type { Kernel, Memory, Parameter, Primitive, ScalarType, Statement, Variable } from "../kernel.js";
import type { Value } from "../value.js";
import { arithmetic, compare, mulhi, type Pair, quotient, select } from "./pairs.js";
import { Legaliser, passOf, subroutineFor } from "./subroutines.js";
import { Place } from "./word-memory.js";

const isNarrow = (type: ScalarType): boolean => isInteger(type) && bytesOf(type) < 4;

function holderOf(type: ScalarType): ScalarType {
  if (is64BitInteger(type)) return "uint32";
  return isNarrow(type) ? (isSigned(type) ? "int32" : "uint32") : type;
}

const halves = (x: Value): Pair => [x.lane(0), x.lane(1)];

/** The low bits of a 32-bit integer, as a value of `type`. */
function wrap(x: Value, type: ScalarType): Value {
  const [held, spare] = [x.bitcast(holderOf(type)), 32 - 8 * bytesOf(type)];
  if (!isNarrow(type)) return held;
  return isSigned(type) ? held.shl(spare).shr(spare) : held.and(-1 >>> spare);
}

function toWords(elements: readonly Value[], type: ScalarType): Value[] {
  if (is64BitInteger(type)) return elements.flatMap(halves);
  const [bits, perWord] = [8 * bytesOf(type), 4 / bytesOf(type)];
  const own = (element: Value): Value => (isSigned(type) && bits < 32 ? element.and(2 ** bits - 1) : element);
  return range(Math.ceil(elements.length / perWord)).map((word) =>
    elements
      .slice(word * perWord, (word + 1) * perWord)
      .map((element, k) =>
        own(element)
          .bitcast("uint32")
          .shl(k * bits),
      )
      .reduce((low, high) => low.or(high)),
  );
}

function elementOf(b: Builder, words: readonly Value[], type: ScalarType, lane: number): Value {
  const byte = lane * bytesOf(type);
  if (is64BitInteger(type)) return b.pack(words.slice(byte / 4, byte / 4 + 2));
  return wrap(words[byte >> 2].shr(8 * (byte & 3)), type);
}

function argumentFor(b: Builder, parameter: Parameter): Memory | Value {
  if (parameter.kind === "memory") return b.buffer("uint32", parameter.writable ? "write" : "read");
  const type = holderOf(parameter.type);
  return is64BitInteger(parameter.type) ? b.pack([b.scalar(type), b.scalar(type)]) : b.scalar(type);
}

/** These can give more bits than a narrow type has. */
const OVERFLOWING = new Set(["add", "sub", "mul", "neg", "abs", "not", "shl"]);

class WordWriter extends Legaliser {
  readonly #scratch = new Map<Memory, Memory>();
  readonly #pairs = new Map<Variable, Variable[]>();
  /** The lanes of what is loaded and stored in one piece. */
  readonly #vectors = new Map<Value, readonly Value[]>();

  constructor(kernel: Kernel) {
    const b = new Builder(kernel.name, kernel.groupSize);
    super(kernel, kernel.groupSize, { b, args: kernel.parameters.map((parameter) => argumentFor(b, parameter)) });
  }

  protected override typeOf(old: ScalarType): ScalarType {
    return holderOf(old);
  }

  protected override memory(old: Memory): Memory {
    if (old.isAnywhere) return this.b.anywhere("uint32");
    if (old.space !== "local" && old.space !== "private") return super.memory(old);
    const words = Math.ceil((old.length * bytesOf(old.type)) / 4);
    const memory = this.#scratch.get(old) ?? this.b.scratch(old.space, "uint32", words);
    this.#scratch.set(old, memory);
    return memory;
  }

  #halvesOf(old: Variable): Variable[] {
    const variables = this.#pairs.get(old) ?? [this.b.declare("uint32"), this.b.declare("uint32")];
    this.#pairs.set(old, variables);
    return variables;
  }

  #place(memory: Memory, index: Value): Place {
    return new Place(this.b, this.memory(memory), memory.type, this.use(index).lane(0).cast("uint32"));
  }

  #lanesOf(old: Value): readonly Value[] {
    return this.#vectors.get(old) ?? Array(old.lanes).fill(this.use(old));
  }

  /** Gives the first lane, which stands for a vector whose lanes are all alike. */
  #vector(old: Value, lanes: readonly Value[]): Value {
    this.#vectors.set(old, lanes);
    return lanes[0];
  }

  #call(subroutine: Kernel, type: ScalarType, args: readonly Value[]): Value {
    const words = args.flatMap((arg) => range(arg.lanes).map((half) => arg.lane(half)));
    const result = this.b.emit({ op: "call", subroutine: this.subroutine(subroutine) }, "uint32", 2, words);
    return elementOf(this.b, halves(result), type, 0);
  }

  #convert(x: Value, from: ScalarType, to: ScalarType): Value {
    if (to === "float32" || from === "float32") return x.cast(to);
    const low = from === "bool" ? x.cast("uint32") : x.lane(0);
    if (!is64BitInteger(to)) return wrap(low, to);
    if (is64BitInteger(from)) return x;
    const high = isSigned(from) ? x.shr(31).cast("uint32") : this.b.constant("uint32", 0);
    return this.b.pack([low.cast("uint32"), high]);
  }

  #wide(op: Primitive, old: Value, args: readonly Value[]): Value {
    const [{ b }, signed] = [this, isSigned(old.args[0].type)];
    const [x, y] = args.map(halves);
    if (old.type === "bool") return compare(op, x, y, signed);
    if (op === "select") return b.pack(select(args[0], y, halves(args[2])));
    if (op !== "div" && op !== "rem") return b.pack(arithmetic(op, x, y, signed));
    const whole = this.#call(subroutineFor("quotient", quotient, old.args), old.type, args);
    return op === "div" ? whole : b.pack(arithmetic("sub", x, arithmetic("mul", halves(whole), y, signed), signed));
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { b } = this;
    const { instruction, type, lanes } = old;
    const isWide = is64BitInteger(type);
    switch (instruction.op) {
      case "const": {
        const { value } = instruction;
        if (!isWide) return b.constant(holderOf(type), value);
        return b.pack([b.constant("uint32", value), b.constant("uint32", BigInt(value) >> 32n)]);
      }
      case "get":
        return isWide
          ? b.pack(this.#halvesOf(instruction.variable).map((half) => b.get(half)))
          : super.value(old, args);
      case "parameter":
      case "address":
        return super.value(old, args);
      case "splat":
        return args[0];
      case "pack":
        return this.#vector(old, args);
      case "shuffle":
        return this.#lanesOf(old.args[0])[instruction.picks[0]];
      case "load": {
        const words = this.#place(instruction.memory, old.args[0]).load(lanes, instruction.aligned);
        return this.#vector(
          old,
          range(lanes).map((lane) => elementOf(b, words, type, lane)),
        );
      }
      case "atomic": {
        const place = this.#place(instruction.memory, old.args[0]);
        const words = toWords(args.slice(1), type);
        if (!instruction.inHalves) return wrap(place.update(instruction.update, words[0], words[1]), type);
        place.addInHalves(words);
        return args[1];
      }
      case "call":
        return this.#call(instruction.subroutine, type, args);
      case "cast":
        return this.#convert(args[0], old.args[0].type, type);
      case "bitcast":
        return isWide ? args[0] : wrap(args[0], type);
      case "mulhi":
        return mulhi(args[0], args[1]);
      default:
        return this.#compute(instruction.op as Primitive, old, args);
    }
  }

  #compute(op: Primitive, old: Value, args: readonly Value[]): Value {
    const { type } = old;
    if (old.args.some((arg) => is64BitInteger(arg.type))) return this.#wide(op, old, args);
    if (!isNarrow(type)) return super.value(old, args);
    const spare = 32 - 8 * bytesOf(type);
    if (op === "clz")
      return args[0]
        .shl(spare)
        .clz()
        .min(32 - spare);
    if (op === "popcount") return args[0].shl(spare).popcount();
    return OVERFLOWING.has(op) ? wrap(super.value(old, args), type) : super.value(old, args);
  }

  protected override statement(s: Statement): void {
    if (s.kind === "store") {
      const words = toWords(this.#lanesOf(s.value), s.memory.type);
      this.#place(s.memory, s.index).store(words, s.value.lanes, s.aligned);
    } else if (s.kind === "set" && is64BitInteger(s.variable.type)) {
      for (const [half, variable] of this.#halvesOf(s.variable).entries())
        this.b.set(variable, this.use(s.value).lane(half));
    } else super.statement(s);
  }
}

/** A call then gives two words, of which a 32-bit result is the first. */
export const inWords = passOf(WordWriter);
