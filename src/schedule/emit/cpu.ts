// The CPU schedule, for PoCL and WebAssembly alike: a few tasks, each one long loop over vectors.

import { Accumulator, combineLanes, foldVectors } from "../../codegen/accumulator.js";
import {
  type AddStates,
  CPU_CHAINS,
  foldAlone,
  foldAlong,
  hopefully,
  SHORT_LENGTH,
} from "../../codegen/fixed-order.js";
import { MAX_TASKS, splitRange } from "../../codegen/launch.js";
import { type Tail, vectorLoop } from "../../codegen/vector-loops.js";
import { partCount, storedTypeOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import { type Coords, Index, type IndexVariable, keyOf, newVariable, unflatten } from "../../graph/symbolic.js";
import type { Memory } from "../../ir/kernel.js";
import { equal, hasNaN } from "../../ir/ops/complex.js";
import { extreme, type Reducer, type State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import type { Domain } from "../choose/domain.js";
import { ownLanesOf } from "../choose/order.js";
import type { RowLayout } from "../choose/rows.js";
import { CPU } from "../choose/tuning.js";
import { crossTiling } from "./cross-tiling.js";
import type { Evaluator } from "./evaluate.js";
import { Row, type RowFold } from "./rows.js";
import { type ElementBody, flatLoop, type Writer } from "./writer.js";

function tailFor({ shape, lanes, work }: Domain, width: number): Tail {
  const matters = lanes >= 8 && width % lanes >= lanes / 4 && width < CPU.quarterTails.belowVectors * lanes;
  return matters && work <= CPU.quarterTails.elementCost * sizeOf(shape) ? "quarters" : "singles";
}

export function cpuForEach(writer: Writer, domain: Domain, body: ElementBody): number {
  const { b, lowering } = writer;
  const { shape, lanes, work } = domain;
  const sides = CPU.transposeTile;
  const tiling = crossTiling(domain, sides.rows, sides.columns);
  if (tiling) {
    const { groups, span } = splitRange(writer, tiling.count, work, 1);
    b.for(span[0], span[1], 1, (tile) => {
      const [top, left] = tiling.enter(writer, tile);
      const [height, width] = writer.sizes(tiling.row.max + 1, tiling.column.max + 1);
      b.for(top, top.plus(sides.rows).min(height), 1, (row) => {
        lowering.bind(tiling.row, row);
        vectorLoop(writer, tiling.column, [left, left.plus(sides.columns).min(width)], lanes, () => body(tiling.at));
      });
    });
    return groups;
  }

  const inner = shape.slice(domain.firstMerged);
  if (writer.specialised && lanes > 1 && sizeOf(inner) <= CPU.unrolledAxis && sizeOf(shape) > sizeOf(inner)) {
    const outer = flatLoop(shape.slice(0, domain.firstMerged));
    const { groups, span } = splitRange(writer, outer.variable.max + 1, work, CPU.taskAlignment);
    vectorLoop(writer, outer.variable, span, lanes, () => {
      for (let k = 0; k < sizeOf(inner); k++) body([...outer.at, ...unflatten(Index.of(k), inner)]);
    });
    return groups;
  }

  // Rows too short for a few vectors are walked as one run, at the price of a division in each lane.
  const split = sizeOf(inner) >= lanes ? domain.firstMerged : 0;
  const [rows, columns] = [flatLoop(shape.slice(0, split)), flatLoop(shape.slice(split))];
  const at: Coords = [...rows.at, ...columns.at];
  const alignment = sizeOf(shape) > CPU.taskAlignment * MAX_TASKS ? CPU.taskAlignment : lanes;
  const { groups, span } = splitRange(writer, sizeOf(shape), work, alignment);
  if (rows.variable.max === 0) {
    vectorLoop(writer, columns.variable, span, lanes, () => body(at));
    return groups;
  }
  const [width] = writer.sizes(columns.variable.max + 1);
  const tail = writer.specialised ? tailFor(domain, columns.variable.max + 1) : "singles";
  b.for(span[0].div(width), span[1].minus(1).div(width).plus(1), 1, (row) => {
    lowering.bind(rows.variable, row);
    const [start, end] = span.map((position) => position.minus(row.times(width)));
    vectorLoop(writer, columns.variable, [start.max(0), end.min(width)], lanes, () => body(at), tail);
  });
  return groups;
}

/** Keeps the group's expensive elements from the first pass that computes them for the passes after it. */
function cacheRows(evaluator: Evaluator, layout: RowLayout, position: IndexVariable, currentPass: () => number): void {
  const { writer } = evaluator;
  const caches = new Map<string, { memory: Memory; pass: number }>();
  const at = [Index.of(position)];
  for (const [k, node] of [...layout.group.rowCached].slice(0, CPU.rowCache.count).entries()) {
    const row = { shape: [position.max + 1], dtype: node.dtype };
    evaluator.overrides.set(node, (nodeAt, compute) => {
      const key = `${k} ${keyOf(nodeAt)}`;
      const memory = (): Memory =>
        writer.b.scratch("private", storedTypeOf(node.dtype), CPU.rowCache.length * partCount(node.dtype));
      const cache = caches.get(key) ?? { memory: memory(), pass: currentPass() };
      caches.set(key, cache);
      if (cache.pass < currentPass()) return writer.loadFrom(cache.memory, row, at);
      const element = compute();
      writer.storeTo(cache.memory, row, at, element);
      return element;
    });
  }
}

/** The totals of a pass over its span. */
function fold(
  writer: Writer,
  pass: Omit<RowFold, "finish">,
  position: IndexVariable,
  lanes: number,
  streams = 1,
): State[] {
  const { reducers, span } = pass;
  const tail = reducers.every(({ idempotent }) => idempotent) ? "overlap" : "singles";
  return foldVectors(writer.b, reducers, span, { lanes, streams }, (start, end, add) =>
    vectorLoop(writer, position, [start, end], lanes, (count) => add(pass.lift(Index.of(position)), count), tail),
  );
}

/** The same for a large float reduction: positions that a border leaves single still go to the lanes that they would have. */
function foldByLanes(writer: Writer, pass: RowFold, position: IndexVariable, lanes: number, streams: number): State[] {
  const { b } = writer;
  const at = Index.of(position);
  return foldVectors(b, pass.reducers, pass.span, { lanes, streams }, (start, end, add) => {
    const body = (count: number, meetsBorders?: boolean): void => {
      const states = pass.lift(at);
      if (count > 1 || !meetsBorders) {
        add(states, count);
        return;
      }
      const [own, waiting] = [
        writer.valueAt(at),
        states.map((state) => state.map(({ type }) => b.scratch("private", type, lanes))),
      ];
      const lane = own.and(lanes - 1);
      const collect = (): void => {
        for (const [k, state] of states.entries())
          for (const [part, value] of state.entries()) b.store(waiting[k][part], lane, value);
        b.if(lane.eq(lanes - 1), () =>
          add(
            waiting.map((parts) => parts.map((memory) => b.load(memory, 0, { lanes }))),
            lanes,
          ),
        );
      };
      b.if(own.lt(end.and(-lanes)), collect, () => add(states, 1));
    };
    vectorLoop(writer, position, [start, end], lanes, body, "aligned");
  });
}

/** The totals of a pass, in the fixed order. */
function foldInOrder(writer: Writer, pass: RowFold, position: IndexVariable): State[] {
  const { b, lowering } = writer;
  const at = Index.of(position);
  const liftOne = (value: Value): State[] => {
    lowering.bind(position, value);
    return pass.lift(at);
  };
  const walk = (start: Value, end: Value, add: AddStates): void => {
    const body = (lanes: number): void => add(pass.lift(at), lanes > 1 ? undefined : writer.valueAt(at));
    vectorLoop(writer, position, [start, end], CPU_CHAINS, body, "aligned");
  };
  const length = pass.span[1];
  return hopefully(b, pass.reducers, 1, (reducers) =>
    pass.length <= SHORT_LENGTH ? foldAlone(b, reducers, length, 1, liftOne) : foldAlong(b, reducers, length, walk),
  );
}

/** The first position in `span` whose value is `best`, the extreme of them all. `lift` gives a position and its value. */
function locate(
  writer: Writer,
  { lift, span, best }: { lift(at: Index): State; span: readonly Value[]; best: State },
  position: IndexVariable,
  lanes: number,
): State {
  const { b } = writer;
  const [place, ...value] = best;
  const first = extreme("min", place.type);
  const found = b.variable(place);
  b.block((done) => {
    const look = (count: number): void => {
      const [at, ...element] = lift(Index.of(position));
      const isBest = equal(element, value).or(hasNaN(element));
      b.if(isBest.anyLane(), () => {
        b.set(found, combineLanes(first, [isBest.select(at, first.identity[0])], count)[0]);
        b.break(done);
      });
    };
    vectorLoop(writer, position, span, lanes, look);
  });
  return [b.get(found), ...value];
}

/** For `argmax` and its kin: finds the best block by its values alone, and looks for the position in that one only. */
function search(writer: Writer, pass: RowFold, position: IndexVariable, lanes: number): State[] {
  const { b } = writer;
  const [start, end] = pass.span;
  const blockAt = (first: Value): [Value, Value] => [first, first.plus(CPU.search.block).min(end)];
  const bests = pass.reducers.map((reducer) => new Accumulator(b, reducer, 1));
  b.for(start, end, CPU.search.block, (first) => {
    const reducers = pass.reducers.map(({ values }) => values as Reducer);
    const lift = (at: Index): State[] => pass.lift(at).map((state) => state.slice(1));
    const values = fold(writer, { ...pass, reducers, lift, span: blockAt(first) }, position, lanes);
    for (const [k, best] of bests.entries()) best.add([first.cast(best.reducer.types[0]), ...values[k]]);
  });
  return bests.map(({ state: best }, k) => {
    const span = blockAt(best[0].cast(start.type).max(start));
    return locate(writer, { lift: (at) => pass.lift(at)[k], span, best }, position, lanes);
  });
}

/** Each task takes whole rows, and the lanes run along them. */
export function cpuRows(evaluator: Evaluator, layout: RowLayout, lanes: number): number {
  const { writer } = evaluator;
  const { b } = writer;
  const { groups, span } = splitRange(writer, layout.rowCount, layout.group.work, 1);
  const rows = flatLoop(layout.rowShape);
  // With one variable for all passes, an element has the same coordinates in each, and can be found in a cache.
  const [length] = layout.loopLengths;
  const alike = layout.loopLengths.every((other) => other === length) && layout.passes.every(({ chunk }) => !chunk);
  const shared = alike && length > 1 && length <= CPU.rowCache.length ? newVariable(0, length - 1) : undefined;
  let passNumber = 0;
  if (shared && writer.specialised) cacheRows(evaluator, layout, shared, () => passNumber);

  b.for(span[0], span[1], 1, (rowNumber) => {
    writer.lowering.bind(rows.variable, rowNumber);
    const row = new Row(layout, evaluator, rows.at);
    for (const each of layout.passes) {
      const pass = row.pass(each);
      const position = shared ?? newVariable(0, pass.length - 1);
      const length = each.chunk ?? each.length;
      const searches =
        writer.specialised && length >= CPU.search.fromLength && pass.reducers.every(({ values }) => values);
      const streamsOf = (count: number): number =>
        length >= CPU.streams.fromVectors * count && !pass.reducers.some(({ append }) => append)
          ? CPU.streams.count
          : 1;
      const ownLanes = pass.leader && ownLanesOf(writer.traits, pass.leader);
      if (pass.keepsOrder) pass.finish(foldInOrder(writer, pass, position));
      else if (ownLanes) pass.finish(foldByLanes(writer, pass, position, ownLanes, streamsOf(ownLanes)));
      else if (searches) pass.finish(search(writer, pass, position, lanes));
      else pass.finish(fold(writer, pass, position, lanes, passNumber === 0 ? streamsOf(lanes) : 1));
      passNumber++;
    }
    if (layout.innerSize === 1) row.storeOutputs();
    else {
      const position = shared ?? newVariable(0, layout.innerSize - 1);
      const ends = [b.constant(writer.indexType, 0), writer.size(layout.innerSize)];
      vectorLoop(writer, position, ends, lanes, () => row.storeOutputs(Index.of(position)));
    }
  });
  return groups;
}
