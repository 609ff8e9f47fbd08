// Where a transform reads and writes. It sees an array as `[outer, length, inner]`, with its lines along the middle.

import { Register } from "../../codegen/variables.js";
import type { Shape } from "../../core/shape.js";
import type { Lanes, RoutineKernel } from "../../graph/routine.js";
import { type Coords, type Index, unflatten } from "../../graph/symbolic.js";
import { type Element, select } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";

export interface Lines {
  readonly outer: number;
  readonly length: number;
  readonly inner: number;
}

/** One point of a line, or one for each lane. */
export interface Site {
  readonly outer: Index;
  readonly inner: Index;
  /** It may be a vector, or with `run` the first of several neighbours. */
  readonly point: Value;
  readonly run?: Lanes | undefined;
  readonly lanes: number;
}

export type Reader = (k: RoutineKernel, site: Site) => Element;
export type Writer = (k: RoutineKernel, site: Site, element: Element) => void;

/** What a complex transform takes its points from, and gives its results to. */
export interface Ends {
  readonly read: Reader;
  readonly write: Writer;
  /** If given, `write` gets one element more than there are results, and this makes each from any of the results. */
  readonly combine?: ((k: RoutineKernel, point: Index, result: (point: Index) => Element) => Element) | undefined;
}

export const pointOf = (k: RoutineKernel, { point, run }: Site, length: number): Index => k.index(point, length, run);

/** The point of each lane. */
export const pointsOf = (k: RoutineKernel, { point, run }: Site): Value =>
  run ? point.plus(k.b.ramp(point.type, run.count)) : point;

/** The place of a point of the site's line in an array whose lines lie along `axis`. */
export const coordsOf = (shape: Shape, axis: number, { outer, inner }: Site, point: Index): Coords => [
  ...unflatten(outer, shape.slice(0, axis)),
  point,
  ...unflatten(inner, shape.slice(axis + 1)),
];

/** Calls `body` unless all lanes are at `length` or beyond. Any such lanes move to the first one's point. */
function within(k: RoutineKernel, site: Site, length: number, body: (site: Site, inside?: Value) => void): void {
  const { b } = k;
  const [end, points, first] = [k.size(length), pointsOf(k, site), site.point.lane(0)];
  const inPart = (): void => {
    const inside = points.lt(end);
    body({ ...site, point: inside.select(points, first), run: undefined }, inside);
  };
  b.if(first.lt(end), () => {
    if (site.run) b.if(first.plus(site.lanes).le(end), () => body(site), inPart);
    else if (points.lanes > 1) inPart();
    else body(site);
  });
}

/** Reads lines that go on with `zero` from `length` on. */
export const padded =
  (read: Reader, length: number, zero: (k: RoutineKernel) => Value): Reader =>
  (k, site) => {
    const zeros = [0, 1].map(() => zero(k).splat(site.lanes));
    // With no branch, a GPU's item can start all its loads before it waits for any.
    if (site.lanes === 1) {
      const inside = site.point.lt(k.size(length));
      return select(inside, read(k, { ...site, point: inside.select(site.point, 0) }), zeros);
    }
    const element = new Register(k.b, zeros);
    within(k, site, length, (own, inside) => element.set(inside ? select(inside, read(k, own), zeros) : read(k, own)));
    return element.get();
  };

/** Writes only the first `length` points of each line. */
export const cropped =
  (write: Writer, length: number): Writer =>
  (k, site, element) =>
    within(k, site, length, (own, inside) => {
      const first = element.map((part) => part.lane(0));
      write(k, own, inside ? select(inside, element, first) : element);
    });
