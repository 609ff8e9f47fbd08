// The GPU schedule for reductions along rows: a team of neighbouring items takes each row, and walks it together.

import {
  Accumulator,
  BLOCK_STEPS,
  combineAll,
  combineInBlocks,
  combineLanes,
  identityOf,
  inBlocks,
  neutralOf,
  splitLanes,
} from "../../codegen/accumulator.js";
import { foldChain, foldShort } from "../../codegen/fixed-order.js";
import { combineTeams } from "../../codegen/team.js";
import { Register } from "../../codegen/variables.js";
import { vectorAt } from "../../codegen/vector-loops.js";
import { powerOfTwoAbove, range, roundUp } from "../../core/shape.js";
import { Index, newVariable } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { Reducer, State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { longestLoop, type RowLayout, sharingOf } from "../choose/rows.js";
import { GPU } from "../choose/tuning.js";
import type { Evaluator } from "./evaluate.js";
import { Row, type RowFold } from "./rows.js";
import { flatLoop, type Writer } from "./writer.js";

interface Walk {
  /** This member's state for each of the pass's reductions. */
  reduce(pass: RowFold): State[];
  /** `prepare` computes what goes to a position, and gives what stores it. */
  forEach(length: number, prepare: (position: Index) => () => void): void;
}

interface Member {
  readonly writer: Writer;
  /** Its place in the team. */
  readonly place: Value;
  readonly teamSize: number;
  /** How many neighbouring positions it takes at once. */
  readonly lanes: number;
}

/** Rounds up to one of four sizes for each power of two, so that few kernels are compiled and little work is wasted. */
function fewSizesAbove(value: number): number {
  return roundUp(value, Math.max(1, powerOfTwoAbove(value) / 8));
}

/** As a vector that falls apart at a border adds its lanes. */
const inLaneOrder = (reducer: Reducer, state: State, lanes: number): State =>
  lanes === 1
    ? state
    : combineInBlocks(
        reducer,
        splitLanes(
          state.map((part) => part.splat(lanes)),
          lanes,
        ),
        lanes,
      );

/** `count` vectors a team's width apart, with no loop. One past `end` repeats the last, and its result is ignored. */
function straightWalk(
  { writer, teamSize, lanes }: Member,
  [start, end]: readonly Value[],
  count: number,
  length: number,
  isWholeRow = false,
): Walk {
  const { b } = writer;
  const steps = range(count).map((step) => {
    const first = start.plus(step * teamSize * lanes);
    return {
      active: first.lt(end),
      position: writer.index(first.min(end.minus(lanes)), length, { count: lanes, multipleOf: lanes }),
    };
  });
  return {
    forEach(_, prepare): void {
      const stores = steps.map(({ position }) => prepare(position));
      for (const [step, { active }] of steps.entries()) b.if(active, stores[step]);
    },
    reduce(pass: RowFold): State[] {
      const lifted = steps.map(({ position }) => pass.lift(position));
      const counted = (reducer: Reducer, k: number): State[] =>
        steps.map(({ active }, step) =>
          select(
            active,
            (pass.leader ? inLaneOrder : combineLanes)(reducer, lifted[step][k], lanes),
            identityOf(b, reducer),
          ),
        );
      return pass.reducers.map((reducer, k) => {
        if (pass.keepsOrder) return foldShort(b, reducer, counted(reducer, k));
        if (!pass.leader || !isWholeRow) return combineAll(reducer, counted(reducer, k));
        return reducer.combine(identityOf(b, reducer), combineInBlocks(reducer, counted(reducer, k), BLOCK_STEPS));
      });
    },
  };
}

/** Has no loops, so what one pass loads or computes is still in registers for the next. */
function unrolledWalk(member: Member, length: number): Walk {
  const { writer, place, teamSize, lanes } = member;
  const count = fewSizesAbove(length / lanes / teamSize);
  return straightWalk(member, [place.times(lanes), writer.size(length)], count, length, true);
}

/** Strides through the row in loops. With a `batch`, each turn takes that many single positions and no vector. */
function loopingWalk(member: Member, batch = 1): Walk {
  const { writer, place, teamSize, lanes } = member;
  const { b } = writer;
  const stride = teamSize * lanes * batch;
  const turns = (start: Value, end: Value, turn: (span: readonly [Value, Value]) => void): void =>
    b.for(start.plus(place.times(lanes)), end, stride, (first) => turn([first, end]));
  const vector = (span: readonly Value[], length: number, body: (position: Index, lanes: number) => void): void => {
    const variable = newVariable(0, length - 1);
    vectorAt(writer, variable, span, lanes, (count) => body(Index.of(variable), count));
  };
  return {
    forEach(length, prepare): void {
      turns(place.like(0), writer.size(length), (span) => {
        if (batch > 1) straightWalk(member, span, batch, length).forEach(length, prepare);
        else vector(span, length, (position) => prepare(position)());
      });
    },
    reduce(pass: RowFold): State[] {
      if (pass.keepsOrder)
        return foldChain(b, pass.reducers, pass.span[1], [place, teamSize], (position) =>
          pass.lift(writer.index(position, pass.length)),
        );
      const accumulators = pass.reducers.map((reducer) => new Accumulator(b, reducer, 1));
      const add = (states: readonly State[], count = 1): void => {
        for (const [k, state] of states.entries()) accumulators[k].add(combineLanes(pass.reducers[k], state, count));
      };
      const addInLaneOrder = (span: readonly Value[]): void => {
        const totals = pass.reducers.map((reducer) => new Register(b, neutralOf(b, reducer)));
        vector(span, pass.length, (position, count) => {
          for (const [k, state] of pass.lift(position).entries()) {
            const [reducer, total] = [pass.reducers[k], totals[k]];
            total.set(count > 1 ? inLaneOrder(reducer, state, count) : reducer.combine(total.get(), state));
          }
        });
        add(totals.map((total) => total.get()));
      };
      inBlocks(b, accumulators, [...pass.span, stride], (start, end) => {
        turns(start, end, (span) => {
          if (batch > 1) add(straightWalk(member, span, batch, pass.length).reduce(pass));
          else if (pass.leader && lanes > 1) addInLaneOrder(span);
          else vector(span, pass.length, (position, count) => add(pass.lift(position), count));
        });
      });
      return accumulators.map(({ state }) => state);
    },
  };
}

export function gpuRows(evaluator: Evaluator, layout: RowLayout, widestLanes: number): number {
  const { writer } = evaluator;
  const { b, indexType, traits } = writer;
  const [groupSize] = b.groupSize;
  const { rowCount, innerSize } = layout;
  const { walk: kind, lanes, teamSize } = sharingOf(traits, layout, widestLanes, writer.specialised);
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
  const row = new Row(layout, evaluator, at);
  const own = { writer, place: member, teamSize, lanes };
  const walk =
    kind === "unrolled"
      ? unrolledWalk(own, longestLoop(layout))
      : loopingWalk(own, kind === "batched" ? GPU.raggedBatch : 1);
  for (const each of layout.passes) {
    const pass = row.pass(each);
    pass.finish(combineTeams(b, traits, pass.reducers, walk.reduce(pass), teamSize));
  }
  b.if(rowNumber.lt(rows), () => {
    if (innerSize === 1) b.if(member.eq(0), () => row.storeOutputs());
    else walk.forEach(innerSize, (position) => row.prepareOutputs(position));
  });
  return Math.ceil((rowCount * teamSize) / groupSize);
}
