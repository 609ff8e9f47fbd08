// Decoupled look-back: each tile of one launch learns the total of all tiles before it, so a long line is read only once.
//
// Tiles come in windows of as many as a group has items. Each publishes its own total, except the last of a window, which
// publishes the total so far. A tile thus reads one status for each item at most, and adds them in a fixed order.

import { compensated, identityOf, type Monoid } from "../../codegen/accumulator.js";
import { Register } from "../../codegen/variables.js";
import { bytesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { scanTeam } from "./team-scan.js";

/** Each word of a status is stored in one piece with this flag, so no fence is needed. */
const READY = 1n << 32n;

export const canLookBack = (traits: Traits): boolean => traits.forwardProgress && traits.atomics64;

/** Publishes a tile's total, and gives that of the tiles before it. All items of the group must call it. */
export type LookBack = (k: RoutineKernel, line: Value, tile: Value, total: State) => State;

const wordCount = (type: ScalarType): number => Math.ceil(bytesOf(type) / 4);

const toWords = (state: State): Value[] =>
  state.flatMap((part) =>
    bytesOf(part.type) < 4
      ? part.cast("uint32")
      : range(wordCount(part.type)).map((k) => part.bitcast("uint32").lane(k)),
  );

function fromWords(b: Builder, types: readonly ScalarType[], words: readonly Value[]): State {
  const rest = [...words];
  return types.map((type) => {
    const own = b.pack(rest.splice(0, wordCount(type)));
    return bytesOf(type) < 4 ? own.cast(type) : own.bitcast(type);
  });
}

export function planLookBack(plan: RoutinePlan, narrow: Monoid, lines: number, tiles: number): LookBack {
  const monoid = compensated(narrow);
  const words = monoid.types.reduce((sum, type) => sum + wordCount(type), 0);
  const statuses = plan.temporary({ shape: [lines * tiles * words], dtype: "uint64" });
  plan.forEach("clear", statuses.shape, (k, at) => k.store(statuses, at, [k.b.constant("uint64", 0)]));

  return (k, line, tile, narrowTotal) => {
    const { b } = k;
    const [windowSize] = b.groupSize;
    const memory = k.memory(statuses, "write");
    const item = b.localId().cast(k.indexType);
    const place = tile.and(windowSize - 1);
    const firstWord = (of: Value): Value => line.times(k.sizes(tiles)[0]).plus(of).times(words);
    const publish = (when: Value, state: State): void =>
      b.if(when.and(item.eq(0)), () => {
        const first = firstWord(tile);
        for (const [position, word] of toWords(state).entries())
          b.atomic("exchange", memory, first.plus(position), word.cast("uint64").or(READY));
      });

    const total = monoid.widen(narrowTotal);
    publish(place.ne(windowSize - 1), total);
    const awaited = tile.minus(place).plus(item).minus(1);
    const seen = new Register(b, identityOf(b, monoid));
    b.if(awaited.ge(0).and(awaited.lt(tile)), () => {
      const first = firstWord(awaited);
      b.loop((waiting) => {
        const polled = range(words).map((position) => b.poll(memory, first.plus(position)));
        const halves = polled.map((word) => word.cast("uint32"));
        seen.set(fromWords(b, monoid.types, halves));
        b.breakIf(polled.reduce((all, word) => all.and(word)).ge(READY), waiting);
      });
    });
    const before = scanTeam(k, plan.traits, monoid, seen.get(), windowSize).total;
    publish(place.eq(windowSize - 1), monoid.combine(before, total));
    return monoid.narrow(before);
  };
}
