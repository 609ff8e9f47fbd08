// Leads from a signal to a complex transform, and from that to the result. A real signal of even length goes in pairs of
// samples through a transform of half that length.
import { range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Coords, Index } from "../../graph/symbolic.js";
import { type Element, scale } from "../../ir/ops/complex.js";
import { add, conj, rotate, sub, timesI } from "./butterflies.js";
import { coordsOf, cropped, type Ends, pointOf, pointsOf, type Reader, type Site, type Writer } from "./site.js";
import type { Twiddles } from "./twiddles.js";

export interface Signal {
  readonly kind: "complex" | "fromReal" | "toReal";
  readonly axis: number;
  /** Its length, whether it is the input or the result. */
  readonly n: number;
}

/** More roots than this are kept as two tables. */
const MAX_ROOTS = 2 ** 14;

const isPaired = ({ kind, n }: Signal): boolean => kind !== "complex" && n % 2 === 0;
export const complexLengthOf = (signal: Signal): number => (isPaired(signal) ? signal.n / 2 : signal.n);
export const resultLengthOf = ({ kind, n }: Signal): number => (kind === "fromReal" ? Math.floor(n / 2) + 1 : n);

/** What the complex transform is scaled by. Joining or splitting pairs adds up terms, which must be small enough for it. */
export const pairingFactorOf = (signal: Signal): number =>
  !isPaired(signal) ? 1 : signal.kind === "toReal" ? 4 : 1 / 2;

/** The inverse transform is the conjugate of the transform of the conjugate, so it needs no kernels of its own. */
const directed = (k: RoutineKernel, [re, im]: Element): Element => [re, im.mul(k.scalars[0])];

/** The ends of the forward complex transform. */
export function endsOf(plan: RoutinePlan, signal: Signal, twiddles: Twiddles): Ends {
  const { kind, axis, n } = signal;
  const [{ shape }] = plan.inputs;
  const [length, resultShape] = [complexLengthOf(signal), shape.with(axis, resultLengthOf(signal))];
  const inputAt = (k: RoutineKernel, site: Site, point: Index): Element =>
    k.read(0, coordsOf(shape, axis, site, point));
  const input: Reader = (k, site) => inputAt(k, site, pointOf(k, site, shape[axis]));
  const output: Writer = (k, site, element) =>
    k.write(coordsOf(resultShape, axis, site, pointOf(k, site, resultShape[axis])), element);

  if (kind === "complex")
    return { read: (k, site) => directed(k, input(k, site)), write: (k, site, z) => output(k, site, directed(k, z)) };
  if (!isPaired(signal) && kind === "fromReal")
    return {
      read: (k, site) => input(k, site).flatMap((x) => [x, x.like(0)]),
      write: cropped(output, resultShape[axis]),
    };
  if (!isPaired(signal))
    return {
      read(k, site): Element {
        const points = pointsOf(k, site);
        const mirrors = k.size(n).minus(points);
        const [re, im] = input(k, { ...site, point: points.min(mirrors), run: undefined });
        return [re, points.eq(0).select(0, points.lt(mirrors).select(im.neg(), im))];
      },
      write: (k, site, [re]) => output(k, site, [re]),
    };

  const powers = twiddles.addPowers(2, length + 1, n, MAX_ROOTS);
  const turned = (k: RoutineKernel, z: Element, point: Index): Element =>
    twiddles.factors(k, powers, k.b.int(1), point).reduce(rotate, z);
  /** The places of a pair's samples: one for all if they can be a vector, and else one for each. */
  const samplesAt = (k: RoutineKernel, site: Site): Coords[] => {
    const at = (point: Index): Coords => coordsOf(shape.with(axis, n), axis, site, point);
    const { point, run, lanes } = site;
    if (shape.slice(axis + 1).every((side) => side === 1) && (run || lanes === 1))
      return [at(k.index(point.times(2), n, { count: 2 * lanes, multipleOf: 2 * (run?.multipleOf ?? 1) }))];
    const first = pointOf(k, site, length).times(2);
    return [at(first), at(first.plus(1))];
  };
  if (kind === "fromReal")
    return {
      read(k, site): Element {
        const samples = samplesAt(k, site).flatMap((at) => k.read(0, at));
        if (samples.length > 1) return samples;
        const both = samples[0].splat(2 * site.lanes);
        return [0, 1].map((part) => both.shuffle(range(site.lanes).map((lane) => 2 * lane + part)));
      },
      combine(k, point, result): Element {
        const [z, mirror] = [result(point.mod(length)), conj(result(point.times(-1).mod(length)))];
        return sub(add(z, mirror), timesI(turned(k, sub(z, mirror), point)));
      },
      write: output,
    };
  return {
    read(k, site): Element {
      const [point, isFirst] = [pointOf(k, site, length), pointsOf(k, site).eq(0)];
      // A real signal has no imaginary part at frequency 0, nor at the highest one, which is its mirror.
      const [z, mirror] = [point, point.times(-1).plus(length)]
        .map((own) => inputAt(k, site, own))
        .map(([re, im]) => scale([re, isFirst.select(0, im)], 1 / pairingFactorOf(signal)));
      return sub(add(conj(z), mirror), timesI(turned(k, sub(conj(z), mirror), point)));
    },
    write(k, site, z): void {
      const { lanes } = site;
      const [[re, im], places] = [conj(z).map((part) => part.splat(lanes)), samplesAt(k, site)];
      const alternating = range(2 * lanes).map((lane) => (lane >> 1) + (lane % 2) * lanes);
      const samples = places.length > 1 ? [re, im] : [re.shuffle(alternating, im)];
      for (const [number, at] of places.entries()) k.write(at, [samples[number]]);
    },
  };
}
