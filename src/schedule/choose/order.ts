// How a large float reduction shares a row between lanes and items. That sets its order of adding, so it follows from
// the reduction's own sizes and types, and never from what else is in its kernel.

import { lanesFor } from "../../codegen/launch.js";
import type { Traits } from "../../device/backend.js";
import type { ReduceRule } from "../../graph/rule.js";
import { isLargeAndRounds, type ScheduleNode } from "../node.js";

/** A float32 counts this far exactly. */
const EXACT_COUNT = 2 ** 24;

export function needsOwnLanes({ rule, inputs }: ScheduleNode): boolean {
  const { length, chunk = length } = rule as ReduceRule;
  return isLargeAndRounds(rule as ReduceRule) && !(inputs[0].dtype === "bool" && chunk <= EXACT_COUNT);
}

export const ownLanesOf = (traits: Traits, { dtype, inputs }: ScheduleNode): number =>
  lanesFor(traits, [dtype, ...inputs.map((input) => input.dtype)], 4);

/** Whether two reductions can share a CPU's loop with no change to the order of either. */
export function canSharePass(traits: Traits, x: ScheduleNode, y: ScheduleNode): boolean {
  if (!needsOwnLanes(x)) return !needsOwnLanes(y) || canSharePass(traits, y, x);
  return needsOwnLanes(y) ? ownLanesOf(traits, x) === ownLanesOf(traits, y) : !(y.rule as ReduceRule).reducer.append;
}
