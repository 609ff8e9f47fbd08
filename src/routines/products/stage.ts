// A slice of one factor in a GPU's local memory. There are two copies, so that one fills while the other is read.

import { Scratch } from "../../codegen/variables.js";
import type { Run } from "../../codegen/vector-loops.js";
import { bytesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Axis, Factor } from "./tile.js";

export interface StagingShape {
  readonly type: ScalarType;
  readonly parts: number;
  /** The elements in one load. An item takes squares of this side, which costs the same in either orientation. */
  readonly side: number;
  readonly outer: number;
  readonly depth: number;
  /**
   * The padding for each line that avoids bank conflicts, in elements, by which axis is contiguous. The gaps come
   * after `every` so many lines: `side` for readers of squares, and 1 for those of strips.
   */
  readonly skew: Readonly<Record<Axis | "every", number>>;
}

const copyLength = ({ outer, depth, skew }: StagingShape, contiguous: Axis): number =>
  outer * depth + ((contiguous === "depth" ? outer : depth) - skew.every) * skew[contiguous];

/** The local memory that a stage takes at most. */
export const stageBytes = (shape: StagingShape): number =>
  2 * shape.parts * bytesOf(shape.type) * Math.max(copyLength(shape, "outer"), copyLength(shape, "depth"));

export class StagingBuffer {
  readonly #factor: Factor;
  readonly #shape: StagingShape;
  readonly #memory: Scratch;
  readonly #copyLength: number;
  /** Lines run along the factor's contiguous axis. */
  readonly #lineLength: number;
  readonly #lanes: number;
  /** What this item fetches: one place in each of some lines. */
  readonly #place: Value;
  readonly #firstLine: Value;
  readonly #lines: readonly number[];

  constructor(b: Builder, factor: Factor, shape: StagingShape) {
    this.#factor = factor;
    this.#shape = shape;
    this.#copyLength = copyLength(shape, factor.contiguous);
    this.#memory = new Scratch(b, "local", Array(shape.parts).fill(shape.type), 2 * this.#copyLength);
    this.#lineLength = shape[factor.contiguous];
    this.#lanes = factor.aligned ? shape.side : 1;
    const perLine = this.#lineLength / this.#lanes;
    const linesAtOnce = b.groupSize[0] / perLine;
    this.#firstLine = b.localId().shr(Math.log2(perLine));
    this.#place = b
      .localId()
      .and(perLine - 1)
      .times(this.#lanes);
    this.#lines = range((shape.outer * shape.depth) / this.#lineLength / linesAtOnce).map((turn) => turn * linesAtOnce);
  }

  /** Reads this item's share of the slice at `from`. Depths from `end` on are zeros, and lines past the edge repeat. */
  fetch(from: Value, end?: Value): Element[] {
    const factor = this.#factor;
    const run = (axis: Axis, line: Value, start: Value, limit?: Value): Run & { wanted: Value } => {
      const count = axis === factor.contiguous ? this.#lanes : 1;
      const wanted = start.plus((axis === factor.contiguous ? this.#place : line).cast(start.type));
      return { wanted, first: limit ? wanted.min(limit.minus(count)) : wanted, lanes: { count, multipleOf: count } };
    };
    return this.#lines.map((further) => {
      const line = this.#firstLine.plus(further);
      const depth = run("depth", line, from, end);
      const element = factor.read(run("outer", line, factor.start, factor.end), depth);
      return end ? element.map((part) => depth.wanted.lt(end).select(part, 0)) : element;
    });
  }

  fill(copy: Value, fetched: readonly Element[]): void {
    const { skew } = this.#shape;
    const within = this.#firstLine.and(skew.every - 1);
    const first = this.#at(copy, this.#firstLine.minus(within), within.times(this.#lineLength).plus(this.#place));
    for (const [turn, further] of this.#lines.entries()) {
      const offset = further * this.#lineLength + (further & -skew.every) * skew[this.#factor.contiguous];
      this.#memory.store(first.plus(offset), fetched[turn]);
    }
  }

  /** The square of elements, by outer position and then by depth, whose corner is at multiples of its side. */
  square(copy: Value, outer: Value, depth: Value): Element[][] {
    const { side } = this.#shape;
    const alongDepth = this.#factor.contiguous === "depth";
    const corner = alongDepth ? this.#at(copy, outer, depth) : this.#at(copy, depth, outer);
    const lines = range(side).map((line) => this.#memory.load(corner.plus(line * this.#lineLength), side));
    return range(side).map((i) =>
      range(side).map((step) => lines[alongDepth ? i : step].map((vector) => vector.lane(alongDepth ? step : i))),
    );
  }

  /** `side` neighbours from `outer` on, which is a multiple of that, at one depth. */
  strip(copy: Value, outer: Value, depth: Value): Element[] {
    const steps = range(this.#shape.side);
    if (this.#factor.contiguous === "depth")
      return steps.map((i) => this.#memory.load(this.#at(copy, outer.plus(i), depth)));
    const line = this.#memory.load(this.#at(copy, depth, outer), steps.length);
    return steps.map((i) => line.map((vector) => vector.lane(i)));
  }

  /** `line` is the first after a gap. */
  #at(copy: Value, line: Value, place: Value): Value {
    const pitch = this.#lineLength + this.#shape.skew[this.#factor.contiguous];
    return line.times(pitch).plus(place).plus(copy.times(this.#copyLength));
  }
}
