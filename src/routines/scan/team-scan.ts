// Scans the states of a team of neighbouring GPU items.

import { identityOf, type Monoid } from "../../codegen/accumulator.js";
import { shuffleXor } from "../../codegen/team.js";
import { Scratch } from "../../codegen/variables.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { RoutineKernel } from "../../graph/routine.js";
import { select } from "../../ir/ops/complex.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { runningStates } from "./job.js";

/** Beyond a subgroup, states are shared through local memory, this many at each level. */
const SEGMENT = 16;

type InKernel = Pick<RoutineKernel, "b">;

export interface Scanned {
  /** All that lies ahead of this item's own state. */
  readonly before: State;
  readonly total: State;
}

function scanSubgroup(k: InKernel, monoid: Monoid, own: State, size: number): Scanned {
  let [before, total] = [identityOf(k.b, monoid), own];
  for (let distance = 1; distance < size; distance *= 2) {
    const other = total.map((part) => shuffleXor(k.b, part, distance));
    const upper = k.b.localId().and(distance).ne(0);
    before = select(upper, monoid.combine(other, before), before);
    total = monoid.combine(select(upper, other, total), select(upper, total, other));
  }
  return { before, total };
}

/** Scans each `count` neighbouring blocks of `width` items, whose items all have their block's state. */
function scanBlocks(k: InKernel, monoid: Monoid, own: State, width: number, count: number): Scanned {
  const { b } = k;
  const block = b.localId().shr(Math.log2(width));
  const place = block.and(count - 1);
  const shared = new Scratch(b, "local", monoid.types, b.groupSize[0] / width);
  const member = b.localId().and(width - 1);
  b.if(member.eq(0), () => shared.store(block, own));
  b.barrier();
  const blocks = range(count).map((other) => shared.load(block.minus(place).plus(other)));
  const running = runningStates(monoid, blocks);
  const before = running
    .slice(0, -1)
    .reduce((chosen, state, other) => select(place.gt(other), state, chosen), identityOf(k.b, monoid));
  return { before, total: running[count - 1] };
}

/**
 * All items of the group must get here, and in a loop they must pass a barrier before they come again. `size` is a
 * power of two that divides the group's.
 */
export function scanTeam(k: InKernel, traits: Traits, monoid: Monoid, own: State, size: number): Scanned {
  let width = Math.min(size, traits.subgroupSize);
  let { before, total } = scanSubgroup(k, monoid, own, width);
  for (; width < size; width *= SEGMENT) {
    const blocks = scanBlocks(k, monoid, total, width, Math.min(SEGMENT, size / width));
    [before, total] = [monoid.combine(blocks.before, before), blocks.total];
  }
  return { before, total };
}

/** The same for several states of each item, in the order of step first and item second. */
export function scanSteps(
  k: RoutineKernel,
  traits: Traits,
  monoid: Monoid,
  own: readonly State[],
  size: number,
): { before: readonly State[]; total: State } {
  const { b } = k;
  const steps = own.length;
  if (steps === 1) {
    const { before, total } = scanTeam(k, traits, monoid, own[0], size);
    return { before: [before], total };
  }
  // By way of local memory, each item gets neighbouring states. A gap after every 32 keeps the banks apart.
  const item = b.localId();
  const member = item.and(size - 1);
  const padded = (index: Value): Value => index.plus(index.shr(5));
  const first = item.minus(member).times(steps).plus(member);
  const striped = range(steps).map((step) => padded(first.plus(step * size)));
  const blocked = range(steps).map((step) => padded(item.times(steps).plus(step)));
  const shared = new Scratch(b, "local", monoid.types, Math.ceil((b.groupSize[0] * steps * 33) / 32));
  for (const [step, index] of striped.entries()) shared.store(index, own[step]);
  b.barrier();
  const neighbours = blocked.map((index) => shared.load(index));
  const running = runningStates(monoid, neighbours);
  const { before, total } = scanTeam(k, traits, monoid, running[steps - 1], size);
  for (const [step, index] of blocked.entries())
    shared.store(index, step === 0 ? before : monoid.combine(before, running[step - 1]));
  b.barrier();
  return { before: striped.map((index) => shared.load(index)), total };
}
