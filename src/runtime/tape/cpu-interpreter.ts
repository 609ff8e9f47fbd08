// The interpreter for CPUs. Each group takes an equal part of every instruction, row by row and in vectors.

import {
  CPU_CHAINS,
  foldAlone,
  foldAlong,
  foldStrip,
  hopefully,
  SHORT_LENGTH,
  STRIP_ROWS,
} from "../../codegen/fixed-order.js";
import { bytesOf, isComplex } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Instruction } from "../../graph/tape.js";
import { Builder } from "../../ir/builder.js";
import { type Kernel, MAX_LANES } from "../../ir/kernel.js";
import type { Reducer } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import {
  byKind,
  COST_PARAMETER,
  Descriptor,
  declareParameters,
  dispatch,
  fillAddresses,
  operandCount,
} from "./decoder.js";
import { DESCRIPTOR_WORDS, HEADER, SLOTS } from "./descriptor.js";

/** Groups' parts are multiples of this many positions, so that they are whole vectors and share no cache line. */
const PART_ALIGNMENT = 64;
/** Four registers of the narrowest kind. */
const VECTOR_BYTES = 64;
/** Fewer rows than this are folded faster in registers. */
const MIN_STRIP_ROWS = 128;

const all = (tests: readonly Value[]): Value => tests.reduce((x, y) => x.and(y));

/** Whether operands from `first` on can be taken in vectors along an axis. An input may stand still. */
const runAlong = (d: Descriptor, { dtypes }: Instruction, axis: number, first: number): Value =>
  all(
    dtypes.slice(first).map((dtype, k) => {
      const stride = d.stride(first + k, axis);
      return first + k === 0 ? stride.eq(bytesOf(dtype)) : stride.eq(bytesOf(dtype)).or(stride.eq(0));
    }),
  );

/** Calls `body` for each position up to `length`: in vectors as far as they go if `inVectors` holds, and then singly. */
function vectorsThenSingles(
  b: Builder,
  [start, end]: readonly Value[],
  lanes: number,
  inVectors: Value,
  body: (position: Value, lanes: number) => void,
): void {
  const split = lanes > 1 ? inVectors.select(start.plus(end.minus(start).and(-lanes)), start) : start;
  if (lanes > 1) b.for(start, split, lanes, (position) => body(position, lanes));
  b.for(split, end, 1, (position) => body(position, 1));
}

/** Calls `body` with each piece of this group's part that lies along one axis: its position, its length and its operands. */
function forEachRun(
  d: Descriptor,
  axis: number,
  operands: number,
  body: (position: Value, length: Value, places: Value[]) => void,
): void {
  const { b } = d;
  const count = d.word(HEADER.count);
  const [position, end] = [b.variable(b.int(0)), b.variable(count)];
  b.if(b.groupCount().gt(1), () => {
    const alignment = axis === 0 ? PART_ALIGNMENT : CPU_CHAINS;
    const share = count.minus(1).div(b.groupCount()).plus(alignment).and(-alignment);
    b.set(position, b.groupId().times(share));
    b.set(end, b.groupId().plus(1).times(share).min(count));
  });
  const starts = range(operands).map((operand) => d.start(operand));
  b.loop((runs) => {
    const first = b.get(position);
    b.breakIf(first.ge(b.get(end)), runs);
    const at = d.coordinates(first, axis);
    const length = d.length(axis).minus(at[0]).min(b.get(end).minus(first));
    const places = starts.map((start) => b.variable(start));
    b.if(first.gt(0), () => {
      for (const [operand, place] of places.entries()) b.set(place, d.place(starts[operand], operand, at));
    });
    body(
      first,
      length,
      places.map((place) => b.get(place)),
    );
    b.set(position, first.plus(length));
  });
}

function map(d: Descriptor, instruction: Instruction, first: Value, length: Value, places: readonly Value[]): void {
  const { dtypes, needs, explainFault } = instruction;
  const most = dtypes.some(isComplex) ? MAX_LANES / 2 : MAX_LANES;
  const lanes = needs || explainFault ? 1 : Math.min(most, VECTOR_BYTES / Math.max(...dtypes.map(bytesOf)));
  const scalars = d.scalars(instruction);
  const strides = range(operandCount(instruction)).map((operand) => d.stride(operand, 0));
  vectorsThenSingles(d.b, [length.like(0), length], lanes, runAlong(d, instruction, 0, 0), (k, count) => {
    const own = strides.map((stride, operand) => places[operand].add(k.cast(d.addressType).mul(stride)));
    instruction.run?.(d.step(instruction, own, first.plus(k), scalars, count));
  });
}

/** Folds the first of some rows that lie side by side, if there are many, and gives how many. */
function foldStrips(d: Descriptor, instruction: Instruction, rows: Value, starts: readonly Value[]): Value {
  const { b } = d;
  const [reducer, length] = [instruction.reducer as Reducer, d.length(0)];
  if (!reducer.sumsFloats || reducer.usually || reducer.types.length > 1) return rows.like(0);
  const lanes = Math.min(MAX_LANES, VECTOR_BYTES / bytesOf(reducer.types[0]));
  const suits = runAlong(d, instruction, 1, 0).and(length.gt(SHORT_LENGTH)).and(rows.ge(MIN_STRIP_ROWS));
  const end = suits.select(rows.and(-lanes), 0);
  b.for(0, end, STRIP_ROWS, (first) => {
    const placesOf = (row: Value): Value[] =>
      starts.map((start, operand) => start.add(first.plus(row).cast(d.addressType).mul(d.stride(operand, 1))));
    foldStrip(
      b,
      reducer,
      [end.minus(first).min(STRIP_ROWS), length],
      lanes,
      (row, position) => d.lifter(instruction, placesOf(row), lanes, 1)(position)[0],
      (row, state) => d.finish(instruction, placesOf(row)[0], state, lanes),
    );
  });
  return end;
}

function fold(d: Descriptor, instruction: Instruction): void {
  const { b } = d;
  const reducers = [instruction.reducer as Reducer];
  const length = d.length(0);
  const isContiguous = runAlong(d, instruction, 0, 1).and(length.gt(SHORT_LENGTH));
  forEachRun(d, 1, instruction.dtypes.length, (_, rows, starts) => {
    vectorsThenSingles(
      b,
      [foldStrips(d, instruction, rows, starts), rows],
      CPU_CHAINS,
      runAlong(d, instruction, 1, 0).and(isContiguous.not()),
      (row, lanes) => {
        const places = starts.map((start, operand) => start.add(row.cast(d.addressType).mul(d.stride(operand, 1))));
        const foldBy = (way: Parameters<typeof hopefully>[3]) => (): void =>
          d.finish(instruction, places[0], hopefully(b, reducers, lanes, way)[0], lanes);
        const alone = foldBy((some) => foldAlone(b, some, length, lanes, d.lifter(instruction, places, lanes, 1)));
        const along = foldBy((some) =>
          foldAlong(b, some, length, (start, end, add) =>
            vectorsThenSingles(b, [start, end], CPU_CHAINS, b.constant("bool", 1), (position, count) =>
              add(d.lifter(instruction, places, count)(position), count > 1 ? undefined : position),
            ),
          ),
        );
        if (lanes > 1) alone();
        else b.if(isContiguous, along, alone);
      },
    );
  });
}

function jobs(d: Descriptor, instruction: Instruction): void {
  forEachRun(d, 1, operandCount(instruction), (first, count, starts) =>
    d.b.for(0, count, 1, (job) => {
      const places = starts.map((start, operand) => start.add(job.cast(d.addressType).mul(d.stride(operand, 1))));
      d.runTeam(instruction, first.plus(job), places);
    }),
  );
}

export function cpuInterpreter(traits: Traits, instructions: readonly Instruction[]): Kernel {
  const b = new Builder("tape");
  const { tape, first, end, buffers } = declareParameters(b);
  const addresses = b.scratch("private", traits.addressType, SLOTS + 1);
  fillAddresses(b, addresses, buffers);
  b.for(first.times(DESCRIPTOR_WORDS), end.times(DESCRIPTOR_WORDS), DESCRIPTOR_WORDS, (at) => {
    const d = new Descriptor(b, traits, addresses, (word) => b.load(tape, at.plus(word)));
    const opcode = d.word(HEADER.opcode);
    const eachMap = (maps: Instruction[]): void =>
      forEachRun(d, 0, Math.max(...maps.map(operandCount)), (position, length, places) =>
        dispatch(b, opcode, instructions, maps, (instruction) => map(d, instruction, position, length, places)),
      );
    byKind(b, opcode, instructions, eachMap, (instruction) => (instruction.reducer ? fold : jobs)(d, instruction));
  });
  return { ...b.finish(), costParameter: COST_PARAMETER, isSmall: true };
}
