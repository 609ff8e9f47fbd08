// Functions that are known at samples: interpolating, differentiating and integrating them. Also polynomials.
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import type { With } from "../array/operand-types.js";
import type { Operand } from "../array/operands.js";
import type { AxisOptions } from "../array/reduce.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { checkAxes, checkAxis, checkFinite } from "../core/check.js";
import {
  type ComplexDType,
  type DType,
  type Promote,
  partOf,
  promote,
  type QuotientOf,
  quotientOf,
} from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { along, arrayOf, arraysOf, byParts, checkReal, checkVector, lyingAlong, placementOf } from "./arguments.js";
import { blend } from "./blend.js";
import { astype, clip, where } from "./choosing.js";
import { cumsum, diff } from "./cumulative.js";
import { resultType } from "./dtypes.js";
import { abs, add, and, div, eq, isFinite as finite, gt, lt, minimum, mod, mul, sub } from "./elementwise.js";
import { gatherAlong } from "./index-arrays.js";
import { concat } from "./joining.js";
import { unstack } from "./pieces.js";
import { sum } from "./reductions.js";
import { broadcastTo } from "./shapes.js";
import { argsort, searchsorted } from "./sort.js";

/** What `interp` does beyond its samples. */
export interface InterpOptions {
  /** The value ahead of the first sample. By default, that sample's. */
  left?: Operand;
  /** The value past the last sample. By default, that sample's. */
  right?: Operand;
  /** Makes the function periodic, as one of angles is. The samples then need not be in order. */
  period?: number;
}

/** The samples within one period and in order, with one more beyond each end. */
function periodic(places: NDArray, values: NDArray, period: number): NDArray[] {
  const order = argsort(mod(places, period));
  const [xs, ys] = [mod(places, period), values].map((each) => gatherAlong(each, order, 0));
  const [first, last] = [":1", "-1:"].map((end) => (a: NDArray) => along(a, 0, end));
  return [concat([sub(last(xs), period), xs, add(first(xs), period)]), concat([last(ys), ys, first(ys)])];
}

type Interpolated<F> = F extends NDArray<infer D> ? (D extends ComplexDType ? "complex128" : "float64") : "float64";

/** The broken line through the points `(xp, fp)`, at `x`. `xp` must rise. The result is of double precision. */
export const interp = define(
  "interp",
  ["operand", "operand", "operand", ["left", "right", "period"]],
  <F extends Values>(x: Values, xp: Values, fp: F, options: InterpOptions = {}): NDArray<Interpolated<F>> => {
    let [at, xs, ys]: NDArray[] = [x, xp, fp].map((each) => {
      const given = arrayOf(each, placementOf(x, xp, fp));
      return astype(given, promote(given.dtype, "float64"));
    });
    checkReal(promote(at.dtype, xs.dtype));
    checkVector("fp", ys, checkVector("xp", xs).size);
    if (xs.size === 0) throw new ShapeError(named("there are no samples to interpolate between."));
    if (options.period !== undefined) {
      const period = Math.abs(checkFinite("period", options.period));
      if (period === 0) throw new RangeError(named("period must not be 0."));
      [at, xs, ys] = [mod(at, period), ...periodic(xs, ys, period)];
    }
    const below = clip(sub(searchsorted(xs, at, { side: "right" }), 1), 0, null);
    const ends = [below, minimum(add(below, 1), xs.size - 1)];
    const [x0, x1] = ends.map((end) => gatherAlong(xs, end, 0));
    // Halves keep a width in range that would overflow.
    const scale = where(finite(sub(x1, x0)), 1, 0.5);
    const [offset, width] = [at, x1].map((end) => sub(mul(end, scale), mul(x0, scale)));
    const ratio = div(offset, where(eq(width, 0), 1, width));
    // A finite ratio stays even on a sample, where it carries the slope.
    const share = where(finite(ratio), ratio, where(eq(at, x0), 0, ratio));
    const inside = byParts(ys, (part) => blend(gatherAlong(part, ends[0], 0), gatherAlong(part, ends[1], 0), share));
    const { left = along(ys, 0, 0), right = along(ys, 0, -1) } = options;
    return where(lt(at, along(xs, 0, 0)), left, where(gt(at, along(xs, 0, -1)), right, inside)) as NDArray<
      Interpolated<F>
    >;
  },
);

/** Options of `gradient`. */
export interface GradientOptions {
  /** The distance between samples, 1 by default, or a vector of their coordinates. A list has one of these for each axis. */
  spacing?: number | NDArray | readonly (number | NDArray)[];
  /** The order of accuracy at the two ends: 1, which is the default, or 2. */
  edgeOrder?: 1 | 2;
}

function derivative(f: NDArray, axis: number, spacing: number | NDArray, edgeOrder: number): NDArray {
  const length = f.shape[axis];
  if (length <= edgeOrder)
    throw new ShapeError(named(`axis ${axis} needs ${edgeOrder + 1} elements or more, and has ${length}.`));
  const [real, part] = [partOf(f.dtype), (a: NDArray, item: string): NDArray => along(a, axis, item)];
  const isEven = !(spacing instanceof NDArray) || spacing.ndim === 0;
  const gaps = isEven
    ? broadcastTo(arraysOf([f, spacing], real)[1], [length - 1])
    : astype(diff(astype(checkVector("the coordinates", spacing, length), quotientOf(spacing.dtype))), real);
  const steps = lyingAlong(gaps, axis, f.ndim);
  // A difference may overflow though the slope fits. That of halves can't.
  const slope = (later: string, earlier: string, step: NDArray, count: number): NDArray => {
    const [to, from] = [part(f, later), part(f, earlier)];
    const rise = sub(to, from);
    return where(
      finite(rise),
      div(rise, mul(step, count)),
      div(sub(mul(to, 0.5), mul(from, 0.5)), mul(step, count / 2)),
    );
  };
  const slopes = slope("1:", ":-1", steps, 1);
  const [before, after] = [part(steps, ":-1"), part(steps, "1:")];
  const weighted = (slice: string, weight: NDArray): NDArray =>
    mul(part(slopes, slice), div(weight, add(before, after)));
  const middle = isEven ? slope("2:", ":-2", before, 2) : add(weighted(":-1", after), weighted("1:", before));
  // A parabola's slope is linear, and that of a chord is the parabola's at the chord's middle.
  const [first, last] = [":1", "-1:"].map((end) =>
    edgeOrder === 1 ? part(slopes, end) : add(part(slopes, end), sub(part(slopes, end), part(middle, end))),
  );
  return concat([first, middle, last], { axis });
}

interface Gradient {
  <D extends DType>(a: NDArray<D>, options: GradientOptions & { axis: number }): NDArray<QuotientOf<D>>;
  <D extends DType>(a: NDArray<D>, options?: GradientOptions & { axis?: readonly number[] }): NDArray<QuotientOf<D>>[];
  /** The type of the method. */
  method?: {
    <D extends DType>(this: NDArray<D>, options: GradientOptions & { axis: number }): NDArray<QuotientOf<D>>;
    <D extends DType>(
      this: NDArray<D>,
      options?: GradientOptions & { axis?: readonly number[] },
    ): NDArray<QuotientOf<D>>[];
  };
}

/** The derivatives by central differences, as a list with one for each axis, even of a vector. A single `axis` gives just that one. */
export const gradient = define(
  "gradient",
  ["array", ["spacing", "axis", "edgeOrder"]],
  (a: NDArray, options: GradientOptions & { axis?: number | readonly number[] } = {}): unknown => {
    const { spacing = 1, edgeOrder = 1 } = options;
    if (edgeOrder !== 1 && edgeOrder !== 2)
      throw new RangeError(named(`edgeOrder must be 1 or 2; got ${String(edgeOrder)}.`));
    const axes = checkAxes(options.axis, a.ndim);
    const spacings = Array.isArray(spacing) ? spacing : axes.map(() => spacing);
    if (spacings.length !== axes.length)
      throw new ShapeError(
        named(`there are ${spacings.length} spacings for ${axes.length} axes. Give coordinates as an NDArray.`),
      );
    const results = axes.map((axis, k) => derivative(astype(a, quotientOf(a.dtype)), axis, spacings[k], edgeOrder));
    return typeof options.axis === "number" ? results[0] : results;
  },
) as Gradient;

/** Options of `trapezoid`. */
export interface TrapezoidOptions<X extends DType> extends AxisOptions {
  /** The samples' coordinates: a vector, or an array with as many axes. */
  x?: NDArray<X>;
  /** Without `x`, the distance between samples. 1 by default. */
  dx?: number;
}

/** The integral along an axis, by default the last, by the trapezoidal rule. */
export const trapezoid = define(
  "trapezoid",
  ["array", ["x", "dx", "axis"]],
  <D extends DType, X extends DType = D>(
    a: NDArray<D>,
    options: TrapezoidOptions<X> = {},
  ): NDArray<QuotientOf<Promote<D, X>>> => {
    const axis = checkAxis(options.axis ?? -1, a.ndim);
    const x = options.x === undefined ? undefined : arrayOf(options.x, a.node.placement);
    const dtype = quotientOf(promote(a.dtype, x?.dtype ?? a.dtype));
    let widths: Operand = checkFinite("dx", options.dx ?? 1);
    if (x) {
      const places = astype(x, promote(dtype, quotientOf(x.dtype)));
      const lines = x.ndim === 1 ? lyingAlong(checkVector("x", places, a.shape[axis]), axis, a.ndim) : places;
      widths = astype(diff(lines, { axis: axis - a.ndim }), dtype);
    }
    const halves = mul(astype(a, dtype), 0.5);
    const areas = mul(add(along(halves, axis, "1:"), along(halves, axis, ":-1")), widths);
    return sum(areas, { axis: axis - a.ndim }) as NDArray<QuotientOf<Promote<D, X>>>;
  },
);

type Evaluated<P, X> =
  P extends NDArray<infer D> ? With<D, X> : X extends NDArray<infer E> ? Promote<E, "float64"> : DType;

/** The polynomial with the coefficients `p`, highest power first, at `x`. */
export const polyval = define(
  "polyval",
  ["operand", "operand"],
  <P extends NDArray | readonly number[], X extends Operand>(p: P, x: X): NDArray<Evaluated<P, X>> => {
    const coefficients = arrayOf(p, placementOf(p, x));
    const [, at] = arraysOf([coefficients, x], resultType(coefficients, x));
    const [first = filled([], false, at.dtype, at.node.placement), ...others] = unstack(coefficients);
    const start: NDArray = add(filled(at.shape, false, at.dtype, at.node.placement), first);
    return others.reduce((total, each) => add(mul(total, at), each), start) as NDArray<Evaluated<P, X>>;
  },
);

/** Options of `unwrap`. */
export interface UnwrapOptions extends AxisOptions {
  /** 2π by default. */
  period?: number;
  /** Jumps smaller than this stay. By default, and at least, half the period. */
  discont?: number;
}

/** Adds multiples of a period along an axis, by default the last, so that no step is larger than half of one. */
export const unwrap = define(
  "unwrap",
  ["array", ["period", "discont", "axis"]],
  <D extends DType>(a: NDArray<D>, options: UnwrapOptions = {}): NDArray<QuotientOf<D>> => {
    const axis = checkAxis(options.axis ?? -1, a.ndim);
    const half = checkFinite("period", options.period ?? 2 * Math.PI) / 2;
    const x = astype(a, quotientOf(checkReal(a.dtype)));
    const steps = diff(x, { axis });
    const wrapped = sub(mod(add(steps, half), 2 * half), half);
    const shortest = where(and(eq(wrapped, -half), gt(steps, 0)), half, wrapped);
    const corrections = where(lt(abs(steps), options.discont ?? half), 0, sub(shortest, steps));
    return concat([along(x, axis, ":1"), add(along(x, axis, "1:"), cumsum(corrections, { axis }))], {
      axis,
    }) as NDArray<QuotientOf<D>>;
  },
);
