// The code around a kernel's function: the item's place, the arguments, and where failures go.

import { range } from "../core/shape.js";
import { reportFault } from "../ir/faults.js";
import type { Memory, Triple } from "../ir/kernel.js";
import type { Report } from "./checks.js";
import type { Context } from "./context.js";
import { clearLocalMemory } from "./scratch.js";
import { refuse } from "./source.js";
import type { Frame } from "./translate.js";
import { COOPERATES, type Position, workItemObject } from "./work-item.js";

const RETURNS_A_VALUE =
  "This function returns a value and writes no array, but a kernel's result goes nowhere. " +
  "Store it, as in out[t.x] = ..., or use cl.map.";

/** The groups of a launch. */
export interface Grouping {
  /** The size that `t.localSize` gives. */
  readonly local: Triple;
  /** The group size of the IR. With no barriers or local memory it is 1, and `kernel/lowering.ts` forms the groups. */
  readonly physical: Triple;
}

export interface KernelShape {
  readonly name: string;
  readonly dimensions: number;
  readonly argumentNames: readonly string[];
  /** Whether an item that stops would leave the others of its group waiting at a barrier. */
  readonly barriersBlock: boolean;
  groupingFor(cooperates: boolean): Grouping;
}

function positionOf({ b }: Context, dimensions: number, { local }: Grouping, cooperates: boolean): Position {
  const all = range(dimensions);
  if (!cooperates) return { ids: all.map((d) => b.groupId(d)) };
  const inGroup = { localIds: all.map((d) => b.localId(d)), groupIds: all.map((d) => b.groupId(d)) };
  return { ids: all.map((d) => inGroup.groupIds[d].times(local[d]).plus(inGroup.localIds[d])), inGroup };
}

export function kernelFrame({ name, dimensions, argumentNames, barriersBlock, groupingFor }: KernelShape): Frame {
  return {
    name,
    groupSize: (facts) => groupingFor(facts.has(COOPERATES)).physical,
    build(cx, invoke): void {
      const { b, checks, inputs } = cx;
      const cooperates = cx.facts.has(COOPERATES);
      const grouping = groupingFor(cooperates);
      const position = positionOf(cx, dimensions, grouping, cooperates);
      const record = b.buffer("int32", "write");
      const locals: Memory[] = [];
      checks.continuesAfterFault = cooperates && barriersBlock;
      const work = (): void => {
        const args = argumentNames.map((_, at) => inputs.argument(at, argumentNames));
        const result = invoke([workItemObject(cx, position, grouping.local, locals), ...args], "effect");
        if (result.kind !== "undefined" && inputs.arrays.every(({ writes }) => writes.length === 0))
          refuse(RETURNS_A_VALUE);
      };
      const report: Report = (site, value): void => reportFault(b, record, site, value);
      const body = b.nest(() => checks.around(report, work), true);
      clearLocalMemory(b, locals);
      b.block(() => b.scope.statements.push(...body));
    },
  };
}
