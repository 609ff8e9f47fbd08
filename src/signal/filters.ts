// Filters given by difference equations. Inside, signals are `[lines, length]` and states `[lines, size]`.
import { asOne } from "../array/as-one.js";
import { bind, bindAll } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import { transforming } from "../array/transforming.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { broadcastsTo, checkAxis } from "../core/check.js";
import { type DType, type Promote, promote, type QuotientOf, quotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, type Shape, showShape, sizeOf } from "../core/shape.js";
import { arrayOf } from "../numpy/arguments.js";
import { moveaxis } from "../numpy/axes.js";
import { conformed } from "../numpy/conformed.js";
import { add, div, sub } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { concat, stack } from "../numpy/joining.js";
import { pad } from "../numpy/padding.js";
import { convolve } from "../numpy/products.js";
import { broadcastTo, flatten, reshape } from "../numpy/shapes.js";
import { MAX_STATE } from "../routines/scan/cascade.js";
import { cascade, feedback } from "./ops/recursive.js";

/** What a filter gives if it is passed `zi`. */
export interface Filtered<D extends DType = DType> {
  /** The filtered signal. */
  y: NDArray<D>;
  /** The state at its end, which is the `zi` of what follows. */
  zf: NDArray<D>;
}

/** Cut or filled with zeros, along the last axis. */
function toLength(a: NDArray, length: number): NDArray {
  const missing = length - a.shape[a.ndim - 1];
  if (missing <= 0) return get(a, "...", `:${length}`);
  return pad(
    a,
    range(a.ndim).map((axis) => [0, axis === a.ndim - 1 ? missing : 0]),
  );
}

/** The whole convolution of each line. With zeros between them, the lines are one signal. */
export function convolveLines(taps: NDArray, x: NDArray): NDArray {
  const apart = toLength(x, x.shape[1] + taps.size - 1);
  return reshape(get(convolve(flatten(apart), taps), `:${apart.size}`), apart.shape);
}

function inRegisters(sections: NDArray, x: NDArray, zi: NDArray): Filtered {
  const [y, zf] = bindAll(cascade, undefined, [sections.node, x.node, reshape(zi, [zi.shape[0], 1, -1]).node]);
  return { y, zf: reshape(zf, zi.shape) };
}

/** Solves `convolve(a, y) = x` for each line, where `a` is led by 1. It is the one step that needs rules of its own. */
export const allPole = asOne("allPole", (a: NDArray, x: NDArray): NDArray => {
  if (a.size - 1 > MAX_STATE) return bind(feedback, undefined, [a.node, x.node]);
  const { dtype, placement } = x.node;
  const section = reshape(stack([toLength(filled([1], 1, dtype, placement), a.size), a]), [1, 2, a.size]);
  return inRegisters(section, x, filled([x.shape[0], a.size - 1], 0, dtype, placement)).y;
});

/** A convolution and then the recursion. That takes any order, and every step of it has a derivative. */
function inTwoSteps(b: NDArray, a: NDArray, x: NDArray, zi: NDArray): Filtered {
  const [length, order] = [x.shape[1], zi.shape[1]];
  const whole = toLength(convolveLines(b, x), length + order);
  const driven = order > 0 ? add(whole, toLength(zi, length + order)) : whole;
  const [within, beyond] = [get(driven, ":", `:${length}`), get(driven, ":", `${length}:`)];
  if (a.size === 1) return { y: within, zf: beyond };
  const y = allPole(a, within);
  const latest = get(y, ":", `${-order}:`);
  return { y, zf: sub(beyond, toLength(get(convolveLines(a, latest), ":", `${latest.shape[1]}:`), order)) };
}

/** `b` and `a` have a row for each section. */
function throughSections(b: NDArray, a: NDArray, x: NDArray, zi: NDArray): Filtered {
  if (x.size === 0) return { y: reshape(x, x.shape), zf: reshape(zi, zi.shape) };
  const [count, order] = [a.shape[0], zi.shape[1] / a.shape[0]];
  const isFused = a.shape[1] > 1 && order <= MAX_STATE && !transforming.current;
  const together = isFused ? Math.floor(MAX_STATE / order) : 1;
  const ends: NDArray[] = [];
  let y = x;
  for (let first = 0; first < count; first += together) {
    const [top, bottom] = [b, a].map((each) =>
      div(get(each, `${first}:${first + together}`), get(a, `${first}:${first + together}`, ":1")),
    );
    const state = get(zi, ":", `${first * order}:${(first + together) * order}`);
    const part = isFused
      ? inRegisters(stack([toLength(top, order + 1), toLength(bottom, order + 1)], { axis: 1 }), y, state)
      : inTwoSteps(flatten(top), flatten(bottom), y, state);
    y = part.y;
    ends.push(part.zf);
  }
  return { y, zf: concat(ends, { axis: 1 }) };
}

/** Options of `lfilter` and `sosfilt`. The axis is the last by default. */
export interface FilterOptions extends AxisOptions {
  /** The state to start from, in place of rest. With it, the result is `{ y, zf }`. */
  zi?: Values;
}

/** `outer` are the axes that the caller's states have ahead of the signal's. */
function filter(b: NDArray, a: NDArray, x: NDArray, options: FilterOptions, outer: Shape): NDArray | Filtered {
  const axis = checkAxis(options.axis ?? -1, x.ndim);
  const [count, order, { placement }] = [a.shape[0], Math.max(a.shape[1], b.shape[1]) - 1, x.node];
  const given = options.zi === undefined ? undefined : arrayOf(options.zi, placement);
  const dtype = quotientOf([b, a, x, given ?? x].map((each) => each.dtype).reduce(promote));
  const shape = [...outer, ...x.shape.with(axis, order)];
  if (
    given &&
    (given.ndim !== shape.length || given.shape[outer.length + axis] !== order || !broadcastsTo(given.shape, shape))
  )
    throw new ShapeError(named(`zi must have the shape ${showShape(shape)}; got ${showShape(given.shape)}.`));
  const others = x.shape.toSpliced(axis, 1);
  const zi = given ? broadcastTo(given, shape) : filled(shape, 0, dtype, placement);
  const [ours, theirs] = [
    [-2, -1],
    [0, axis + 1],
  ];
  const { y, zf } = throughSections(
    conformed(b, dtype),
    conformed(a, dtype),
    conformed(moveaxis(x, axis, -1), dtype, [sizeOf(others), x.shape[axis]]),
    conformed(moveaxis(reshape(zi, [count, ...shape.slice(outer.length)]), theirs, ours), dtype, [
      sizeOf(others),
      count * order,
    ]),
  );
  const result = moveaxis(reshape(y, [...others, x.shape[axis]]), -1, axis);
  if (!given) return result;
  return { y: result, zf: reshape(moveaxis(reshape(zf, [...others, count, order]), ours, theirs), shape) };
}

type DTypeOf<V> = V extends NDArray<infer D> ? D : V extends Float32Array ? "float32" : "float64";
type Result<C, D extends DType, O> = O extends { zi: Values }
  ? Filtered<QuotientOf<Promote<Promote<DTypeOf<C>, DTypeOf<O["zi"]>>, D>>>
  : NDArray<QuotientOf<Promote<DTypeOf<C>, D>>>;

function asRow(name: string, coefficients: Values, x: NDArray): NDArray {
  const row = arrayOf(coefficients, x.node.placement);
  if (row.ndim <= 1 && row.size > 0) return reshape(row, [1, row.size]);
  throw new ShapeError(
    named(`${name} must be a vector with at least one element; got the shape ${showShape(row.shape)}.`),
  );
}

/** Only coefficients from the host are looked at, since reading an array would block. */
function checkLeading(leading: unknown): void {
  if (leading === 0) throw new RangeError(named("a denominator's first coefficient must not be 0."));
}

/**
 * Filters along an axis, so that `a[0] y[n] + a[1] y[n - 1] + … = b[0] x[n] + b[1] x[n - 1] + …`. `zi` has the shape of `x`,
 * with the filter's order as the length of that axis.
 */
export const lfilter = define(
  "lfilter",
  ["value", "value", "array", ["axis", "zi"]],
  <B extends Values, A extends Values, D extends DType, O extends FilterOptions = AxisOptions>(
    b: B,
    a: A,
    x: NDArray<D>,
    options?: O,
  ): Result<A | B, D, O> => {
    checkLeading(typeof a === "number" ? a : Object(a)[0]);
    return filter(asRow("b", b, x), asRow("a", a, x), x, options ?? {}, []) as never;
  },
);

/**
 * Filters by second-order sections, each a row `[b0, b1, b2, a0, a1, a2]`. At a high order that is far more accurate than
 * `lfilter`. `zi` has an axis of sections, and then those of `x`, with 2 along the filtered one.
 */
export const sosfilt = define(
  "sosfilt",
  ["value", "array", ["axis", "zi"]],
  <S extends Values, D extends DType, O extends FilterOptions = AxisOptions>(
    sos: S,
    x: NDArray<D>,
    options?: O,
  ): Result<S, D, O> => {
    const given = arrayOf(sos, x.node.placement);
    if (given.ndim > 2 || given.shape.at(-1) !== 6 || given.size === 0)
      throw new ShapeError(named(`sos must have the shape [sections, 6]; got ${showShape(given.shape)}.`));
    if (Array.isArray(sos)) for (const row of given.ndim === 2 ? sos : [sos]) checkLeading(row[3]);
    const rows = reshape(given, [-1, 6]);
    return filter(get(rows, ":", ":3"), get(rows, ":", "3:"), x, options ?? {}, [rows.shape[0]]) as never;
  },
);
