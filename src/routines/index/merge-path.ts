// Cuts the work of a segmented reduction into equal tiles, however unequal the segments are, as in Merrill and Garland's
// merge-based sparse product (2016). The path has a step for each value, and one more at the end of each segment.
import { identityOf, type Monoid, Total } from "../../codegen/accumulator.js";
import { forEachUnit } from "../../codegen/launch.js";
import { type DType, positionTypeFor } from "../../core/dtype.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { type Coords, type Index, unflatten } from "../../graph/symbolic.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";

/** A point on the path: this many segments have ended before it, and this many values have been passed. */
export interface Point {
  readonly segment: Value;
  readonly value: Value;
}

/** What the tiles leave of the segments that cross their borders. */
interface Pieces {
  /** The total of the segment that is still open at each tile's end. */
  readonly open: Slot;
  /** The total of the segment that ends in a tile and began in an earlier one. */
  readonly closing: Slot;
  /** Which segment that is, or -1. */
  readonly closed: Slot;
}

/** Input 0 has the values, as a vector or as rows, and input 1 the bounds of the segments. */
export class MergePath {
  readonly name: string;
  readonly monoid: Monoid;
  readonly dtype: DType;
  readonly count: number;
  readonly segments: number;
  readonly width: number;
  readonly tile: number;
  readonly tiles: number;
  readonly #plan: RoutinePlan;
  readonly #pieces: Pieces | undefined;

  constructor(plan: RoutinePlan, name: string, monoid: Monoid, tile: number) {
    const [{ shape, dtype }, bounds] = plan.inputs;
    this.#plan = plan;
    this.name = name;
    this.monoid = monoid;
    this.dtype = dtype;
    this.count = shape[0];
    this.segments = bounds.shape[0] - 1;
    this.width = shape[1] ?? 1;
    this.tile = tile;
    this.tiles = Math.ceil((this.count + this.segments) / tile);
    const totals = { shape: [this.tiles, this.width], dtype };
    if (this.tiles > 1)
      this.#pieces = {
        open: plan.temporary(totals),
        closing: plan.temporary(totals),
        closed: plan.temporary({ shape: [this.tiles], dtype: positionTypeFor(this.segments) }),
      };
  }

  /** The position of a segment's first value. */
  startOf(k: RoutineKernel, segment: Value): Value {
    return k.load(this.#plan.input(1), [k.index(segment, this.segments + 1)])[0].cast(k.indexType);
  }

  read(k: RoutineKernel, position: Value, column: Index): State {
    return k.read(0, this.#at(k.index(position, this.count), column));
  }

  write(k: RoutineKernel, segment: Value, column: Index, total: State): void {
    k.write(this.#at(k.index(segment, this.segments), column), total);
  }

  #at(row: Index, column: Index): Coords {
    return this.#plan.inputs[0].shape.length > 1 ? [row, column] : [row];
  }

  /** Where a tile starts, by bisection. The one after the last starts at the path's end. */
  pointAt(k: RoutineKernel, tile: Value): Point {
    const { b } = k;
    const [count, segments] = k.sizes(this.count, this.segments);
    const steps = tile.times(this.tile).min(count.plus(segments));
    const [low, high] = [steps.minus(count).max(0), steps.min(segments)].map((bound) => b.variable(bound));
    b.loop((halving) => {
      const [from, to] = [b.get(low), b.get(high)];
      b.breakIf(from.ge(to), halving);
      const middle = from.plus(to.minus(from).shr(1));
      const hasEnded = this.startOf(k, middle.plus(1)).plus(middle).lt(steps);
      b.set(low, hasEnded.select(middle.plus(1), from));
      b.set(high, hasEnded.select(to, middle));
    });
    const segment = b.get(low);
    return { segment, value: steps.minus(segment) };
  }

  /** Whether the first segment to end between two points began before them. */
  isContinued(k: RoutineKernel, from: Point, to: Point): Value {
    if (!this.#pieces) return k.b.constant("bool", 0);
    return from.segment.lt(to.segment).and(this.startOf(k, from.segment).lt(from.value));
  }

  /** Every tile must say this once. */
  noteContinued(k: RoutineKernel, tile: Value, from: Point, isContinued: Value): void {
    if (!this.#pieces) return;
    const segment = isContinued.select(from.segment, -1).cast(positionTypeFor(this.segments));
    k.store(this.#pieces.closed, [k.index(tile, this.tiles)], [segment]);
  }

  /** A single tile leaves nothing, and then `total` is not called. */
  leave(k: RoutineKernel, piece: "open" | "closing", tile: Value, column: Index, total: () => State): void {
    if (this.#pieces) k.store(this.#pieces[piece], [k.index(tile, this.tiles), column], total());
  }

  /** Joins the pieces of the segments that cross tiles, in their order. */
  finish(): void {
    if (!this.#pieces) return;
    const { open, closing, closed } = this.#pieces;
    const count = this.tiles * this.width;
    forEachUnit(this.#plan, { name: `${this.name}_join`, count, work: 16 * count }, (k, unit) => {
      const { b } = k;
      const [tile, column] = unflatten(k.index(unit, count), [this.tiles, this.width]);
      const segment = k.load(closed, [tile])[0].cast(k.indexType);
      b.if(segment.ge(0), () => {
        const total = new Total(b, this.monoid, identityOf(b, this.monoid));
        const first = this.startOf(k, segment).plus(segment).div(this.tile);
        b.for(first, k.valueAt(tile), 1, (earlier) => total.add(k.load(open, [k.index(earlier, this.tiles), column])));
        total.add(k.load(closing, [tile, column]));
        this.write(k, segment, column, total.state);
      });
    });
  }
}
