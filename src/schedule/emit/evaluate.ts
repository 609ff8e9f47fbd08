// Emits the code for one element of a node: a load if it is stored, and else its rule applied to its inputs' elements.

import {
  Accumulator,
  BLOCK_STEPS,
  combineAll,
  combineInBlocks,
  foldAsVectors,
  inBlocks,
} from "../../codegen/accumulator.js";
import { type Fold, foldAlone, foldShort, hopefully, SHORT_LENGTH } from "../../codegen/fixed-order.js";
import { partCount, partOf, partTypesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import { SHORT_FOLD } from "../../graph/grain.js";
import type { Slot } from "../../graph/routine.js";
import type { ChooseRule, GatherRule, MapRule, Read, ReduceRule } from "../../graph/rule.js";
import { type Coords, Index, keyOf, newVariable } from "../../graph/symbolic.js";
import { unless } from "../../ir/maths/floats.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Reducer, State } from "../../ir/ops/reducers.js";
import type { Scope, Value } from "../../ir/value.js";
import { REDUCTION } from "../choose/tuning.js";
import type { FusionGroup, NodeAt } from "../group.js";
import { isLargeAndRounds, keepsOrder, mapReads, type ScheduleNode, sharesFold } from "../node.js";
import { foldInBlocks, inBatches, SHORT_BLOCK } from "./batches.js";
import type { Writer } from "./writer.js";

/** Supplies a node's element in a schedule's own way. `compute` is the usual one. */
export type Override = (at: Coords, compute: () => Element) => Element;

const ruleOf = ({ node }: NodeAt): ReduceRule => node.rule as ReduceRule;

/** Gives the reductions that need folding, and the way from their states to the elements of all. */
export function distinctFolds(
  writer: Writer,
  all: readonly NodeAt[],
): { reductions: NodeAt[]; finish(states: readonly State[]): Element[] } {
  const alike = (x: NodeAt, y: NodeAt): boolean => sharesFold(x.node, y.node) && keyOf(x.at) === keyOf(y.at);
  const reductions = all.filter((x, k) => all.findIndex((y) => alike(x, y)) === k);
  const finish = (states: readonly State[]): Element[] =>
    all.map((x) => {
      const { finish, divisor } = ruleOf(x).reducer;
      const state = states[reductions.findIndex((y) => alike(x, y))];
      return finish(state, divisor === undefined ? divisor : writer.size(divisor));
    });
  return { reductions, finish };
}

export class Evaluator {
  readonly writer: Writer;
  readonly overrides = new Map<ScheduleNode, Override>();
  readonly #group: FusionGroup;
  readonly #known = new Map<ScheduleNode, Map<string, { readonly element: Element; readonly scope: Scope }>>();

  constructor(writer: Writer, group: FusionGroup) {
    this.writer = writer;
    this.#group = group;
  }

  element(node: ScheduleNode, at: Coords): Element {
    const known = this.#known.get(node) ?? new Map();
    this.#known.set(node, known);
    const key = keyOf(at);
    const earlier = known.get(key);
    if (earlier?.scope.open) return earlier.element;
    const compute = (): Element => this.#compute(node, at);
    const element = this.overrides.get(node)?.(at, compute) ?? compute();
    known.set(key, { element, scope: this.writer.b.scope });
    return element;
  }

  /** Computes the group's outputs, and gives what stores them. Loads that come before all stores can overlap. */
  prepareOutputs(at: Coords): () => void {
    const { outputs } = this.#group;
    const elements = outputs.map((output) => this.element(output, at));
    return () => {
      for (const [position, { slot }] of outputs.entries()) this.writer.store(slot as Slot, at, elements[position]);
    };
  }

  storeOutputs(at: Coords): void {
    this.prepareOutputs(at)();
  }

  /** The state of one position of a reduction. */
  lift(node: ScheduleNode, at: Coords, position: Index): State {
    const rule = node.rule as ReduceRule;
    const indices = (rule.indices?.(at, position) ?? [position]).map((index) => this.writer.valueAt(index));
    return rule.reducer.lift(this.#read(node, rule.reads(at, position)), ...indices);
  }

  /** The positions that a reduction folds for its element `at`. */
  spanOf({ length, chunk }: ReduceRule, at: Coords): readonly [Value, Value] {
    const { writer } = this;
    if (chunk === undefined) return [writer.b.constant(writer.indexType, 0), writer.size(length)];
    const start = writer.valueAt(at[0]).times(writer.size(chunk));
    return [start, start.plus(writer.size(chunk)).min(writer.size(length))];
  }

  /** Folds reductions of one length in one loop, each lane for itself. */
  fold(all: readonly NodeAt[]): Element[] {
    const { writer } = this;
    const { b } = writer;
    const { reductions, finish } = distinctFolds(writer, all);
    const rules = reductions.map(ruleOf);
    const [{ length, chunk }] = rules;
    const reducers = rules.map(({ reducer }) => reducer);
    const lifted = (position: Index): State[] => reductions.map(({ node, at }) => this.lift(node, at, position));
    const cost = reductions.reduce((sum, { node }) => sum + this.#loopCost(node), 0);
    const lanes = Math.max(...reductions.map(({ at }) => this.lanesOf(at)));
    const inRegisters = reductions[0].node.fitsRegisters && (lanes === 1 || writer.traits.schedule === "cpu");
    const short = inRegisters || length <= REDUCTION.unroll.length;
    const unrolls =
      writer.specialised && chunk === undefined && short && cost <= (inRegisters ? 2 : 1) * REDUCTION.unroll.cost;
    const unrolled = (combine: (reducer: Reducer, states: State[]) => State): State[] => {
      const steps = range(length).map((position) => lifted(Index.of(position)));
      const statesOf = (k: number): State[] => steps.map((step) => step[k]);
      return rules.map(({ reducer }, k) => combine(reducer, statesOf(k)));
    };
    if (rules.some(keepsOrder)) {
      if (unrolls && length <= SHORT_LENGTH)
        return finish(unrolled((reducer, states) => foldShort(b, reducer, states)));
      const fold: Fold = (some) =>
        foldAlone(b, some, writer.size(length), lanes, (position) => lifted(writer.index(position, length)));
      return finish(writer.traits.schedule === "cpu" ? hopefully(b, reducers, lanes, fold) : fold(reducers));
    }
    const { chains } = reductions[0].node;
    if (chains) {
      const lift = (position: Value): State[] => lifted(writer.index(position, length));
      return finish(foldAsVectors(b, reducers, writer.size(length), { chains, lanes }, lift));
    }
    const looped = (changes: Partial<Reducer>): Element[] => {
      const accumulators = rules.map(({ reducer }) => new Accumulator(b, { ...reducer, ...changes }, lanes));
      inBlocks(b, accumulators, [...this.spanOf(rules[0], reductions[0].at), 1], (start, end) => {
        inBatches(writer, [start, end], { length, chunk, cost: cost / (chunk ?? length), lanes }, (positions) => {
          for (const states of positions.map(lifted))
            for (const [k, state] of states.entries()) accumulators[k].add(state);
        });
      });
      return finish(accumulators.map(({ state }) => state));
    };
    const isShortAndRounds = chunk === undefined && length <= SHORT_FOLD && rules.some(isLargeAndRounds);
    const loop = { length, cost: cost / length, lanes };
    const inShortBlocks: Fold = (reducers) => foldInBlocks(writer, reducers, loop, lifted);
    if (!unrolls && isShortAndRounds)
      return finish(
        writer.traits.schedule === "cpu" ? hopefully(b, reducers, lanes, inShortBlocks) : inShortBlocks(reducers),
      );
    if (!unrolls) {
      // A part that is one block long needs no compensated total.
      return looped(chunk !== undefined && chunk <= BLOCK_STEPS ? { sumsFloats: false } : {});
    }
    const states = unrolled(
      isShortAndRounds ? (reducer, all) => combineInBlocks(reducer, all, SHORT_BLOCK) : combineAll,
    );
    const { usually } = rules[0].reducer;
    if (!usually || all.length > 1 || writer.traits.schedule === "gpu") return finish(states);
    // As in `Accumulator.runBlock`, a CPU computes the extra sums against overflow only when a lane needs them.
    const usual = states[0].map((part, k) => (k < usually.parts ? part : part.like(0)));
    const isRare = usually.suffice(usual).not().splat(lanes);
    return [unless(b, isRare, finish([usual])[0], () => finish(inShortBlocks(reducers))[0])];
  }

  lanesOf(at: Coords): number {
    return Math.max(1, ...at.map((index) => this.writer.lowering.ramp(index).lanes));
  }

  /** The work for one element of a reduction, with that of the long ones that run inside its loop. */
  #loopCost(node: ScheduleNode): number {
    const { length, chunk = length } = node.rule as ReduceRule;
    const behind = new Set(node.inputs);
    let nested = 0;
    for (const each of behind) {
      if (!this.#group.members.has(each) || this.overrides.has(each)) continue;
      if (each.isLongReduction) nested += this.#loopCost(each);
      else for (const input of each.inputs) behind.add(input);
    }
    return node.elementCost + chunk * nested;
  }

  #read(node: ScheduleNode, reads: readonly Read[]): Element[] {
    return reads.map(({ input, at }) => this.element(node.inputs[input], at));
  }

  #compute(node: ScheduleNode, at: Coords): Element {
    const { rule } = node;
    if (!this.#group.members.has(node)) return this.writer.load(node.slot as Slot, at);
    const scalars = this.writer.numbersOf(node);
    switch (rule?.kind) {
      case "map":
        return this.#map(node, rule, at, scalars);
      case "choose":
        return this.#choose(node, rule, at);
      case "gather":
        return this.#gather(node, rule, at);
      default:
        return this.fold([{ node, at }])[0];
    }
  }

  #map(node: ScheduleNode, rule: MapRule, at: Coords, scalars: readonly Value[]): Element {
    const { writer } = this;
    const args = this.#read(node, mapReads(node, rule, at));
    if (!rule.emit) return args[0];
    return rule.emit({
      b: writer.b,
      args,
      scalars,
      indices: rule.indices?.(at, node.offsets).map((index) => writer.valueAt(index)) ?? [],
      inside: writer.lowering.inside(rule.bounds?.(at, node.offsets) ?? []),
      fail: (condition, value, site) => writer.fail(node, condition, value, site),
    });
  }

  #choose(node: ScheduleNode, rule: ChooseRule, at: Coords): Element {
    const { b, lowering } = this.writer;
    const { bounds, inside, outside } = rule.choose(at, node.offsets);
    const condition = lowering.uniformlyInside(bounds);
    if (!condition) return this.#laneByLane(node, at);
    if (condition.known !== undefined) return this.#read(node, [condition.known ? inside : outside])[0];
    const lanes = this.lanesOf(at);
    const parts = partTypesOf(node.dtype).map((type) => b.declare(type, lanes));
    const take = (read: Read) => (): void => {
      for (const [k, part] of this.#read(node, [read])[0].entries()) b.set(parts[k], part);
    };
    b.if(condition, take(inside), take(outside));
    return parts.map((part) => b.get(part));
  }

  /** For lanes that may take different branches. It is a loop over private memory, so the code is there once. */
  #laneByLane(node: ScheduleNode, at: Coords): Element {
    const { b, lowering, indexType } = this.writer;
    const lanes = this.lanesOf(at);
    const type = partOf(node.dtype);
    const saved = at.map((index) => {
      const value = lowering.value(index);
      if (value.lanes === 1) return undefined;
      const memory = b.scratch("private", indexType, lanes);
      b.store(memory, 0, value);
      return memory;
    });
    const results = range(partCount(node.dtype)).map(() => b.scratch("private", type, lanes));
    b.for(0, lanes, 1, (lane) => {
      const own = at.map((index, axis) => {
        const memory = saved[axis];
        if (!memory) return index;
        const variable = newVariable(index.min, index.max);
        lowering.bind(variable, b.load(memory, lane));
        return Index.of(variable);
      });
      for (const [k, part] of this.#compute(node, own).entries()) b.store(results[k], lane, part);
    });
    return results.map((memory) => b.load(memory, 0, { lanes }).cast(type));
  }

  #gather(node: ScheduleNode, rule: GatherRule, at: Coords): Element {
    const picked = this.#read(node, rule.picks(at)).map(([pick], k) => this.writer.index(pick, rule.lengths[k]));
    return this.element(node.inputs[0], rule.source(at, picked));
  }
}
