// Lists the row-major positions of a mask's true elements. Chunks are counted first, so that each knows where its own go.
// Both steps have one form for all sizes, on the tape, so a mask that shrinks in a loop needs no plan.
import { memo } from "../core/memo.js";
import { range, roundUp, sizeOf } from "../core/shape.js";
import { type ArrayType, primitive } from "../graph/primitive.js";
import {
  type Instruction,
  instruction,
  isDense,
  type Strided,
  type Tape,
  type TeamStep,
  viewOf,
} from "../graph/tape.js";
import { arithmetic } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import { scanTeam } from "../routines/scan/team-scan.js";

/** An item takes this many neighbouring elements at a time. */
const RUN = 16;
/** A chunk is a multiple of this, which is a run for each item of the largest group. */
const CHUNK_STEP = 512 * RUN;
/** Each chunk adds up the counts of all before it. */
const MAX_CHUNKS = 1024;

const chunkOf = (size: number): number => roundUp(size / MAX_CHUNKS, CHUNK_STEP);

/** What the items ahead of this one have, and what all have. */
function shareOut({ b, traits }: TeamStep, own: Value): { before: Value; total: Value } {
  if (b.groupSize[0] === 1) return { before: own.like(0), total: own };
  const { before, total } = scanTeam({ b }, traits, arithmetic("sum", own.type), [own], b.groupSize[0]);
  b.barrier();
  return { before: before[0], total: total[0] };
}

/** Calls `visit` with the item's runs of the job's chunk of operand 1, as zeros and ones. All items make as many calls. */
function forEachRun(step: TeamStep, visit: (flags: Value, start: Value) => void): void {
  const { b, position, scalars, load } = step;
  const [size, chunk] = scalars;
  const length = size.minus(position.cast("int64").times(chunk)).min(chunk).cast("int32");
  const rest = b.scratch("private", "uint8", RUN);
  b.for(0, length, RUN * b.groupSize[0], (tile) => {
    const start = tile.plus(b.localId().times(RUN));
    const ragged = (): Value => {
      b.store(rest, 0, b.constant("uint8", 0, RUN));
      b.for(start, length, 1, (at) => b.store(rest, at.minus(start), load(1, at)[0]));
      return b.load(rest, 0, { lanes: RUN });
    };
    const whole = (): Value => load(1, start, RUN)[0].cast("uint8");
    visit(b.choose(start.plus(RUN).le(length), { type: "uint8", lanes: RUN }, whole, ragged), start);
  });
}

/** The multiplication adds up a word's bytes in its highest one. */
function countOf(flags: Value): Value {
  const words = flags.bitcast("uint32");
  const bytes = range(words.lanes)
    .map((lane) => words.lane(lane))
    .reduce((sum, word) => sum.add(word));
  return bytes.mul(0x01010101).shr(24).cast("int32");
}

/** One of them must be true. */
function lastTrueIn(flags: Value): Value {
  const halves = flags.bitcast("uint64");
  const isUpper = halves.lane(1).ne(0);
  const zeros = flags.emitter.apply("clz", isUpper.select(halves.lane(1), halves.lane(0))).cast("int32");
  return isUpper.select(zeros.like(RUN - 1), RUN / 2 - 1).minus(zeros.shr(3));
}

const COUNT = instruction({
  name: "count",
  dtypes: ["int32", "uint8"],
  scalarTypes: ["int64", "int64"],
  runTeam(step): void {
    const { b } = step;
    const own = b.variable(b.int(0));
    forEachRun(step, (flags) => b.set(own, b.get(own).plus(countOf(flags))));
    const { total } = shareOut(step, b.get(own));
    b.if(b.localId().eq(0), () => step.store(b.int(0), [total]));
  },
});

const listing = memo((dtype: "int32" | "int64") =>
  instruction({
    name: "nonzero",
    dtypes: [dtype, "uint8", "int32"],
    scalarTypes: ["int64", "int64"],
    cost: 4,
    runTeam(step): void {
      const { b, position, scalars, load, store } = step;
      const cursor = b.variable(b.constant(dtype, 0));
      b.for(b.localId(), position, b.groupSize[0], (chunk) =>
        b.set(cursor, b.get(cursor).plus(load(2, chunk)[0].cast(dtype))),
      );
      b.set(cursor, shareOut(step, b.get(cursor)).total);
      const first = position.cast(dtype).times(scalars[1].cast(dtype));
      forEachRun(step, (flags, start) => {
        const count = countOf(flags);
        const { before, total } = shareOut(step, count);
        const ahead = b.get(cursor).plus(before.cast(dtype));
        b.if(count.gt(0), () => {
          // A CPU stores for a false element too, where a true one then writes over it, so that it has no branch to mispredict.
          const own = first.plus(start.cast(dtype));
          const [last, lastPlace] = [own.plus(lastTrueIn(flags).cast(dtype)), ahead.plus(count.minus(1).cast(dtype))];
          let place = ahead;
          for (const lane of range(RUN)) {
            const [flag, at] = [flags.lane(lane), place];
            if (b.groupSize[0] > 1) b.if(flag.ne(0), () => store(at, [own.plus(lane)]));
            else store(at.min(lastPlace), [own.plus(lane).min(last)]);
            place = place.plus(flag.cast(dtype));
          }
        });
        b.set(cursor, b.get(cursor).plus(total.cast(dtype)));
      });
    },
  }),
);

/** An instruction's last axis only tells its work, and all its positions must fit an int32. */
const MAX_STATED_WORK = 2 ** 19;

function emitForChunks(tape: Tape, job: Instruction, result: Strided, others: readonly Strided[]): void {
  const given = tape.input(0);
  const mask = isDense(given) ? given : tape.temporary(given.shape, given.dtype);
  if (mask !== given) tape.copy(mask, given);
  const size = sizeOf(mask.shape);
  const chunk = chunkOf(size);
  const shape = [Math.ceil(size / chunk), Math.min(size, chunk, MAX_STATED_WORK)];
  tape.emit(job, shape, [result, viewOf(mask, shape, [chunk, 1]), ...others], [size, chunk]);
}

/** For each chunk of a mask, how many of its elements are true. */
export const countChunks = primitive<undefined>({
  name: "countChunks",
  kind: "other",
  type: ([{ shape }]) => ({ shape: [Math.ceil(sizeOf(shape) / chunkOf(sizeOf(shape)))], dtype: "int32" }),
  positions: ({ inputs }) => inputs[0].size,
  interpret(tape) {
    const result = tape.result();
    emitForChunks(tape, COUNT, result, []);
    return result;
  },
});

/** Takes the mask and its chunks' counts, whose sum is the length in the params. */
export const compact = primitive<ArrayType & { readonly dtype: "int32" | "int64" }>({
  name: "compact",
  kind: "other",
  type: (_, type) => type,
  positions: ({ inputs }) => inputs[0].size,
  interpret(tape, { params: { dtype } }) {
    const result = tape.result();
    emitForChunks(tape, listing(dtype), viewOf(result, [], []), [viewOf(tape.input(1), [], [])]);
    return result;
  },
});
