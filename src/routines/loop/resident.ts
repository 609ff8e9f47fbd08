// A small loop as one kernel of one group. It makes the launches of its body's plan itself, one after another, and
// keeps their buffers in local memory, so the host takes no part in any step.
import { groupSizeFor } from "../../codegen/launch.js";
import { bytesOf, partCount, storedTypeOf } from "../../core/dtype.js";
import { powerOfTwoAbove, range, roundUp, sizeOf } from "../../core/shape.js";
import { localBudget, type Traits } from "../../device/backend.js";
import { type Body, firstNumberOf } from "../../graph/body.js";
import type { Node } from "../../graph/node.js";
import { laterResult } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { FAULT_WORDS } from "../../ir/faults.js";
import { contains, type Kernel, type Memory, type Parameter, type ScalarType } from "../../ir/kernel.js";
import { barrier, inlineLaunch, needsOwnGroup } from "../../ir/passes/inline.js";
import { anyOf, type Value } from "../../ir/value.js";
import type { Plan, StepArgument } from "../../schedule/plan.js";

/** More launches than this take too long to build as one kernel. */
const MAX_LAUNCHES = 48;
/** OpenCL promises a kernel 1,024 bytes of arguments, and a few are the loop's own. */
const MAX_ARGUMENTS = 120;
/** A larger group would leave each item too few registers. */
const MAX_GROUP_SIZE = 512;
/** What an array in local memory may be padded to. */
const LOCAL_ALIGNMENT = 128;
/** V8 moves to optimised code only between calls, so on a CPU the steps are shared among launches of growing length. */
const CPU_STEPS = { first: 64, growth: 4, last: 2 ** 30 };

const kernelsOf = ({ steps }: Plan): Kernel[] => steps.map(({ program }) => program.kernel);

/** Undefined if its kernels need different sizes. */
function groupSizeOf(traits: Traits, plan: Plan): number | undefined {
  const fixed = new Set(kernelsOf(plan).flatMap((kernel) => (needsOwnGroup(kernel) ? sizeOf(kernel.groupSize) : [])));
  if (fixed.size > 0) return fixed.size === 1 ? [...fixed][0] : undefined;
  const items = plan.steps.map(({ program, groups }) => sizeOf(program.kernel.groupSize) * sizeOf(groups));
  return groupSizeFor(traits, Math.min(MAX_GROUP_SIZE, powerOfTwoAbove(Math.max(1, ...items))));
}

/** The local memory that its kernels and their fault records leave. */
function roomBeside(traits: Traits, plan: Plan): number {
  const own = kernelsOf(plan).flatMap(({ scratch }) => scratch.filter(({ space }) => space === "local"));
  const bytes = own.reduce((sum, { type, length }) => sum + roundUp(length * bytesOf(type), LOCAL_ALIGNMENT), 0);
  return localBudget(traits.localMemoryBytes) - bytes - plan.fallible.length * LOCAL_ALIGNMENT;
}

/** The buffers of the plan that go in local memory. Some atomics work only in global memory. */
function localBuffersOf(traits: Traits, plan: Plan, body: Body): { buffers: Set<number>; carries: Set<number> } {
  let room = roomBeside(traits, plan);
  const fits = (bytes: number): boolean => {
    const padded = roundUp(bytes, LOCAL_ALIGNMENT);
    if (padded > room) return false;
    room -= padded;
    return true;
  };
  const shared = plan.steps.flatMap(({ program: { kernel }, arguments: args }) =>
    args.flatMap((argument, k) =>
      argument.from === "buffer" && isShared(kernel, kernel.parameters[k]) ? argument.buffer : [],
    ),
  );
  const carries = range(body.carries).filter((k) => fits(body.nodes[k].size * bytesOf(body.nodes[k].dtype)));
  const buffers = plan.buffers.flatMap(({ bytes, node }, k) =>
    node === undefined && bytes > 0 && !shared.includes(k) && fits(bytes) ? k : [],
  );
  return { buffers: new Set(buffers), carries: new Set(carries) };
}

const isShared = ({ body }: Kernel, memory: Parameter): boolean =>
  contains(body, (s) => s.kind === "value" && s.instruction.op === "atomic" && s.instruction.memory === memory);

/** Whether a `view` makes one buffer serve as two types. Inside one kernel, memory has a single type. */
function mixesTypes(plan: Plan, body: Body): boolean {
  const types = new Map<number, ScalarType>();
  const clashes = (buffer: number, type: ScalarType): boolean => {
    const { node } = plan.buffers[buffer];
    const known = node === undefined ? (types.get(buffer) ?? type) : storedTypeOf(body.nodes[node].dtype);
    types.set(buffer, known);
    return known !== type;
  };
  return (
    plan.steps.some(({ program: { kernel }, arguments: args }) =>
      args.some((argument, k) => argument.from === "buffer" && clashes(argument.buffer, kernel.parameters[k].type)),
    ) ||
    plan.results.some(
      ({ node, sibling, buffer }) => sibling < 0 && clashes(buffer, storedTypeOf(body.nodes[node].dtype)),
    )
  );
}

export function canBeResident(traits: Traits, plan: Plan, body: Body): boolean {
  const inGlobal = plan.buffers.filter(({ node }) => node === undefined).length;
  const buffers = body.parameters + body.results.length + inGlobal - localBuffersOf(traits, plan, body).buffers.size;
  return (
    plan.steps.length <= MAX_LAUNCHES &&
    buffers + firstNumberOf(body, body.nodes.length) <= MAX_ARGUMENTS &&
    roomBeside(traits, plan) >= 0 &&
    !mixesTypes(plan, body) &&
    groupSizeOf(traits, plan) !== undefined
  );
}

interface Copy {
  readonly to: Memory;
  readonly from: Memory;
  readonly node: Node;
  /** If given, `to` has a row for each step. */
  readonly row?: Value;
}

class LoopWriter {
  readonly #k: RoutineKernel;
  readonly #outer: RoutinePlan;
  readonly #plan: Plan;
  readonly #body: Body;
  readonly #inLocal: Set<number>;
  /** The first result is the count of steps. */
  readonly #results: Memory[];
  readonly #parameters: Memory[];
  readonly #buffers = new Map<number, Memory>();
  readonly #records: Map<number, Memory>;

  constructor(k: RoutineKernel, outer: RoutinePlan, plan: Plan, body: Body) {
    const { buffers, carries } = localBuffersOf(outer.traits, plan, body);
    [this.#k, this.#outer, this.#plan, this.#body, this.#inLocal] = [k, outer, plan, body, buffers];
    this.#results = range(1 + body.results.length).map((position) => k.memory(outer.result(position), "write"));
    this.#parameters = body.nodes.slice(0, body.parameters).map((node, position) => {
      if (position >= body.carries) return k.memory(outer.input(position), "read");
      return carries.has(position)
        ? k.b.scratch("local", storedTypeOf(node.dtype), lengthOf(node))
        : this.#results[1 + position];
    });
    this.#records = new Map(plan.fallible.map(({ node }) => [node, k.b.scratch("local", "int32", FAULT_WORDS)]));
  }

  /** Steps from `first` up to `end`, if the launches before it got that far. */
  write(first: Value, end: Value, isConditional: boolean): void {
    const { b } = this.#k;
    const [count] = this.#results;
    const goesOn = first.eq(0).or(b.load(count, 0).eq(first));
    b.if(goesOn, () => {
      this.#loadCarries(first.eq(0));
      const reached = b.variable(first);
      b.for(first, end, 1, (step, loop) => {
        const reasons = [...this.#records.values()].map((record) => b.load(record, 0).ne(0));
        if (isConditional) reasons.push(b.load(this.#parameters[0], 0).eq(0));
        if (reasons.length > 0) {
          const stops = anyOf(reasons);
          barrier(b);
          b.breakIf(stops, loop);
        }
        this.#step(step);
        b.set(reached, step.plus(1));
      });
      this.#copy(this.#carries((k) => ({ to: this.#results[1 + k], from: this.#parameters[k] })));
      b.if(b.localId().eq(0), () => {
        b.store(count, 0, b.get(reached));
        this.#reportFaults();
      });
    });
  }

  #carries(ends: (carry: number) => { to: Memory; from: Memory }): Copy[] {
    return range(this.#body.carries).map((k) => ({ ...ends(k), node: this.#body.nodes[k] }));
  }

  #loadCarries(isFirst: Value): void {
    const { b } = this.#k;
    const loadFrom = (source: (carry: number) => Memory) => (): void =>
      this.#copy(this.#carries((k) => ({ to: this.#parameters[k], from: source(k) })));
    b.if(
      isFirst,
      loadFrom((k) => this.#k.memory(this.#outer.input(k), "read")),
      loadFrom((k) => this.#results[1 + k]),
    );
    for (const record of this.#records.values()) b.if(b.localId().eq(0), () => b.store(record, 0, 0));
    barrier(b);
  }

  #step(step: Value): void {
    const { b } = this.#k;
    const { carries, results } = this.#body;
    for (const { program, groups, arguments: given } of this.#plan.steps) {
      const args = given.map((argument, k) => this.#argument(argument, program.kernel.parameters[k].type, step));
      inlineLaunch(program.kernel, groups, { b, args });
    }
    this.#copy(
      results.map((node, k) => ({
        node,
        from: this.#memoryOf(node),
        ...(k < carries ? { to: this.#parameters[k] } : { to: this.#results[1 + k], row: step }),
      })),
    );
    barrier(b);
  }

  #argument(argument: StepArgument, type: ScalarType, step: Value): Memory | Value {
    if (argument.from === "constant") return this.#k.b.constant(type, argument.value);
    if (argument.from === "buffer") return this.#buffer(argument.buffer, type);
    if (argument.from === "fault") return this.#records.get(argument.node) as Memory;
    if (this.#body.stepped.includes(argument.node)) return step.cast(type);
    return this.#k.scalars[firstNumberOf(this.#body, argument.node) + argument.position].cast(type);
  }

  #buffer(buffer: number, type: ScalarType): Memory {
    const { bytes, node } = this.#plan.buffers[buffer];
    if (node !== undefined) return this.#parameters[node];
    const length = bytes / bytesOf(type);
    const memory =
      this.#buffers.get(buffer) ??
      (this.#inLocal.has(buffer)
        ? this.#k.b.scratch("local", type, length)
        : this.#k.memory(this.#outer.temporary({ shape: [length], dtype: type }), "write"));
    this.#buffers.set(buffer, memory);
    return memory;
  }

  #memoryOf(node: Node): Memory {
    if (!node.op) return this.#parameters[node.position];
    const [owner, sibling] =
      node.op === laterResult ? [node.inputs[0], node.inputs[0].siblings.indexOf(node)] : [node, -1];
    const result = this.#plan.results.find((each) => each.node === owner.position && each.sibling === sibling);
    return this.#buffer(result?.buffer as number, storedTypeOf(node.dtype));
  }

  /** Arrays of one length are all loaded before any is stored, since carries may change places. */
  #copy(all: readonly Copy[]): void {
    const { b, traits } = { b: this.#k.b, traits: this.#outer.traits };
    const copies = all.filter(({ to, from }) => to !== from);
    for (const length of new Set(copies.map(({ node }) => lengthOf(node)))) {
      const alike = copies.filter(({ node }) => lengthOf(node) === length);
      const move = (lanes: number) => (position: Value) => {
        const values = alike.map(({ from }) => b.load(from, position, { lanes }));
        for (const [k, { to, row }] of alike.entries()) {
          const start = row?.cast(this.#k.indexType).times(length);
          b.store(to, start?.plus(position.cast(start.type)) ?? position, values[k]);
        }
      };
      const inVectors = traits.schedule === "cpu" ? length - (length % COPY_LANES) : 0;
      if (inVectors > 0) b.for(0, inVectors, COPY_LANES, move(COPY_LANES));
      if (inVectors < length) b.for(b.localId().plus(inVectors), length, b.groupSize[0], move(1));
    }
  }

  /** The loop's site tells both the node and that node's own site. A count of -1 stops the later launches. */
  #reportFaults(): void {
    const { b } = this.#k;
    for (const [position, record] of this.#records) {
      const [site, low, high] = range(FAULT_WORDS).map((word) => b.load(record, word));
      const value = high.cast("int64").shl(32).or(low.cast("uint32").cast("int64"));
      this.#k.fail(site.ne(0), value, site.minus(1).times(this.#body.nodes.length).plus(position));
      b.if(site.ne(0), () => b.store(this.#results[0], 0, -1));
    }
  }
}

const COPY_LANES = 8;

const lengthOf = ({ size, dtype }: Node): number => size * partCount(dtype);

/** Without `length`, it goes on for as long as its first carry is true. */
export function planResidentLoop(outer: RoutinePlan, plan: Plan, body: Body, length: number | undefined): void {
  const launch = outer.kernel("loop", groupSizeOf(outer.traits, plan) as number, (k) => {
    const [first, end] = [k.varying(), k.varying()].map((bound) => bound.cast("int64"));
    new LoopWriter(k, outer, plan, body).write(first, end.lt(0).select(end.like(2 ** 53), end), length === undefined);
  });
  let first = 0;
  const last = Math.min(length ?? Infinity, CPU_STEPS.last);
  for (let end = CPU_STEPS.first; outer.traits.schedule === "cpu" && end < last; end *= CPU_STEPS.growth) {
    launch(1, [first, end]);
    first = end;
  }
  launch(1, [first, length ?? -1]);
}
