// Combines the states of a team of neighbouring GPU items, and gives every member the total.
import { bytesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Builder } from "../../ir/builder.js";
import type { NativeFunction, ScalarType } from "../../ir/kernel.js";
import type { Reducer, State } from "../../ir/ops/reducers.js";
import type { Operand, Value } from "../../ir/value.js";
import { type Combiner, combineAll } from "../accumulator.js";

export const WARP = 32;
/** Up to this many warps, every member reads all their totals. More are combined as a warp's items are. */
const FEW_WARPS = 8;
/** Without warps, this many members first combine a share of the team each. */
const LEADERS = 16;

const BUTTERFLY: NativeFunction = {
  name: "exchange_in_warp",
  pure: false,
  source: `uint exchange_in_warp(uint own, int distance) {
  uint other;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(own), "r"(distance));
  return other;
}`,
};

/** Whether a warp's items can exchange registers. */
export const hasWarps = (traits: Traits): boolean => traits.nvidiaArchitecture >= 30;

/** An array of states in local memory. */
export function sharedStates(
  b: Builder,
  types: readonly ScalarType[],
  length: number,
): { load(index: Operand): State; store(index: Operand, state: State): void } {
  const memories = types.map((type) => b.scratch("local", type, length));
  return {
    load: (index) => memories.map((memory, part) => b.load(memory, index).cast(types[part])),
    store(index, state): void {
      for (const [part, memory] of memories.entries()) b.store(memory, index, state[part]);
    },
  };
}

/** The value of the item whose place in the warp differs in the bit `distance`. NVIDIA only. */
export function fromPartner(b: Builder, value: Value, distance: number): Value {
  const exchange = (word: Value): Value => b.native(BUTTERFLY, "uint32", 1, [word, b.int(distance)]);
  if (bytesOf(value.type) < 4) return exchange(value.cast("uint32")).cast(value.type);
  const words = value.bitcast("uint32");
  return b.pack(range(words.lanes).map((lane) => exchange(words.lane(lane)))).bitcast(value.type);
}

/** All items of the group must get here. `size` is a power of two that divides the group's. */
export function combineTeam(b: Builder, traits: Traits, reducer: Combiner, own: State, size: number): State {
  const item = b.localId();
  const member = item.and(size - 1);
  const first = item.minus(member);
  if (hasWarps(traits)) {
    const inWarp = (start: State, count: number): State => {
      let state = start;
      for (let distance = 1; distance < count; distance *= 2) {
        state = reducer.combine(
          state,
          state.map((part) => fromPartner(b, part, distance)),
        );
      }
      return state;
    };
    if (size <= WARP) return inWarp(own, size);
    const warps = size / WARP;
    const shared = sharedStates(b, reducer.types, b.groupSize[0] / WARP);
    const total = inWarp(own, WARP);
    b.if(item.and(WARP - 1).eq(0), () => shared.store(item.shr(Math.log2(WARP)), total));
    b.barrier();
    const stateOf = (warp: Operand): State => shared.load(first.shr(Math.log2(WARP)).plus(warp));
    if (warps > FEW_WARPS) return inWarp(stateOf(member.and(warps - 1)), warps);
    return combineAll(reducer, range(warps).map(stateOf));
  }
  if (size === 1) return own;
  const share = (state: State, when: Value): ((member: Operand) => State) => {
    const shared = sharedStates(b, reducer.types, b.groupSize[0]);
    b.if(when, () => shared.store(item, state));
    b.barrier();
    return (other) => shared.load(first.plus(other));
  };
  let stateOf = share(own, b.constant("bool", 1));
  if (size > LEADERS) {
    const column = member.and(LEADERS - 1);
    const partial = own.map((part) => b.variable(part));
    b.if(member.lt(LEADERS), () => {
      const total = combineAll(
        reducer,
        range(size / LEADERS).map((row) => stateOf(column.plus(row * LEADERS))),
      );
      for (const [part, variable] of partial.entries()) b.set(variable, total[part]);
    });
    stateOf = share(
      partial.map((variable) => b.get(variable)),
      member.lt(LEADERS),
    );
  }
  return combineAll(reducer, range(Math.min(size, LEADERS)).map(stateOf));
}

/** Several reductions at once, so that they share their barriers. */
export function combineTeams(
  b: Builder,
  traits: Traits,
  reducers: readonly Reducer[],
  own: readonly State[],
  size: number,
): State[] {
  const apart = (joint: State): State[] => {
    const rest = [...joint];
    return reducers.map(({ types }) => rest.splice(0, types.length));
  };
  const joint: Combiner = {
    types: reducers.flatMap(({ types }) => types),
    combine(x, y) {
      const [xs, ys] = [apart(x), apart(y)];
      return reducers.flatMap((reducer, k) => reducer.combine(xs[k], ys[k]));
    },
  };
  return apart(combineTeam(b, traits, joint, own.flat(), size));
}
