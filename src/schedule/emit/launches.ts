// Where emitting starts: turns one fusion group into its kernels and their launches.

import { groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { bytesOf } from "../../core/dtype.js";
import { OutOfMemoryError } from "../../core/errors.js";
import { showMiB, sizeOf } from "../../core/shape.js";
import type { Device } from "../../device/device.js";
import type { ArrayType } from "../../graph/primitive.js";
import type { Launcher, RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { RoutineRule } from "../../graph/rule.js";
import { Index } from "../../graph/symbolic.js";
import { type Kernel, MAX_LANES, type Triple } from "../../ir/kernel.js";
import { acrossDomain, type Domain, elementwiseDomain, streamedDTypes } from "../choose/domain.js";
import { loadsBehind } from "../choose/loads.js";
import { groupSizeOver, RowLayout } from "../choose/rows.js";
import { wantsTiles } from "../choose/stencil.js";
import type { FusionGroup } from "../group.js";
import { type ScheduleNode, variablesOf } from "../node.js";
import { cpuForEach, cpuRows } from "./cpu.js";
import { Evaluator } from "./evaluate.js";
import { gpuForEach } from "./gpu.js";
import { gpuRows } from "./gpu-rows.js";
import { Row } from "./rows.js";
import { tiledKernel } from "./tile.js";
import { type Argument, type ElementBody, Writer } from "./writer.js";

const NAMED_OPS = 4;

export interface Launch {
  readonly kernel: Kernel;
  readonly groups: Triple;
  readonly arguments: readonly Argument[];
  /** The key of the table that it helps to make. */
  readonly table?: string;
}

const asTriple = (size: number | Triple): Triple => (typeof size === "number" ? [size, 1, 1] : size);

/** Named after its costliest operations, in the order in which they run. */
function nameOf({ members }: FusionGroup): string {
  const weight = (node: ScheduleNode): number => (node.rule?.kind === "reduce" ? Infinity : node.ownCost);
  const ops = [...members].reverse().filter((node) => !node.isView);
  const costliest = new Set(ops.toSorted((a, b) => weight(b) - weight(a) || 0).map(({ rule }) => rule?.name));
  const named = [...costliest].slice(0, NAMED_OPS);
  return [...new Set(ops.map(({ rule }) => rule?.name))].filter((name) => named.includes(name)).join("_") || "copy";
}

function largestSizeIn({ reached, members }: FusionGroup, others: readonly ArrayType[] = []): number {
  const spaces = [...members].map(({ rule, size }) => (rule?.kind === "reduce" ? rule.length : size));
  return Math.max(...[...reached, ...others].map(({ shape }) => sizeOf(shape)), ...spaces);
}

/** This and the other emitters write a kernel, and give the number of groups to launch. */
const forEach = (writer: Writer, domain: Domain, body: ElementBody): number =>
  (writer.traits.schedule === "gpu" ? gpuForEach : cpuForEach)(writer, domain, body);

function writeGroup(writer: Writer, group: FusionGroup, layout: RowLayout | undefined): number {
  const { traits } = writer;
  const evaluator = new Evaluator(writer, group);
  if (!layout) {
    if (wantsTiles(traits, group)) return tiledKernel(writer, group);
    return forEach(writer, elementwiseDomain(traits, group), (at) => evaluator.storeOutputs(at));
  }
  if (group.rows?.direction === "across")
    return forEach(writer, acrossDomain(traits, layout), (at) => new Row(layout, evaluator, at).runAlone());
  const lanes = lanesFor(traits, streamedDTypes(group), 4);
  return (traits.schedule === "gpu" ? gpuRows : cpuRows)(evaluator, layout, lanes);
}

function routineKernel(writer: Writer, group: FusionGroup, routine: ScheduleNode): RoutineKernel {
  const evaluator = new Evaluator(writer, group);
  return {
    b: writer.b,
    indexType: writer.indexType,
    offsets: routine.offsets,
    scalars: writer.numbersOf(routine),
    size: (value) => writer.size(value),
    sizes: (...values) => writer.sizes(...values),
    varying: () => writer.varying(),
    memory: (slot, access) => writer.memory(slot, access),
    index: (value, length, lanes) => writer.index(value, length, lanes),
    valueAt: (index) => writer.valueAt(index),
    load: (slot, at) => writer.load(slot, at),
    store: (slot, at, element) => writer.store(slot, at, element),
    fail: (condition, value, site) => writer.fail(routine, condition, value, site),
    read: (input, at) => evaluator.element(routine.inputs[input], at),
    write(at, element): void {
      const consumers = new Evaluator(writer, group);
      consumers.overrides.set(routine, () => element);
      consumers.storeOutputs(at);
    },
  };
}

function planRoutine(device: Device, group: FusionGroup, routine: ScheduleNode, tables: Map<string, Slot>): Launch[] {
  const { traits, memoryBytes } = device;
  const launches: Launch[] = [];
  const slots: ArrayType[] = [...routine.inputs, ...routine.siblings];
  const open = (name: string, groupSize: number | Triple): Writer =>
    new Writer(name, asTriple(groupSize), traits, largestSizeIn(group, slots));
  const launcher = (writer: Writer): Launcher => {
    const kernel = writer.b.finish();
    return (groups, varying = [], swap) => {
      const args = writer.arguments.map((argument): Argument => {
        if (argument.from === "launch") return { from: "constant", value: varying[argument.position] };
        return argument.from === "slot" ? { from: "slot", slot: swap?.get(argument.slot) ?? argument.slot } : argument;
      });
      if (!asTriple(groups).includes(0)) launches.push({ kernel, groups: asTriple(groups), arguments: args });
    };
  };
  const plan: RoutinePlan = {
    device,
    traits,
    inputs: routine.inputs.map(({ shape, dtype }) => ({ shape, dtype })),
    input: (position) => routine.inputs[position].slot as Slot,
    result: (position = 0) => (position === 0 ? (routine.slot as Slot) : routine.siblings[position - 1]),
    temporary({ shape, dtype }): Slot {
      // Planning a factorisation takes time in proportion to its side, so a hopeless one is stopped here.
      const bytes = sizeOf(shape) * bytesOf(dtype);
      if (bytes <= memoryBytes) return slots[slots.push({ shape, dtype }) - 1];
      throw new OutOfMemoryError(
        `${routine.rule?.name} needs ${showMiB(bytes)} to work in, and ${device.name} has ${showMiB(memoryBytes)}. Work in parts.`,
      );
    },
    table(key, make): Slot {
      const first = launches.length;
      if (!tables.has(key)) tables.set(key, make());
      launches.push(...launches.splice(first).map((launch) => ({ table: key, ...launch })));
      return tables.get(key) as Slot;
    },
    strideOf(input, axis): number {
      const node = routine.inputs[input];
      const variables = variablesOf(node.shape);
      const [largest] = loadsBehind([{ node, at: variables.map(Index.of) }]).sort((a, b) => b.size - a.size);
      return largest?.position.stride(variables[axis]) ?? 0;
    },
    kernel(name, groupSize, build): Launcher {
      const writer = open(name, groupSize);
      build(routineKernel(writer, group, routine));
      return launcher(writer);
    },
    forEach(name, shape, body, maxLanes = MAX_LANES, registers = undefined): void {
      if (sizeOf(shape) === 0) return;
      const lanes = Math.min(
        maxLanes,
        lanesFor(traits, slots.map(({ dtype }) => dtype).concat(routine.dtype), registers),
      );
      const domain = { shape, lanes, work: 8 * sizeOf(shape), firstMerged: Math.max(0, shape.length - 1) };
      const writer = open(name, groupSizeFor(traits));
      const k = routineKernel(writer, group, routine);
      const groups = forEach(writer, domain, (at) => body(k, at));
      launcher(writer)(groups);
    },
  };
  (routine.rule as RoutineRule).plan(plan);
  return launches;
}

/** `tables` are those that the plan's earlier routines have made. */
export function launchesOf(device: Device, group: FusionGroup, tables: Map<string, Slot>): Launch[] {
  if (group.routine) return planRoutine(device, group, group.routine, tables);
  const { traits } = device;
  const layout = group.rows && new RowLayout(group, group.rows);
  const size =
    layout && traits.schedule === "gpu" && group.rows?.direction === "along"
      ? groupSizeOver(traits, layout)
      : groupSizeFor(traits);
  const writer = new Writer(nameOf(group), asTriple(size), traits, largestSizeIn(group));
  const groups = writeGroup(writer, group, layout);
  return [{ kernel: writer.b.finish(), groups: asTriple(groups), arguments: writer.arguments }];
}
