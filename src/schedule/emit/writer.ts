// A kernel under construction, together with where each of its arguments will come from.

import { isSpecialised } from "../../codegen/launch.js";
import { IndexLowering, type Numerals, type Ramp } from "../../codegen/lower-index.js";
import { MemoryAccess } from "../../codegen/memory-access.js";
import { partCount, storedTypeOf } from "../../core/dtype.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { KernelWriter, Lanes, Slot } from "../../graph/routine.js";
import { type Coords, flatten, Index, type IndexVariable, newVariable, unflatten } from "../../graph/symbolic.js";
import { Builder } from "../../ir/builder.js";
import { reportFault } from "../../ir/faults.js";
import type { Memory, ScalarType, Triple } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import { fromStored, toStored } from "../../ir/ops/half.js";
import type { Operand, Value } from "../../ir/value.js";
import type { ScheduleNode } from "../node.js";

/** Leaves 32-bit index arithmetic room for its intermediate sums. */
const MAX_NARROW_SIZE = 2 ** 30;
/** Larger strides and sizes are arguments, so that other shapes share the compiled kernel. */
const MAX_LITERAL = 16;
/** The bytes of arguments that a fusion group leaves for sizes and strides. Any more of them are compiled in. */
const SIZE_ARGUMENT_BYTES = 232;

export type Argument =
  | { readonly from: "slot"; readonly slot: Slot }
  | { readonly from: "constant"; readonly value: number }
  | { readonly from: "launch"; readonly position: number }
  | { readonly from: "node"; readonly node: number; readonly position: number }
  | { readonly from: "fault"; readonly node: number };

export type ElementBody = (at: Coords) => void;

/** One variable that counts through all of `shape`, and the coordinates that it stands for. */
export function flatLoop(shape: Shape): { variable: IndexVariable; at: Coords } {
  const variable = newVariable(0, sizeOf(shape) - 1);
  return { variable, at: unflatten(Index.of(variable), shape) };
}

export class Writer implements KernelWriter, Numerals {
  readonly b: Builder;
  readonly traits: Traits;
  readonly indexType: ScalarType;
  readonly specialised: boolean;
  readonly lowering: IndexLowering;
  /** One for each of the builder's parameters. */
  readonly arguments: Argument[] = [];
  readonly access: MemoryAccess;
  readonly #memories = new Map<Slot, Memory>();
  readonly #records = new Map<ScheduleNode, Memory>();
  readonly #constants = new Map<string, Value>();
  readonly #scalars = new Map<ScheduleNode, readonly Value[]>();
  #varying = 0;

  /** `largestSize` is the most elements of any array that the kernel indexes, stored or not. */
  constructor(name: string, groupSize: Triple, traits: Traits, largestSize: number) {
    this.b = new Builder(name, groupSize);
    this.traits = traits;
    this.indexType = largestSize > MAX_NARROW_SIZE ? "int64" : "int32";
    this.specialised = isSpecialised(largestSize);
    this.lowering = new IndexLowering(this.b, this.indexType, this);
    this.access = new MemoryAccess(this.b, traits, this.lowering, this.specialised);
  }

  size(value: number): Value {
    return this.#parameter(this.indexType, value, `size ${value}`);
  }

  sizes(...values: number[]): Value[] {
    return values.map((value) => this.#scalar(this.indexType, { from: "constant", value }));
  }

  numeral(value: number): Value {
    const literal = Math.abs(value) <= (this.specialised ? MAX_LITERAL : 1);
    return literal ? this.b.constant(this.indexType, value) : this.#parameter(this.indexType, value, `${value}`);
  }

  /** Granlund and Montgomery's method, for dividends below 2^31 and a divisor of at least 2. */
  reciprocal(by: number): readonly [Value, Value] {
    const bits = 32 - Math.clz32(by - 1);
    const multiplier = Number(((1n << BigInt(31 + bits)) + BigInt(by - 1)) / BigInt(by));
    if (this.numeral(by).known !== undefined)
      return [this.b.constant("uint32", multiplier), this.b.constant("uint32", bits - 1)];
    return [this.#parameter("uint32", multiplier, `1/${by}`), this.#parameter("uint32", bits - 1, `>>${by}`)];
  }

  varying(): Value {
    return this.#scalar(this.indexType, { from: "launch", position: this.#varying++ });
  }

  /** Binds a node's offsets, and gives its other run-time numbers. */
  numbersOf(node: ScheduleNode): readonly Value[] {
    let scalars = this.#scalars.get(node);
    if (!scalars) {
      const { offsetVariables, rule } = node;
      const number = (type: ScalarType, position: number): Value =>
        this.#scalar(type, { from: "node", node: node.position, position });
      for (const [position, offset] of offsetVariables.entries())
        this.lowering.bind(offset, number(this.indexType, position));
      scalars = rule?.scalarTypes?.map((type, position) => number(type, offsetVariables.length + position)) ?? [];
      this.#scalars.set(node, scalars);
    }
    return scalars;
  }

  memory(slot: Slot, access: "read" | "write"): Memory {
    let memory = this.#memories.get(slot);
    if (!memory) {
      memory = this.b.buffer(storedTypeOf(slot.dtype), access);
      this.arguments.push({ from: "slot", slot });
      this.#memories.set(slot, memory);
    }
    if (access === "write" && !memory.writable)
      throw new TypeError("IR: a kernel writes a slot that it took as read-only");
    return memory;
  }

  index(value: Value, length: number, lanes?: Lanes): Index {
    const variable = newVariable(0, length - 1);
    this.lowering.bind(variable, value, lanes);
    return Index.of(variable);
  }

  valueAt(index: Index): Value {
    return this.lowering.value(index);
  }

  load(slot: Slot, at: Coords): Element {
    return this.loadFrom(this.memory(slot, "read"), slot, at);
  }

  store(slot: Slot, at: Coords, element: Element): void {
    this.storeTo(this.memory(slot, "write"), slot, at, element);
  }

  /** Loads from any memory that is laid out as `layout`. */
  loadFrom(memory: Memory, layout: Slot, at: Coords): Element {
    const parts = this.access.load(memory, this.#ramp(layout, at), partCount(layout.dtype));
    return parts.map((part) => fromStored(part, layout.dtype));
  }

  storeTo(memory: Memory, layout: Slot, at: Coords, element: Element): void {
    this.access.store(
      memory,
      this.#ramp(layout, at),
      element.map((part) => toStored(part, layout.dtype)),
    );
  }

  /** Reports the first lane in which `condition` holds, through `node`'s fault record. */
  fail(node: ScheduleNode, condition: Value, value: Value, site: Operand = 0): void {
    if (condition.known === 0) return;
    let record = this.#records.get(node);
    if (!record) {
      record = this.b.buffer("int32", "write");
      this.arguments.push({ from: "fault", node: node.position });
      this.#records.set(node, record);
    }
    this.b.if(condition.anyLane(), () => {
      let culprit = value.lane(value.lanes - 1);
      for (let lane = value.lanes - 2; lane >= 0; lane--)
        culprit = condition.lane(lane).select(value.lane(lane), culprit);
      reportFault(this.b, record, site, culprit);
    });
  }

  #ramp({ shape, dtype }: Slot, at: Coords): Ramp {
    return this.lowering.ramp(flatten(at, shape).times(partCount(dtype)));
  }

  #scalar(type: ScalarType, argument: Argument): Value {
    this.arguments.push(argument);
    return this.b.scalar(type);
  }

  #parameter(type: ScalarType, value: number, key: string): Value {
    let parameter = this.#constants.get(key);
    if (!parameter) {
      if (this.#constants.size * (this.indexType === "int64" ? 8 : 4) >= SIZE_ARGUMENT_BYTES)
        return this.b.constant(type, value);
      parameter = this.#scalar(type, { from: "constant", value });
      this.#constants.set(key, parameter);
    }
    return parameter;
  }
}
