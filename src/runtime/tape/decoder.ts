// The part of the interpreter that all devices share: reading a descriptor, and choosing its instruction's code.

import { bytesOf, type DType, isFloat, partCount, partOf, storedTypeOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Instruction, Step, TeamStep } from "../../graph/tape.js";
import type { Builder } from "../../ir/builder.js";
import { reportFault } from "../../ir/faults.js";
import type { Memory, ScalarType } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import { fromStored, toStored } from "../../ir/ops/half.js";
import type { Reducer, State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { AXES, HEADER, OPERAND, operandWord, SLOTS } from "./descriptor.js";

/** The interpreter's parameters: the tape, the range of descriptors to run, their cost for each group, and the buffers. */
export function declareParameters(b: Builder): { tape: Memory; first: Value; end: Value; buffers: Memory[] } {
  const [tape, first, end] = [
    b.buffer("int32", "read"),
    b.scalar("int32"),
    b.scalar("int32"),
    b.scalar("int32"),
  ] as const;
  return { tape, first, end, buffers: range(SLOTS).map(() => b.buffer("uint8", "write")) };
}

export const COST_PARAMETER = 3;

export function fillAddresses(b: Builder, table: Memory, buffers: readonly Memory[]): void {
  for (const [slot, memory] of buffers.entries())
    b.store(table, slot, b.emit({ op: "address", memory }, table.type, 1, []));
  b.store(table, SLOTS, 0);
}

/** Runs the code of the instruction that has this opcode, which is its place in `all`. `some` are the candidates. */
export function dispatch(
  b: Builder,
  opcode: Value,
  all: readonly Instruction[],
  some: readonly Instruction[],
  code: (instruction: Instruction) => void,
): void {
  if (some.length === 1) code(some[0]);
  if (some.length <= 1) return;
  const half = some.length >> 1;
  b.if(
    opcode.lt(all.indexOf(some[half])),
    () => dispatch(b, opcode, all, some.slice(0, half), code),
    () => dispatch(b, opcode, all, some.slice(half), code),
  );
}

/** Reductions and teams' jobs come after all other instructions, so that one comparison tells the two kinds apart. */
export function byKind(
  b: Builder,
  opcode: Value,
  all: readonly Instruction[],
  map: (maps: Instruction[]) => void,
  fold: (instruction: Instruction) => void,
): void {
  const [maps, folds] = [all.filter(({ run }) => run), all.filter(({ run }) => !run)];
  const isMap =
    maps.length === 0 || folds.length === 0 ? b.constant("bool", Number(folds.length === 0)) : opcode.lt(maps.length);
  b.if(
    isMap,
    () => map(maps),
    () => dispatch(b, opcode, all, folds, fold),
  );
}

/** With the place for its errors, if it has one. */
export const operandCount = ({ dtypes, explainFault }: Instruction): number => dtypes.length + (explainFault ? 1 : 0);

/** The descriptor that is being run. */
export class Descriptor {
  readonly b: Builder;
  readonly addressType: ScalarType;
  readonly word: (position: number) => Value;
  readonly #addresses: Memory;
  readonly #traits: Traits;

  constructor(b: Builder, traits: Traits, addresses: Memory, word: (position: number) => Value) {
    const words = new Map<number, Value>();
    this.b = b;
    this.addressType = traits.addressType;
    this.#traits = traits;
    this.#addresses = addresses;
    this.word = (position) => {
      if (!words.get(position)?.scope.open) words.set(position, word(position));
      return words.get(position) as Value;
    };
  }

  length(axis: number): Value {
    return this.word(HEADER.lengths + axis);
  }

  /** In bytes. */
  stride(operand: number, axis: number): Value {
    return this.word(operandWord(operand) + OPERAND.strides + axis).cast(this.addressType);
  }

  /** Operands that the instruction lacks give some address, which is never used. */
  start(operand: number): Value {
    const [low, high] = [OPERAND.low, OPERAND.high].map((word) => this.word(operandWord(operand) + word));
    const offset = this.addressType === "int32" ? low : this.#wide(low, high.shr(8));
    return this.b.load(this.#addresses, high.and(255).min(SLOTS)).add(offset);
  }

  /** The coordinates of a row-major position among the axes from `first` on, the innermost first. */
  coordinates(position: Value, first: number): Value[] {
    const { b } = this;
    const at = range(AXES - first).map((axis) => b.variable(axis === 0 ? position : position.like(0)));
    // Most instructions have one axis, and divisions are slow.
    const carry = (axis: number, rest: Value): void => {
      if (first + axis + 1 === AXES) return;
      const length = this.length(first + axis);
      b.if(rest.ge(length), () => {
        const outer = rest.cast("uint32").div(length.cast("uint32")).cast("int32");
        b.set(at[axis], rest.minus(outer.times(length)));
        b.set(at[axis + 1], outer);
        carry(axis + 1, outer);
      });
    };
    carry(0, position);
    return at.map((variable) => b.get(variable));
  }

  /** Where an operand is at the coordinates of the last axes. */
  place(start: Value, operand: number, at: readonly Value[]): Value {
    return at.reduce(
      (sum, index, k) => sum.add(index.cast(this.addressType).mul(this.stride(operand, AXES - at.length + k))),
      start,
    );
  }

  scalars(instruction: Instruction): Value[] {
    return (instruction.scalarTypes ?? []).map((type, k) => {
      const at = operandWord(operandCount(instruction)) + 2 * k;
      const bits = bytesOf(type) === 8 ? this.#wide(this.word(at), this.word(at + 1)) : this.word(at);
      return isFloat(type) ? bits.bitcast(type) : bits.cast(type);
    });
  }

  /** `lanes` neighbouring elements. */
  load(dtype: DType, address: Value, lanes = 1): Element {
    const [memory, parts] = [this.b.anywhere(storedTypeOf(dtype)), partCount(dtype)];
    if (lanes === 1)
      return range(parts).map((part) =>
        fromStored(this.b.load(memory, address.plus(part * bytesOf(memory.type))), dtype),
      );
    const all = fromStored(this.b.load(memory, address, { lanes: lanes * parts }), dtype);
    return parts === 1
      ? [all]
      : range(parts).map((part) => all.shuffle(range(lanes).map((lane) => lane * parts + part)));
  }

  /** Neighbouring elements, or one for all lanes if the stride is 0. */
  loadRun(dtype: DType, address: Value, lanes: number, stride: Value): Element {
    if (lanes === 1) return this.load(dtype, address);
    const { b } = this;
    const parts = range(partCount(dtype)).map(() => b.declare(partOf(dtype), lanes));
    const take = (count: number) => (): void => {
      for (const [k, part] of this.load(dtype, address, count).entries()) b.set(parts[k], part);
    };
    b.if(stride.eq(0), take(1), take(lanes));
    return parts.map((part) => b.get(part));
  }

  store(dtype: DType, address: Value, element: Element, lanes = 1): void {
    const memory = this.b.anywhere(storedTypeOf(dtype));
    const parts = element.map((part) => toStored(part, dtype).splat(lanes));
    if (lanes === 1 || parts.length === 1)
      for (const [k, part] of parts.entries()) this.b.store(memory, address.plus(k * bytesOf(memory.type)), part);
    else
      this.b.store(
        memory,
        address,
        parts[0].shuffle(
          range(2 * lanes).map((k) => (k % 2) * lanes + (k >> 1)),
          parts[1],
        ),
      );
  }

  /** An instruction's view of one position, or of `lanes` along the innermost axis, given where its operands are there. */
  step(
    instruction: Instruction,
    places: readonly Value[],
    position: Value,
    scalars: readonly Value[],
    lanes = 1,
  ): Step {
    const { b, addressType } = this;
    const { dtypes } = instruction;
    const at = (operand: number, ahead?: Value): Value =>
      ahead ? places[operand].add(ahead.cast(addressType).mul(bytesOf(dtypes[operand]))) : places[operand];
    return {
      b,
      scalars,
      position,
      read: (operand, ahead) => this.loadRun(dtypes[operand], at(operand, ahead), lanes, this.stride(operand, 0)),
      write: (element, ahead) => this.store(dtypes[0], at(0, ahead), element, lanes),
      atomic: (update, value, ahead) => void b.atomic(update, b.anywhere(value.type), at(0, ahead), value),
      count: (operand) =>
        lanes === 1 ? places[operand] : places[operand].add(b.ramp(addressType, lanes).mul(this.stride(operand, 0))),
      fail: (condition, value, site = 0) =>
        b.if(condition, () =>
          reportFault(b, b.anywhere("int32"), site, value, (word) => places[dtypes.length].plus(4 * word)),
        ),
    };
  }

  /** Runs the job at `position`. */
  runTeam(instruction: Instruction, position: Value, places: readonly Value[]): void {
    const { dtypes } = instruction;
    const { b, scalars, fail } = this.step(instruction, places, position, this.scalars(instruction));
    const at = (operand: number, ahead: Value): Value =>
      places[operand].add(ahead.cast(this.addressType).mul(bytesOf(dtypes[operand])));
    const load: TeamStep["load"] = (operand, ahead, lanes) => this.load(dtypes[operand], at(operand, ahead), lanes);
    const store: TeamStep["store"] = (ahead, element, lanes) => this.store(dtypes[0], at(0, ahead), element, lanes);
    instruction.runTeam?.({ b, traits: this.#traits, scalars, position, fail, load, store });
  }

  /** For a reduction: gives the state of a position, from where the operands are at the start of a row. */
  lifter(
    { dtypes, reducer }: Instruction,
    places: readonly Value[],
    lanes = 1,
    laneAxis = 0,
  ): (position: Value) => State[] {
    const strides = dtypes.map((_, operand) => [0, laneAxis].map((axis) => this.stride(operand, axis)));
    return (position) => {
      const args = dtypes.slice(1).map((dtype, k) => {
        const [step, laneStep] = strides[k + 1];
        return this.loadRun(dtype, places[k + 1].add(position.cast(this.addressType).mul(step)), lanes, laneStep);
      });
      return [
        (reducer as Reducer).lift(
          args,
          lanes > 1 && laneAxis === 0 ? position.plus(this.b.ramp("int32", lanes)) : position,
        ),
      ];
    };
  }

  finish(instruction: Instruction, place: Value, state: State, lanes = 1): void {
    const { divisor, finish } = instruction.reducer as Reducer;
    this.store(
      instruction.dtypes[0],
      place,
      finish(state, divisor === undefined ? undefined : this.scalars(instruction)[0]),
      lanes,
    );
  }

  #wide(low: Value, high: Value): Value {
    return high.cast("int64").shl(32).or(low.cast("uint32").cast("int64"));
  }
}
