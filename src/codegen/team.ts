// Collectives of a team: neighbouring GPU items that work on one result. Each member gets the total of all their states.
import { bytesOf } from "../core/dtype.js";
import { range } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { Builder } from "../ir/builder.js";
import type { Reducer, State } from "../ir/ops/reducers.js";
import type { Operand, Value } from "../ir/value.js";
import { type Combiner, combineAll } from "./accumulator.js";
import { Register, Scratch } from "./variables.js";

/** Up to this many subgroups, every member reads all their totals. More are combined by shuffles again. */
const FEW_SUBGROUPS = 8;
/** Without subgroups, this many members first combine a share of the team each. */
const LEADERS = 16;

export const hasSubgroups = (traits: Traits): boolean => traits.subgroupSize > 1;

/** The value, of any type, of the item whose place in the subgroup differs in the bit `distance`. */
export function shuffleXor(b: Builder, value: Value, distance: number): Value {
  const exchange = (word: Value): Value => b.intrinsic("subgroupShuffleXor", "uint32", [word, b.int(distance)]);
  if (bytesOf(value.type) < 4) return exchange(value.cast("uint32")).cast(value.type);
  const words = value.bitcast("uint32");
  return b.pack(range(words.lanes).map((lane) => exchange(words.lane(lane)))).bitcast(value.type);
}

/** For emulated arithmetic, which costs far more than a barrier, both to run and to build: one copy of `combine`, in a loop. */
function combineInSteps(b: Builder, reducer: Combiner, own: State, size: number): State {
  const [item, shared] = [b.localId(), new Scratch(b, "local", reducer.types, b.groupSize[0])];
  const member = item.and(size - 1);
  shared.store(item, own);
  b.barrier();
  b.for(1, Math.log2(size) + 1, 1, (step) => {
    const half = b.int(size).shr(step);
    b.if(member.lt(half), () => shared.store(item, reducer.combine(shared.load(item), shared.load(item.plus(half)))));
    b.barrier();
  });
  return shared.load(item.minus(member));
}

/** All items of the group must get here. `size` is a power of two that divides the group's. */
export function combineTeam(b: Builder, traits: Traits, reducer: Combiner, own: State, size: number): State {
  const item = b.localId();
  const member = item.and(size - 1);
  const first = item.minus(member);
  if (size > 1 && !traits.float64 && reducer.types.includes("float64")) return combineInSteps(b, reducer, own, size);
  if (hasSubgroups(traits)) {
    const { subgroupSize } = traits;
    const inSubgroup = (start: State, count: number): State => {
      let state = start;
      for (let distance = 1; distance < count; distance *= 2) {
        const other = state.map((part) => shuffleXor(b, part, distance));
        state = reducer.combine(state, other);
      }
      return state;
    };
    if (size <= subgroupSize) return inSubgroup(own, size);
    const subgroups = size / subgroupSize;
    const shared = new Scratch(b, "local", reducer.types, b.groupSize[0] / subgroupSize);
    const total = inSubgroup(own, subgroupSize);
    b.if(item.and(subgroupSize - 1).eq(0), () => shared.store(item.shr(Math.log2(subgroupSize)), total));
    b.barrier();
    const stateOf = (subgroup: Operand): State => shared.load(first.shr(Math.log2(subgroupSize)).plus(subgroup));
    if (subgroups > FEW_SUBGROUPS && subgroups <= subgroupSize)
      return inSubgroup(stateOf(member.and(subgroups - 1)), subgroups);
    return combineAll(reducer, range(subgroups).map(stateOf));
  }
  if (size === 1) return own;
  const share = (state: State, when: Value): ((member: Operand) => State) => {
    const shared = new Scratch(b, "local", reducer.types, b.groupSize[0]);
    b.if(when, () => shared.store(item, state));
    b.barrier();
    return (other) => shared.load(first.plus(other));
  };
  let stateOf = share(own, b.constant("bool", 1));
  if (size > LEADERS) {
    const column = member.and(LEADERS - 1);
    const partial = new Register(b, own);
    b.if(member.lt(LEADERS), () => {
      const states = range(size / LEADERS).map((row) => stateOf(column.plus(row * LEADERS)));
      partial.set(combineAll(reducer, states));
    });
    stateOf = share(partial.get(), member.lt(LEADERS));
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
