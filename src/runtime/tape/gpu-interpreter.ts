// The interpreter for GPUs. All items share each instruction, and a barrier parts it from the next.

import { BLOCK_STEPS } from "../../codegen/accumulator.js";
import { foldAlone, foldChain, largeTeamOf, SHORT_LENGTH, SMALL_TEAM } from "../../codegen/fixed-order.js";
import { combineTeam } from "../../codegen/team.js";
import { powerOfTwoBelow, range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Instruction } from "../../graph/tape.js";
import { Builder } from "../../ir/builder.js";
import type { Kernel } from "../../ir/kernel.js";
import type { Reducer } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { byKind, Descriptor, declareParameters, dispatch, fillAddresses, operandCount } from "./decoder.js";
import { DESCRIPTOR_WORDS, HEADER, SLOTS } from "./descriptor.js";

/** Descriptors are fetched into local memory this many at a time, since a wait for each would double its time. */
const WINDOW = 32;

/** A larger group would leave each item too few registers for the maths functions. */
export const interpreterGroupSize = ({ maxGroupSize, subgroupSize }: Traits): number =>
  Math.min(subgroupSize > 1 ? 512 : 256, powerOfTwoBelow(maxGroupSize));

const itemCount = (b: Builder): Value => b.groupCount().times(b.groupSize[0]);

const placesAt = (d: Descriptor, starts: readonly Value[], at: readonly Value[]): Value[] =>
  starts.map((start, operand) => d.place(start, operand, at));

function map(d: Descriptor, opcode: Value, all: readonly Instruction[], maps: readonly Instruction[]): void {
  const { b } = d;
  const count = d.word(HEADER.count);
  const inTurns = maps
    .filter(({ needs }) => needs === "turns")
    .reduce((any, each) => any.or(opcode.eq(all.indexOf(each))), b.constant("bool", 0));
  const first = inTurns.and(b.globalId().gt(0)).select(count, b.globalId());
  b.if(first.lt(count), () => {
    const starts = range(Math.max(...maps.map(operandCount))).map((operand) => d.start(operand));
    b.for(first, count, inTurns.select(1, itemCount(b)), (position) => {
      const places = placesAt(d, starts, d.coordinates(position, 0));
      dispatch(b, opcode, all, maps, (instruction) =>
        instruction.run?.(d.step(instruction, places, position, d.scalars(instruction))),
      );
    });
  });
}

function fold(d: Descriptor, traits: Traits, instruction: Instruction): void {
  const { b } = d;
  const reducer = instruction.reducer as Reducer;
  const [rows, length] = [d.word(HEADER.count), d.length(0)];
  const starts = instruction.dtypes.map((_, operand) => d.start(operand));
  const alone = (): void =>
    b.for(b.globalId(), rows, itemCount(b), (row) => {
      const places = placesAt(d, starts, d.coordinates(row, 1));
      d.finish(instruction, places[0], foldAlone(b, [reducer], length, 1, d.lifter(instruction, places))[0]);
    });
  const inTeams = (size: number) => (): void => {
    const teams = b.groupSize[0] / size;
    const member = b.localId().and(size - 1);
    b.for(b.groupId().times(teams), rows, b.groupCount().times(teams), (first) => {
      // Every item has to reach the barriers, so a team past the last row folds nothing.
      const row = first.plus(b.localId().shr(Math.log2(size)));
      const places = placesAt(d, starts, d.coordinates(row.min(rows.minus(1)), 1));
      const [own] = foldChain(
        b,
        [reducer],
        row.lt(rows).select(length, 0),
        [member, size],
        d.lifter(instruction, places),
      );
      const total = combineTeam(b, traits, reducer, own, size);
      b.if(row.lt(rows).and(member.eq(0)), () => d.finish(instruction, places[0], total));
      if (size > traits.subgroupSize) b.barrier();
    });
  };
  b.if(length.le(SHORT_LENGTH), alone, () =>
    b.if(length.le(SMALL_TEAM * BLOCK_STEPS), inTeams(SMALL_TEAM), inTeams(largeTeamOf(traits))),
  );
}

function jobs(d: Descriptor, instruction: Instruction): void {
  const { b } = d;
  const starts = range(operandCount(instruction)).map((operand) => d.start(operand));
  b.for(b.groupId(), d.word(HEADER.count), b.groupCount(), (job) => {
    d.runTeam(instruction, job, placesAt(d, starts, d.coordinates(job, 1)));
    // PoCL miscompiles a loop with barriers that ends in work for only some items.
    b.barrier();
  });
}

export function gpuInterpreter(traits: Traits, instructions: readonly Instruction[]): Kernel {
  const size = interpreterGroupSize(traits);
  const b = new Builder("tape", [size, 1, 1]);
  const { tape, first, end, buffers } = declareParameters(b);
  const addresses = b.scratch("local", traits.addressType, SLOTS + 1);
  const window = b.scratch("local", "int32", WINDOW * DESCRIPTOR_WORDS);
  b.if(b.localId().eq(0), () => fillAddresses(b, addresses, buffers));
  b.for(first, end, WINDOW, (start) => {
    const words = end.minus(start).min(WINDOW).times(DESCRIPTOR_WORDS);
    b.for(b.localId(), words, size, (word) =>
      b.store(window, word, b.load(tape, start.times(DESCRIPTOR_WORDS).plus(word))),
    );
    b.barrier();
    b.for(0, words, DESCRIPTOR_WORDS, (at) => {
      const d = new Descriptor(b, traits, addresses, (word) => b.load(window, at.plus(word)));
      const opcode = d.word(HEADER.opcode);
      byKind(
        b,
        opcode,
        instructions,
        (maps) => map(d, opcode, instructions, maps),
        (instruction) => (instruction.reducer ? fold(d, traits, instruction) : jobs(d, instruction)),
      );
      b.barrier();
    });
  });
  return b.finish();
}
