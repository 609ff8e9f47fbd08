// Lets the tiles of one launch learn the total of all tiles before them, so that a long line is read only once. Groups
// wait for groups of lower number, which is safe only on NVIDIA: there they start in order, and once started, finish.
//
// Tiles come in legs of as many as a group has items. Each posts its own total, except the last of a leg, which posts
// everything so far. A tile thus adds up one post for each item at most, in an order that timing can't change.
import { bytesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { identityOf } from "../../schedule/accumulator.js";
import { Register } from "../places.js";
import { lossless } from "./carry.js";
import type { Monoid } from "./job.js";
import { scanTeam } from "./team-scan.js";

/** Each word of a post is stored in one piece with this mark, so no fence is needed. */
const POSTED = 1n << 32n;

export const groupsMayWait = (traits: Traits): boolean => traits.nvidiaArchitecture > 0;

/** Posts a tile's total, and gives that of the tiles before it. All items of the group must call it. */
export type Relay = (k: RoutineKernel, line: Value, tile: Value, total: State) => State;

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

export function openRelay(plan: RoutinePlan, narrow: Monoid, lines: number, tiles: number): Relay {
  const monoid = lossless(narrow);
  const words = monoid.types.reduce((sum, type) => sum + wordCount(type), 0);
  const board = plan.temporary({ shape: [lines * tiles * words], dtype: "uint64" });
  plan.forEach("clear", board.shape, (k, at) => k.store(board, at, [k.b.constant("uint64", 0)]));

  return (k, line, tile, narrowTotal) => {
    const { b } = k;
    const [leg] = b.groupSize;
    const memory = k.memory(board, "write");
    const item = b.localId().cast(k.indexType);
    const place = tile.and(leg - 1);
    const firstWord = (of: Value): Value => line.times(k.sizes(tiles)[0]).plus(of).times(words);
    const post = (when: Value, state: State): void =>
      b.if(when.and(item.eq(0)), () => {
        const first = firstWord(tile);
        for (const [position, word] of toWords(state).entries())
          b.atomic("exchange", memory, first.plus(position), word.cast("uint64").or(POSTED));
      });

    const total = monoid.widen(narrowTotal);
    post(place.ne(leg - 1), total);
    const awaited = tile.minus(place).plus(item).minus(1);
    const seen = new Register(b, identityOf(b, monoid));
    b.if(awaited.ge(0).and(awaited.lt(tile)), () => {
      const first = firstWord(awaited);
      b.loop((waiting) => {
        const posts = range(words).map((position) => b.poll(memory, first.plus(position)));
        const halves = posts.map((word) => word.cast("uint32"));
        seen.set(fromWords(b, monoid.types, halves));
        b.breakIf(posts.reduce((all, word) => all.and(word)).ge(POSTED), waiting);
      });
    });
    const before = scanTeam(k, plan.traits, monoid, seen.get(), leg).total;
    post(place.eq(leg - 1), monoid.combine(before, total));
    return monoid.narrow(before);
  };
}
