// The GPU schedule: many items with one vector each, neighbours on neighbouring memory.
import { powerOfTwoAbove, powerOfTwoBelow, roundUp } from "../../core/rounding.js";
import { range, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { Index, newVariable } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { Reducer, State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { Accumulator, combineAll, combineLanes, identityOf, inBlocks } from "../accumulator.js";
import { type Domain, type ElementBody, flatLoop, type Scheduled, type WriterFactory } from "../domain.js";
import { Evaluator } from "../evaluate.js";
import type { Writer } from "../writer.js";
import { CrossTiling } from "./cross-tiling.js";
import { Row, type RowLayout, type RowPass } from "./rows.js";
import { combineTeams } from "./team.js";
import { vectorAt } from "./vector-loops.js";

const GROUP_SIZE = 256;
/** Below this many elements, more items do better than wider ones. */
const MIN_VECTORISED_SIZE = 2 ** 17;
const MAX_LANES = 16;
const TILE_SIDE = 32;
/** How many elements of a row an item takes if it can, and how many it may keep in registers. */
const USUAL_SHARE = 16;
const REGISTER_SHARE = 32;

/** Rounds up to one of four sizes for each power of two, which bounds both the variants and the waste. */
function fewSizesAbove(value: number): number {
  return roundUp(value, Math.max(1, powerOfTwoAbove(value) / 8));
}

export const groupSizeFor = ({ maxGroupSize }: Traits): number => Math.min(GROUP_SIZE, powerOfTwoBelow(maxGroupSize));

export function gpuForEach(
  traits: Traits,
  open: WriterFactory,
  domain: Domain,
  prepare: (writer: Writer) => ElementBody,
): Scheduled {
  const groupSize = groupSizeFor(traits);
  const writer = open(groupSize);
  const body = prepare(writer);
  const { b, indexType } = writer;
  const size = sizeOf(domain.shape);
  const lanes = size >= MIN_VECTORISED_SIZE ? domain.lanes : 1;

  const perRow = TILE_SIDE / lanes;
  const tiling = perRow <= groupSize ? CrossTiling.of(domain, groupSize / perRow, TILE_SIDE) : undefined;
  if (tiling) {
    const [top, left] = tiling.enter(writer, b.groupId());
    const item = b.localId().cast(indexType);
    const [row, column] = [top.plus(item.shr(Math.log2(perRow))), left.plus(item.and(perRow - 1).times(lanes))];
    const [height, width] = writer.sizes(tiling.row.max + 1, tiling.column.max + 1);
    b.if(row.lt(height).and(column.lt(width)), () => {
      writer.lowering.bind(tiling.row, row);
      vectorAt(writer, tiling.column, [column, width], lanes, () => body(tiling.at));
    });
    return { writer, groups: tiling.count };
  }

  const { variable, at } = flatLoop(domain.shape);
  const [first, [end]] = [b.globalId(0, indexType).times(lanes), writer.sizes(size)];
  b.if(first.lt(end), () => vectorAt(writer, variable, [first, end], lanes, () => body(at)));
  return { writer, groups: Math.ceil(size / lanes / groupSize) };
}

/** How the members of a team share the positions of a row. */
interface Walk {
  /** This member's state for each of the pass's reductions. */
  reduce(pass: RowPass): State[];
  forEach(length: number, body: (position: Index) => void): void;
}

/** Strides through the row in loops. */
function loopingWalk(writer: Writer, member: Value, teamSize: number, lanes: number): Walk {
  const { b } = writer;
  const stride = teamSize * lanes;
  const run = (length: number, start: Value, end: Value, body: (position: Index, lanes: number) => void): void => {
    const variable = newVariable(0, length - 1);
    b.for(start.plus(member.times(lanes)), end, stride, (first) => {
      vectorAt(writer, variable, [first, end], lanes, (count) => body(Index.of(variable), count));
    });
  };
  return {
    forEach: (length, body) => run(length, member.like(0), writer.size(length), body),
    reduce(pass: RowPass): State[] {
      const accumulators = pass.reducers.map((reducer) => new Accumulator(b, reducer, 1));
      inBlocks(b, accumulators, [...pass.span, stride], (start, end) => {
        run(pass.length, start, end, (position, count) => {
          for (const [k, state] of pass.lift(position).entries())
            accumulators[k].add(combineLanes(pass.reducers[k], state, count));
        });
      });
      return accumulators.map(({ state }) => state);
    },
  };
}

/** Has no loops, so what one pass loads or computes is still in registers for the next. */
function unrolledWalk(writer: Writer, member: Value, teamSize: number, lanes: number, length: number): Walk {
  const { b } = writer;
  const end = writer.size(length);
  const steps = range(fewSizesAbove(length / lanes / teamSize)).map((step) => {
    const first = member.plus(step * teamSize).times(lanes);
    // A member past the end repeats the last vector, and its result is ignored.
    return {
      active: first.lt(end),
      position: writer.index(first.min(end.minus(lanes)), length, { count: lanes, multipleOf: lanes }),
    };
  });
  return {
    forEach(_: number, body: (position: Index) => void): void {
      for (const { active, position } of steps) b.if(active, () => body(position));
    },
    reduce(pass: RowPass): State[] {
      const lifted = steps.map(({ position }) => pass.lift(position));
      const counted = (reducer: Reducer, k: number): State[] =>
        steps.map(({ active }, step) =>
          select(active, combineLanes(reducer, lifted[step][k], lanes), identityOf(b, reducer)),
        );
      return pass.reducers.map((reducer, k) => combineAll(reducer, counted(reducer, k)));
    },
  };
}

/** A team of neighbouring items takes each row. */
export function gpuRows(traits: Traits, open: WriterFactory, layout: RowLayout, widestLanes: number): Scheduled {
  const groupSize = groupSizeFor(traits);
  const writer = open(groupSize);
  const { b, indexType, specialised } = writer;
  const { loopLengths, rowCount, innerSize } = layout;
  const length = Math.max(...loopLengths);
  const rereads = loopLengths.length > 1 && loopLengths.every((other) => other === length) && !layout.passes[0].chunk;
  const unrolled = specialised && rereads && length > 1 && length <= groupSize * REGISTER_SHARE;
  const vectorised = specialised && (length % widestLanes === 0 || (!unrolled && length >= 4 * widestLanes));
  // Two loads in flight hide more of the wait for memory, in a loop whose body is too long for the compiler to unroll.
  const doubled = Math.min(MAX_LANES, 2 * widestLanes);
  const takesTwo = !unrolled && length % doubled === 0 && length >= groupSize * doubled;
  const lanes = !vectorised ? 1 : takesTwo ? doubled : widestLanes;
  // With few rows, larger teams keep more of the device busy.
  const share = rowCount * length >= 2 ** 22 ? Math.max(Math.min(USUAL_SHARE, length / 2), lanes) : lanes;
  const teamSize = Math.min(groupSize, specialised ? powerOfTwoAbove(length / share) : length > 256 ? groupSize : 32);

  const item = b.localId().cast(indexType);
  const member = item.and(teamSize - 1);
  const rowNumber = b
    .groupId()
    .cast(indexType)
    .times(groupSize / teamSize)
    .plus(item.shr(Math.log2(teamSize)));
  const [rows] = writer.sizes(rowCount);
  const { variable, at } = flatLoop(layout.rowShape);
  // Every item has to reach the barriers, so a team past the last row repeats it and stores nothing.
  writer.lowering.bind(variable, rowNumber.min(rows.minus(1)));
  const row = new Row(layout, new Evaluator(writer, layout.group), at);
  const walk = unrolled
    ? unrolledWalk(writer, member, teamSize, lanes, length)
    : loopingWalk(writer, member, teamSize, lanes);
  for (const each of layout.passes) {
    const pass = row.pass(each);
    pass.finish(combineTeams(b, traits, pass.reducers, walk.reduce(pass), teamSize));
  }
  b.if(rowNumber.lt(rows), () => {
    if (innerSize === 1) b.if(member.eq(0), () => row.storeOutputs());
    else walk.forEach(innerSize, (position) => row.storeOutputs(position));
  });
  return { writer, groups: Math.ceil((rowCount * teamSize) / groupSize) };
}
