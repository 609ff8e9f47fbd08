// One pass of Stockham's FFT over global memory, which needs no reordering. A pass does many independent transforms of
// `radix` points each, called columns here. Within a column, stages apply the same method to fast memory.
import { range } from "../../core/shape.js";
import type { Lanes, RoutineKernel } from "../../graph/routine.js";
import { type Index, ZERO } from "../../graph/symbolic.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { rotate, transformPoints } from "./butterflies.js";
import type { Lookup, Table, Twiddles } from "./twiddles.js";

/** An array of fewer elements takes a pass for each stage, so that all lengths share a few kernels. */
export const SMALL_SIZE = 512;
export const SMALL_RADIX = 8;

export interface RadixStep {
  readonly radix: number;
  /** The product of the radices before it. */
  readonly done: number;
}

export interface ButterflyStage extends RadixStep {
  /** The first has none. */
  readonly table: Table | undefined;
}

/** The array is `[outer, length, inner]`, and positions are row-major. */
export interface FftPass extends RadixStep {
  readonly size: number;
  readonly length: number;
  readonly inner: number;
  readonly stages: readonly ButterflyStage[];
  readonly twiddles: Twiddles;
  /** None for the first pass. A long table is kept as two short ones, for the low and the high bits of a column. */
  readonly tables: readonly Table[];
  /** Gives the function that loads a point in the kernel. */
  loader(k: RoutineKernel): (position: Index) => Element;
  store(k: RoutineKernel, position: Index, element: Element): void;
}

/** How many neighbouring columns have neighbouring points where they are read, and where they are written. */
export const runsOf = ({ length, radix, done, inner }: FftPass): { read: number; written: number } => ({
  read: (length / radix) * inner,
  written: done * inner,
});

/** Vectors of columns cover lines of this many. A line's last vector starts early, so as to end with it. */
export function lineOf(pass: FftPass, lanes: number): number {
  const { read, written } = runsOf(pass);
  return read === written && read >= lanes ? read : pass.size / pass.radix;
}

/** The points of a pass's columns in global memory, `lanes` columns at a time. Any past the last one repeat it. */
export class Columns {
  readonly #k: RoutineKernel;
  readonly #pass: FftPass;
  readonly #lanes: Lanes;
  readonly #sizes: Readonly<Record<"last" | "read" | "written" | "inner" | "done" | "lowBits", Value>>;
  readonly #tables: readonly Lookup[];
  readonly #load: (position: Index) => Element;

  constructor(k: RoutineKernel, pass: FftPass, lanes = 1) {
    const runs = runsOf(pass);
    const [last, read, written] = k.sizes(pass.size / pass.radix - 1, runs.read, runs.written);
    const [inner, done, lowBits] = k.sizes(pass.inner, pass.done, Math.log2(pass.tables[1]?.step ?? 1));
    this.#k = k;
    this.#load = pass.loader(k);
    this.#pass = pass;
    this.#lanes = { count: lanes, multipleOf: lineOf(pass, lanes) % lanes === 0 ? lanes : 1 };
    this.#sizes = { last, read, written, inner, done, lowBits };
    this.#tables = pass.tables.map((table) => pass.twiddles.open(k, table));
  }

  /** A point of the columns from `first` on, already turned by the pass's twiddle. */
  load(first: Value, point: Value): Element {
    const element = this.#load(this.#position("read", first, point));
    const { inner, done, lowBits } = this.#sizes;
    const { count } = this.#lanes;
    const inOrder = this.#pass.inner === 1 && this.#pass.done % count === 0;
    const phase = this.#columns(first, inOrder || this.#pass.inner % count === 0)
      .div(inner)
      .rem(done);
    const high = phase.shr(lowBits);
    const columns = this.#tables.length > 1 ? [phase.minus(high.shl(lowBits)), high] : [phase];
    return this.#tables.reduce(
      (z, entry, level) => rotate(z, entry(point, columns[level], inOrder && level === 0 ? this.#lanes : undefined)),
      element,
    );
  }

  store(first: Value, point: Value, element: Element): void {
    this.#pass.store(this.#k, this.#position("written", first, point), element);
  }

  /** The first column if that stands for all, and else a vector of them. */
  #columns(first: Value, together: boolean): Value {
    return (together ? first : first.plus(this.#k.b.ramp(first.type, this.#lanes.count))).min(this.#sizes.last);
  }

  #position(side: "read" | "written", first: Value, point: Value): Index {
    if (this.#lanes.count > 1) return this.#positionOfLanes(side, first, point);
    const [column, run] = [this.#columns(first, true), this.#sizes[side]];
    const runStart = column.div(run).times(run);
    const start = column.plus(runStart.times(this.#pass.radix - 1));
    return this.#k.index(start.plus(point.cast(run.type).times(run)), this.#pass.size, this.#lanes);
  }

  /** As a sum of three indices, so that finding a point's coordinates takes no division. */
  #positionOfLanes(side: "read" | "written", first: Value, point: Value): Index {
    const [k, lanes, { size, radix }] = [this.#k, this.#lanes, this.#pass];
    const run = runsOf(this.#pass)[side];
    const staysInRun = run % lanes.count === 0 || lineOf(this.#pass, lanes.count) === run;
    const crossesRuns = run === 1 && size / radix >= lanes.count;
    const column = this.#columns(first, staysInRun || crossesRuns);
    const number = run === 1 ? column : column.div(this.#sizes[side]);
    const place =
      run === 1 ? ZERO : k.index(column.minus(number.times(this.#sizes[side])), run, staysInRun ? lanes : undefined);
    const runs = k.index(number, size / radix / run, crossesRuns ? lanes : undefined);
    return runs.times(radix).plus(k.index(point, radix)).times(run).plus(place);
  }
}

/** Gives the function that does one of a stage's butterflies, and gives each result with the point where it belongs. */
export function butterfliesOf(
  k: RoutineKernel,
  pass: FftPass,
  { radix, done, table }: ButterflyStage,
): (butterfly: Value, load: (point: Value) => Element) => { point: Value; element: Element }[] {
  const twiddle = table && pass.twiddles.open(k, table);
  return (butterfly, load) => {
    const phase = twiddle ? butterfly.cast("uint32").rem(done).cast("int32") : butterfly.like(0);
    const points = range(radix).map((r) => load(butterfly.plus((r * pass.radix) / radix)));
    const turned = points.map((z, r) => (twiddle && r > 0 ? rotate(z, twiddle(k.b.int(r), phase)) : z));
    const first = butterfly.minus(phase).times(radix).plus(phase);
    return transformPoints(turned).map((element, r) => ({ point: first.plus(r * done), element }));
  };
}

/** How one class of device does passes. */
export interface PassSchedule {
  /** The largest radix of a pass, and of a stage. */
  readonly passRadix: number;
  readonly stageRadix: number;
  launch(pass: FftPass): void;
}
