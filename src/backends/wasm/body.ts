// Prints the statements of the IR into one WebAssembly function.
import { bytesOf, signedOfBytes } from "../../core/dtype.js";
import { DeviceError } from "../../core/errors.js";
import { range } from "../../core/shape.js";
import {
  type Body,
  isIntrinsic,
  isMathsOp,
  type Label,
  type MathsOp,
  type Memory,
  type Statement,
  type Variable,
  walk,
} from "../../ir/kernel.js";
import { asWhileLoop, breakOf, type WhileLoop } from "../../ir/loops.js";
import { prune } from "../../ir/prune.js";
import type { Value } from "../../ir/value.js";
import { atomic, load, loadEverywhere, type Place, store } from "./accesses.js";
import { hasRelaxedSimd } from "./assemble.js";
import { type Code, type FunctionCode, i32, op, opWith, type Register, temporary } from "./code.js";
import {
  anyLane,
  atWidth,
  type Form,
  formOf,
  type Held,
  hold,
  laneOf,
  pack,
  partCountOf,
  registerTypeOf,
  repeated,
  shuffle,
  splat,
  vectorConstant,
} from "./lanes.js";
import { HEAP_START } from "./layout.js";
import { scalarConstant } from "./scalars.js";
import { bitcast, cast, commonWidth, operate } from "./vectors.js";

/** What a body gets from the function and the module around it. */
export interface Surroundings {
  /** A parameter, or a part of the item's place in the launch. */
  input(value: Value): Held;
  baseOf(memory: Memory): Code;
  /** The index of the function that computes `op`. */
  callee(op: MathsOp, form: Form): number;
}

export interface Registers extends Held {
  readonly parts: readonly Register[];
}

export function registersFor(form: Form, make: (type: ReturnType<typeof registerTypeOf>) => Register): Registers {
  const { type, lanes, width } = form;
  return { type, lanes, width, parts: range(partCountOf(form)).map(() => make(registerTypeOf(form))) };
}

function constant(form: Form, value: number | bigint): Held {
  const scalar = scalarConstant(form.type, value);
  if (form.lanes === 1) return { ...form, parts: [scalar] };
  const vector = form.type === "bool" ? vectorConstant("int8", -value) : vectorConstant(form.type, value);
  return repeated(form, vector, scalar);
}

/** The longest loop test that is worth printing three times. */
const MAX_TEST_VALUES = 64;

function withoutConstants(index: Value): { rest: Value | undefined; constant: number } {
  const { instruction, args, known } = index;
  if (known !== undefined) return { rest: undefined, constant: Number(known) };
  const isSum = instruction.op === "plus" || instruction.op === "add";
  if (!isSum || args[1].known === undefined) return { rest: index, constant: 0 };
  const { rest, constant } = withoutConstants(args[0]);
  return { rest, constant: constant + Number(args[1].known) };
}

export class BodyPrinter {
  readonly #fn: FunctionCode;
  readonly #around: Surroundings;
  readonly #values = new Map<Value, Held>();
  /** The scalars that get splatted and, for those that have been loaded, a register full of them. */
  readonly #spread = new Map<Value, Code | undefined>();
  readonly variables = new Map<Variable, Registers>();

  constructor(fn: FunctionCode, around: Surroundings) {
    this.#fn = fn;
    this.#around = around;
  }

  print(body: Body): void {
    walk(body, (s) => s.kind === "value" && s.instruction.op === "splat" && this.#spread.set(s.args[0], undefined));
    this.#body(body);
  }

  #body(body: Body): void {
    for (const statement of body) this.#statement(statement);
  }

  #held(value: Value): Held {
    return this.#values.get(value) as Held;
  }

  #scalar(value: Value): Code {
    return this.#held(value).parts[0];
  }

  /** A mask variable keeps the width of its first use. */
  #registers(variable: Variable, width: number): Registers {
    const { type, lanes } = variable;
    const registers =
      this.variables.get(variable) ?? registersFor({ type, lanes, width }, (kind) => this.#fn.variable(kind));
    this.variables.set(variable, registers);
    return registers;
  }

  #statement(s: Statement): void {
    const fn = this.#fn;
    switch (s.kind) {
      case "value":
        this.#values.set(s, this.#value(s));
        break;
      case "set": {
        const value = this.#held(s.value);
        const registers = this.#registers(s.variable, value.width);
        atWidth(fn, value, registers.width).parts.forEach((part, index) => {
          fn.set(registers.parts[index], part);
        });
        break;
      }
      case "store":
        store(fn, this.#place(s.memory, s.index), this.#held(s.value));
        break;
      case "if":
        if (breakOf(s.whenTrue) && s.whenFalse.length === 0) {
          fn.branch(breakOf(s.whenTrue), this.#scalar(s.condition));
          break;
        }
        fn.nest(op("if", this.#scalar(s.condition)), s, () => {
          this.#body(s.whenTrue);
          if (s.whenFalse.length > 0) fn.add(op("else"));
          this.#body(s.whenFalse);
        });
        break;
      case "block":
        fn.nest(op("block"), s.label, () => this.#body(s.body));
        break;
      case "loop":
        fn.nest(op("block"), s.label, () => this.#loop(s.label, s.body));
        break;
      case "break":
        fn.branch(s.label);
        break;
      case "barrier":
        // Only a group of one item still has them.
        break;
      default:
        s satisfies never;
    }
  }

  /**
   * V8 sinks constants and invariant work into the loop that uses them, unless every way out of the loop passes the
   * use. So a test at the top moves to the bottom, with a copy of it ahead of the loop.
   */
  #loop(label: Label, body: Body): void {
    const fn = this.#fn;
    const loop = asWhileLoop(label, body);
    const test = ({ head, condition, goesOnIf }: WhileLoop, target: unknown, goesOn: boolean): void => {
      this.#body(head);
      fn.branch(target, goesOn === goesOnIf ? this.#scalar(condition) : op("i32.eqz", this.#scalar(condition)));
    };
    const rotates = loop && loop.head.length <= MAX_TEST_VALUES && !loop.head.some((s) => "memory" in s.instruction);
    if (rotates) test(loop, label, false);
    fn.nest(op("loop"), body, () => {
      if (loop && !rotates) test(loop, label, false);
      this.#body(rotates ? prune([...loop.head, ...loop.rest]) : (loop?.rest ?? body));
      if (rotates) test(loop, body, true);
      else fn.branch(body);
    });
  }

  /**
   * A constant term of an index goes into the instruction's offset. The rest may then point below the buffer, but
   * must not wrap below 0, so only offsets within the unused bottom of the memory qualify.
   */
  #place(memory: Memory, index: Value): Place {
    if (memory.isAnywhere) {
      const { rest, constant } = withoutConstants(index);
      const fits = rest !== undefined && constant >= 0 && constant < HEAP_START;
      const [address] = this.#held(fits ? rest : index).parts;
      return { base: index.type === "int64" ? op("i32.wrap_i64", address) : address, offset: fits ? constant : 0 };
    }
    const base = this.#around.baseOf(memory);
    const { rest, constant } = withoutConstants(index);
    const offset = constant * bytesOf(memory.type);
    // An offset can't be negative, so those share one lower base.
    const lowering = offset < 0 ? HEAP_START / 2 : 0;
    if (index.lanes === 1 && offset + lowering >= 0 && offset < HEAP_START) {
      const lowered = lowering ? op("i32.sub", base, i32(lowering)) : base;
      return { base: lowered, offset: offset + lowering, index: rest && this.#held(rest) };
    }
    return { base, offset: 0, index: this.#held(index) };
  }

  #value(value: Value): Held {
    const fn = this.#fn;
    const { instruction, type } = value;
    const form = formOf(type, value.lanes);
    const args = value.args.map((arg) => this.#held(arg));
    const scalars = args.map(({ parts }) => parts[0]);
    switch (instruction.op) {
      case "const":
        return constant(form, instruction.value);
      case "parameter":
      case "localId":
      case "groupId":
      case "groupCount":
        return this.#around.input(value);
      case "address": {
        const base = this.#around.baseOf(instruction.memory);
        return hold(fn, form, () => (type === "int64" ? op("i64.extend_i32_u", base) : base));
      }
      case "get": {
        const registers = this.#registers(instruction.variable, form.width);
        return hold(fn, registers, (part) => fn.snapshot(registerTypeOf(form), registers.parts[part]));
      }
      case "load": {
        const place = this.#place(instruction.memory, value.args[0]);
        if (!this.#spread.has(value)) return load(fn, form, place);
        const everywhere = loadEverywhere(fn, type, place);
        this.#spread.set(value, everywhere);
        return hold(fn, form, () => laneOf({ ...form, lanes: 2, parts: [everywhere] }, 0));
      }
      case "atomic": {
        const place = this.#place(instruction.memory, value.args[0]);
        return hold(fn, form, () => atomic(fn, instruction.update, type, place, scalars.slice(1)));
      }
      case "shuffle": {
        const width = commonWidth(args);
        const sources = args.map((x) => atWidth(fn, x, width));
        return shuffle(fn, sources, instruction.picks);
      }
      case "native":
        throw new DeviceError(
          `${instruction.callee.name} is OpenCL C, which the embedded device can't run. Use an OpenCL device.`,
        );
      case "splat": {
        const everywhere = this.#spread.get(value.args[0]);
        return everywhere ? repeated(form, everywhere, scalars[0]) : splat(fn, form, scalars[0]);
      }
      case "pack": {
        if (value.args.some(({ known }) => known === undefined)) return pack(fn, form, scalars);
        const lanes = value.args.map(({ known = 0 }) => (type === "bool" ? -known : known));
        const stored = type === "bool" ? signedOfBytes(1) : type;
        return hold(fn, form, (part) => vectorConstant(stored, ...lanes.slice((16 * part) / form.width)));
      }
      case "anyLane": {
        const [mask] = value.args;
        const isNegated = mask.instruction.op === "not";
        return hold(fn, form, () => anyLane(this.#held(isNegated ? mask.args[0] : mask), !isNegated));
      }
      case "cast":
        return cast(fn, args[0], type);
      case "bitcast":
        return bitcast(fn, args[0], form);
      default:
        // Unfused, it is a difference, which spares the three instructions that V8 takes to change a sign.
        if (instruction.op === "mad" && value.args[2].instruction.op === "neg" && !hasRelaxedSimd())
          return operate(fn, "sub", type, [
            operate(fn, "mul", type, args.slice(0, 2)),
            this.#held(value.args[2].args[0]),
          ]);
        if (isIntrinsic(instruction.op) || instruction.op === "call")
          throw new TypeError(`IR: the embedded device has no ${instruction.op}`);
        return isMathsOp(instruction.op)
          ? this.#call(instruction.op, form, args)
          : operate(fn, instruction.op, type, args);
    }
  }

  #call(maths: MathsOp, form: Form, args: readonly Held[]): Held {
    const fn = this.#fn;
    fn.add(opWith("call", this.#around.callee(maths, form), ...args.flatMap(({ parts }) => parts)));
    const result = registersFor(form, temporary);
    for (const register of result.parts.toReversed()) fn.set(register);
    return result;
  }
}
