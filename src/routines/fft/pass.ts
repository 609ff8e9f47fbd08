// One pass of Stockham's FFT over global memory, which needs no reordering. A pass does many independent transforms of
// `radix` points each, called columns here. Within a column, stages apply the same method to fast memory.
import { range } from "../../core/shape.js";
import type { Lanes, RoutineKernel } from "../../graph/routine.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { rotate, transformPoints } from "./butterflies.js";
import type { Ends, Lines, Site } from "./site.js";
import type { Table, Twiddles } from "./twiddles.js";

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

export interface FftPass extends RadixStep, Lines, Omit<Ends, "read"> {
  readonly stages: readonly ButterflyStage[];
  readonly twiddles: Twiddles;
  /** None for the first pass. */
  readonly tables: readonly Table[];
  /** Gives the function that loads a point in the kernel. */
  reader(k: RoutineKernel): (site: Site) => Element;
  /** If given, the results go through this and through the stages again, as the first pass of another transform. */
  readonly between: ((k: RoutineKernel, site: Site, element: Element) => Element) | undefined;
}

export type Side = "read" | "written";

/** Columns are numbered along four axes. Within a line, the places of a block take the twiddles in turn. */
export const [OUTER, BLOCK, PLACE, INNER] = range(4);

export function extentsOf({ outer, length, inner, radix, done }: FftPass): number[] {
  const places = done > 1 ? done : length / radix;
  return [outer, length / radix / places, places, inner];
}

/** How far apart in their line the points of a column are. */
export const spacingOf = ({ length, radix, done, between }: FftPass, side: Side): number =>
  side === "read" ? length / radix : between ? 1 : done;

/** How many points a column writes. */
export const resultCountOf = ({ radix, combine }: FftPass): number => (combine ? radix + 1 : radix);

/** One column, or several neighbours along an axis. */
export interface Column {
  readonly at: readonly Value[];
  readonly across?: { readonly axis: number; readonly lanes: Lanes };
}

/** Gives the function from a row-major position to its coordinates. The extents are parameters, and those of 1 cost nothing. */
export function coordinatesIn(k: RoutineKernel, extents: readonly number[]): (position: Value) => Value[] {
  const first = extents.findIndex((extent) => extent > 1);
  const unsigned = k.indexType === "int32" ? "uint32" : "uint64";
  const sizes = extents.map((extent, axis) => (extent > 1 && axis > first ? k.sizes(extent)[0] : undefined));
  return (position) => {
    let rest = position;
    const backwards = sizes.toReversed().map((size, fromEnd) => {
      if (!size) return extents.length - 1 - fromEnd === first ? rest : rest.like(0);
      const whole = rest;
      rest = whole.cast(unsigned).div(size.cast(unsigned)).cast(k.indexType);
      return whole.minus(rest.times(size));
    });
    return backwards.reverse();
  };
}

/** The points of a pass's columns in global memory. With `run`, a point is the first of several, which must be neighbours. */
export class Columns {
  readonly #k: RoutineKernel;
  readonly #pass: FftPass;
  readonly #sizes: Readonly<Record<"done" | "perLine", Value>>;
  readonly #read: (site: Site) => Element;

  constructor(k: RoutineKernel, pass: FftPass) {
    const [done, perLine] = k.sizes(pass.done, pass.length / pass.radix);
    this.#k = k;
    this.#pass = pass;
    this.#sizes = { done, perLine };
    this.#read = pass.reader(k);
  }

  /** A point, already turned by the pass's twiddle. */
  load(column: Column, point: Value, run?: Lanes): Element {
    const { twiddles, tables, done } = this.#pass;
    const element = this.#read(this.#site("read", column, point, run));
    if (done === 1) return element;
    const place = this.#k.index(column.at[PLACE], done, lanesAlong(column, PLACE));
    return twiddles.factors(this.#k, tables, point, place).reduce(rotate, element);
  }

  store(column: Column, point: Value, element: Element, run?: Lanes): void {
    this.#pass.write(this.#k, this.#site("written", column, point, run), element);
  }

  /** What is written for a point, from the results of the last stage. */
  result(point: Value, load: (point: Value) => Element): Element {
    const [k, { combine, radix }] = [this.#k, this.#pass];
    return combine ? combine(k, k.index(point, radix + 1), (own) => load(k.valueAt(own).cast("int32"))) : load(point);
  }

  /** All the stages, each with the function that does one butterfly and gives each result with the point where it belongs. */
  stages(): { radix: number; run: Butterfly }[] {
    const { stages, between } = this.#pass;
    const once = stages.map((stage) => ({ radix: stage.radix, run: this.#butterfly(stage) }));
    if (!between) return once;
    const again: Butterfly = (column, butterfly, load) =>
      once[0].run(column, butterfly, (point) => between(this.#k, this.#site("read", column, point), load(point)));
    return [...once, ...once.with(0, { ...once[0], run: again })];
  }

  #butterfly({ radix, done, table }: ButterflyStage): Butterfly {
    const { twiddles, radix: whole } = this.#pass;
    return (_, butterfly, load) => {
      const isLast = radix * done === whole;
      const phase = !table ? butterfly.like(0) : isLast ? butterfly : butterfly.cast("uint32").rem(done).cast("int32");
      const points = range(radix).map((r) => {
        const z = load(butterfly.plus((r * whole) / radix));
        return table && r > 0 ? rotate(z, twiddles.entry(this.#k, table, r, phase)) : z;
      });
      const first = isLast ? phase : butterfly.minus(phase).times(radix).plus(phase);
      return transformPoints(points).map((element, r) => ({ point: first.plus(r * done), element }));
    };
  }

  #site(side: Side, column: Column, index: Value, run?: Lanes): Site {
    const [k, pass, { done, perLine }] = [this.#k, this.#pass, this.#sizes];
    const [outer, block, place, inner] = column.at;
    const [point, across] = [index.cast(k.indexType), lanesAlong(column, PLACE)];
    const line = {
      outer: k.index(outer, pass.outer, lanesAlong(column, OUTER)),
      inner: k.index(inner, pass.inner, lanesAlong(column, INNER)),
      lanes: (run ?? column.across?.lanes)?.count ?? 1,
    };
    if (pass.radix === pass.length) return { ...line, point, run };
    const number = block.times(done).plus(place);
    if (side === "read") return { ...line, point: point.times(perLine).plus(number), run: across };
    if (spacingOf(pass, side) > 1)
      return { ...line, point: block.times(pass.radix).plus(point).times(done).plus(place), run: across };
    const numbers = across ? number.plus(k.b.ramp(k.indexType, across.count)) : number;
    return { ...line, point: numbers.times(pass.radix).plus(point), run };
  }
}

const lanesAlong = ({ across }: Column, axis: number): Lanes | undefined =>
  across?.axis === axis ? across.lanes : undefined;

type Butterfly = (
  column: Column,
  butterfly: Value,
  load: (point: Value) => Element,
) => { point: Value; element: Element }[];

/** How one class of device does passes. */
export interface PassSchedule {
  /** The largest radix of a pass. */
  readonly passRadix: number;
  /** The radices of a pass's stages. */
  stagesOf(radix: number): number[];
  launch(pass: FftPass): void;
}
