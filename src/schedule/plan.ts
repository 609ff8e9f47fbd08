// The launches that compute a graph, with their buffers' lifetimes. A plan serves every graph of the same structure.
import { bytesOf } from "../core/dtype.js";
import { sizeOf } from "../core/shape.js";
import type { Device } from "../device/device.js";
import type { FaultExplainer } from "../device/faults.js";
import type { Program } from "../device/programs.js";
import type { Node } from "../graph/node.js";
import type { Slot } from "../graph/routine.js";
import type { Kernel, Triple } from "../ir/kernel.js";
import { launchesOf } from "./emit/launches.js";
import type { Argument } from "./emit/writer.js";
import { partition } from "./fuse/partition.js";
import type { FusionGroup } from "./group.js";
import { itemsOf, type ScheduleNode } from "./node.js";

/** Results of routines and reductions are kept in case they are read again, the last ones first, up to this much. */
const SPARE_RESULT_BYTES = 256 * 2 ** 20;

export type StepArgument =
  Exclude<Argument, { from: "slot" | "launch" }> | { readonly from: "buffer"; readonly buffer: number };

export interface Step {
  readonly program: Program;
  readonly groups: Triple;
  readonly arguments: readonly StepArgument[];
  /** The buffers that it is the first, and the temporary ones that it is the last, to use. */
  readonly opens: number[];
  readonly closes: number[];
  readonly bytes: number;
  /** What it stores and why, for `explain`. */
  readonly purpose: string;
  /** The buffer of the table that it helps to make. */
  readonly table: number | undefined;
}

export interface Plan {
  readonly steps: readonly Step[];
  /** Those of the steps, each once. */
  readonly programs: readonly Program[];
  /** An input's buffer has the position of its node. */
  readonly buffers: readonly { readonly bytes: number; readonly node: number | undefined; readonly kept: boolean }[];
  /** The nodes that end up computed. `sibling` picks one of a routine's further results, and is else -1. */
  readonly results: readonly { readonly node: number; readonly sibling: number; readonly buffer: number }[];
  /** The buffers whose contents depend on their key alone. */
  readonly tables: readonly { readonly buffer: number; readonly key: string }[];
  /** The nodes whose kernels may report an error. */
  readonly fallible: readonly { readonly node: number; readonly explain: FaultExplainer }[];
}

const bytesIn = ({ shape, dtype }: Slot): number => sizeOf(shape) * bytesOf(dtype);

const purposeOf = ({ outputs }: FusionGroup): string =>
  outputs.map(({ dtype, shape, reason }) => `${dtype}[${shape.join(", ")}]: ${reason}`).join("; ");

function keepSpareResults(items: readonly ScheduleNode[]): void {
  let room = SPARE_RESULT_BYTES;
  for (const item of items.toReversed()) {
    if (!item.slot || !(item.rule?.kind === "routine" || item.isLongReduction)) continue;
    // A later reduction may have to see through it: see `graph/grain.ts`.
    if (item.grain !== "rows") continue;
    // A routine with several results is always kept, since the others may be read only later.
    item.wanted ||= room > 0 || item.siblings.length > 0;
    room -= bytesIn(item.slot);
  }
}

/** `nodes` is the walk behind `roots`. */
export function makePlan(device: Device, nodes: readonly Node[], roots: readonly Node[], isSmall: boolean): Plan {
  const items = itemsOf(device.traits, nodes);
  for (const root of roots) items[root.position].wanted = true;
  const explainers = items.map(({ rule }) => rule?.explainFault);
  const groups = partition(device.traits, items);
  // A routine's plan grows with its arrays, so a job that can't fit is refused first.
  for (const { slot, siblings } of items)
    if (slot) for (const each of [slot, ...siblings]) device.pool.checkFits(bytesIn(each));
  keepSpareResults(items);

  const buffers: { bytes: number; node: number | undefined; kept: boolean }[] = [];
  const numbers = new Map<Slot, number>();
  const bufferOf = (slot: Slot, node?: number): number => {
    const number = numbers.get(slot) ?? buffers.push({ bytes: bytesIn(slot), node, kept: false }) - 1;
    numbers.set(slot, number);
    return number;
  };
  const results: Plan["results"][number][] = [];
  for (const { slot, rule, inputs, position: node, wanted, siblings } of items) {
    if (!slot) continue;
    if (!rule) bufferOf(slot, node);
    else if (rule.kind === "result") numbers.set(slot, bufferOf(inputs[0].siblings[rule.position - 1]));
    else if (rule.kind === "map" && rule.sameBytes && !groups.some(({ outputs }) => outputs.includes(items[node]))) {
      numbers.set(slot, bufferOf(inputs[0].slot as Slot));
    }
    if (!wanted || !rule || rule.kind === "result") continue;
    results.push(...[slot, ...siblings].map((each, k) => ({ node, sibling: k - 1, buffer: bufferOf(each) })));
  }
  for (const { buffer } of results) buffers[buffer].kept = true;

  const programs = new Map<Kernel, Program>();
  const fallible = new Set<number>();
  const lastUse = new Map<number, Step>();
  const tables = new Map<string, Slot>();
  const steps = groups.flatMap((group) =>
    launchesOf(device, group, tables).map(({ kernel, groups: grid, arguments: given, table: key }): Step => {
      const program = programs.get(kernel) ?? device.programs.intern(isSmall ? { ...kernel, isSmall } : kernel);
      programs.set(kernel, program);
      const used = given.flatMap((argument) => (argument.from === "slot" ? bufferOf(argument.slot) : []));
      const args = given.map((argument) => {
        if (argument.from === "fault") fallible.add(argument.node);
        return argument.from === "slot" ? { from: "buffer", buffer: bufferOf(argument.slot) } : argument;
      }) as StepArgument[];
      const own = [...new Set(used)].filter((buffer) => buffers[buffer].node === undefined);
      const bytes = used.reduce((sum, buffer) => sum + buffers[buffer].bytes, 0);
      const opens = own.filter((buffer) => !lastUse.has(buffer));
      const [purpose, table] = [purposeOf(group), key === undefined ? key : bufferOf(tables.get(key) as Slot)];
      const step = { program, groups: grid, arguments: args, opens, closes: [], bytes, purpose, table };
      for (const buffer of own) lastUse.set(buffer, step);
      return step;
    }),
  );
  // A table outlives the run: the pool keeps it.
  for (const slot of tables.values()) lastUse.delete(bufferOf(slot));
  for (const [buffer, step] of lastUse) if (!buffers[buffer].kept) step.closes.push(buffer);
  return {
    steps,
    programs: [...new Set(programs.values())],
    buffers,
    results,
    // Small work may run on the host, whose maths functions may round otherwise than the device's.
    tables: [...tables].map(([key, slot]) => ({ buffer: bufferOf(slot), key: `${key} ${isSmall}` })),
    fallible: [...fallible].map((node) => ({ node, explain: explainers[node] as FaultExplainer })),
  };
}
