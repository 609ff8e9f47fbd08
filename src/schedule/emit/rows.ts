// A kernel with long reductions, seen row by row: the part that does not depend on the class of device.
import { range } from "../../core/shape.js";
import type { ReduceRule } from "../../graph/rule.js";
import { type Coords, Index, type IndexVariable, unflatten, ZERO } from "../../graph/symbolic.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Reducer, State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { leaderOf, type RowLayout } from "../choose/rows.js";
import { REDUCTION } from "../choose/tuning.js";
import { lengthsOf, type RowPass } from "../group.js";
import { keepsOrder, type ScheduleNode } from "../node.js";
import { inBatches } from "./batches.js";
import { distinctFolds, type Evaluator } from "./evaluate.js";

/** One pass over one row. */
export interface RowFold {
  readonly length: number;
  readonly reducers: readonly Reducer[];
  /** Whether it must add in the fixed order. */
  readonly keepsOrder: boolean;
  /** Set if it is a large float reduction, whose order must not depend on how its elements are made. */
  readonly leader: ScheduleNode | undefined;
  readonly span: readonly [Value, Value];
  lift(position: Index): State[];
  /** Makes the totals known to all that follows. */
  finish(states: readonly State[]): void;
}

/** The code for the row at `rowAt`. */
export class Row {
  readonly #layout: RowLayout;
  readonly #evaluator: Evaluator;
  readonly #rowAt: Coords;

  constructor(layout: RowLayout, evaluator: Evaluator, rowAt: Coords) {
    this.#layout = layout;
    this.#evaluator = evaluator;
    this.#rowAt = rowAt;
    // A reduction's place may depend on the offset of a view that has not been evaluated yet.
    for (const member of layout.group.members) if (member.offsets.length > 0) evaluator.writer.numbersOf(member);
  }

  pass(pass: RowPass): RowFold {
    const { reductions, finish } = distinctFolds(this.#evaluator.writer, this.#reductionsOf(pass));
    const rules = reductions.map(({ node }) => node.rule as ReduceRule);
    return {
      length: pass.length,
      keepsOrder: rules.some(keepsOrder),
      leader: leaderOf(pass),
      reducers: rules.map(({ reducer }) => reducer),
      span: this.#evaluator.spanOf(rules[0], reductions[0].at),
      lift: (position) => reductions.map(({ node, at }) => this.#evaluator.lift(node, at, position)),
      finish: (states) => this.#publish(pass, finish(states)),
    };
  }

  /** Computes the outputs at one position among the row's own elements, and gives what stores them. */
  prepareOutputs(position: Index): () => void {
    const { group, rowAxes, innerAxes } = this.#layout;
    const innerAt = unflatten(position, lengthsOf(group.shape, innerAxes));
    return this.#evaluator.prepareOutputs(
      group.shape.map((_, axis) => this.#rowAt[rowAxes.indexOf(axis)] ?? innerAt[innerAxes.indexOf(axis)]),
    );
  }

  storeOutputs(position: Index = ZERO): void {
    this.prepareOutputs(position)();
  }

  /** The whole row in plain loops, for when each lane has a row of its own. */
  runAlone(): void {
    const { group, passes, innerSize } = this.#layout;
    const { writer } = this.#evaluator;
    for (const pass of passes) this.#publish(pass, this.#evaluator.fold(this.#reductionsOf(pass)));
    // Unrolled, a short row finds what its passes computed still in registers.
    if (innerSize <= (writer.specialised ? REDUCTION.unroll.outputs : 1)) {
      for (const k of range(innerSize)) this.storeOutputs(Index.of(k));
      return;
    }
    const cost = group.outputs.reduce((sum, output) => sum + output.cost, 0);
    const loop = { length: innerSize, cost, lanes: this.#evaluator.lanesOf(this.#rowAt) };
    const end = writer.size(innerSize);
    inBatches(writer, [end.like(0), end], loop, (positions) => {
      for (const store of positions.map((position) => this.prepareOutputs(position))) store();
    });
  }

  #reductionsOf({ reductions }: RowPass): RowPass["reductions"] {
    const { group, rowAxes } = this.#layout;
    const values = new Map<IndexVariable, Index>(rowAxes.map((axis, k) => [group.variables[axis], this.#rowAt[k]]));
    return reductions.map(({ node, at }) => ({ node, at: at.map((index) => index.substitute(values)) }));
  }

  #publish({ reductions }: RowPass, elements: readonly Element[]): void {
    for (const [k, { node }] of reductions.entries()) this.#evaluator.overrides.set(node, () => elements[k]);
  }
}
