// A convolution and its two gradients as matrix products, whose factors are read where they lie (implicit GEMM).
//
// All three sum `input[n, o * stride + k * dilation - before, i] * filter[k, i, j] * output[n, o, j]` over the axes that
// the result lacks, with the result left out of the product.

import { gcd, range, type Shape } from "../../core/shape.js";
import type { Coords, Index } from "../../graph/symbolic.js";

/** The three arrays of a convolution, in the order in which any two are given. */
export const ROLES = ["input", "output", "filter"] as const;

export type Role = (typeof ROLES)[number];

export interface Convolution {
  /** `[batch, ..., groups * in]`, `[batch, ..., groups * out]` and `[..., in, groups * out]`. */
  readonly shapes: Readonly<Record<Role, Shape>>;
  /** The one that is computed from the other two. */
  readonly result: Role;
  readonly groups: number;
  /** These have a number for each spatial axis. `before` is the padding ahead of it. */
  readonly stride: readonly number[];
  readonly dilation: readonly number[];
  readonly before: readonly number[];
}

/** Each of a product's axes stands for several of the arrays'. */
export type ProductAxes<T> = Readonly<Record<"stack" | "rows" | "columns" | "depth", T>>;

/** An element of an array. It counts as zero, or is not written, unless all the `misses` are 0. */
export interface Site {
  readonly at: Coords;
  readonly misses: Coords;
}

export interface ImplicitProduct {
  readonly axes: ProductAxes<Shape>;
  sitesOf(at: ProductAxes<Coords>): Readonly<Record<"left" | "right" | "result", Site>>;
  /** The way back from an element of the result. */
  coordsOf(at: Coords): Omit<ProductAxes<Coords>, "depth">;
}

const spatial = <T>(list: readonly T[]): T[] => list.slice(1, -1);

const last = <T>(list: readonly T[]): T => list[list.length - 1];

export function siteIn(shape: Shape, wanted: Coords, misses: Coords = []): Site {
  const at = wanted.map((index, axis) => index.clamp(0, shape[axis] - 1));
  const all = [...wanted.map((index, axis) => index.minus(at[axis])), ...misses];
  return { at, misses: all.filter(({ min, max }) => min < 0 || max > 0) };
}

/** The channels of one group, and the window. */
function filterAxes({ shapes: { filter }, groups }: Convolution): { ins: number; outs: number; window: Shape } {
  return { ins: filter[filter.length - 2], outs: last(filter) / groups, window: filter.slice(0, -2) };
}

/** The three elements of one term. `pixel` is in the output, with its batch, and `tap` in the filter, with its channel. */
function termAt(conv: Convolution, group: Index, pixel: Coords, tap: Coords, out: Index): Record<Role, Site> {
  const { shapes, stride, dilation, before } = conv;
  const { ins, outs } = filterAxes(conv);
  const source = stride.map((step, k) => pixel[k + 1].times(step).plus(tap[k].times(dilation[k])).minus(before[k]));
  const channel = group.times(outs).plus(out);
  return {
    input: siteIn(shapes.input, [pixel[0], ...source, group.times(ins).plus(last(tap))]),
    output: siteIn(shapes.output, [...pixel, channel]),
    filter: siteIn(shapes.filter, [...tap, channel]),
  };
}

/** For the output, a row is a pixel and the depth its window. For the filter, it is the other way round. */
function overWindows(conv: Convolution): ImplicitProduct {
  const { outs } = filterAxes(conv);
  const [pixels, taps] = [conv.shapes.output.slice(0, -1), conv.shapes.filter.slice(0, -1)];
  const isOutput = conv.result === "output";
  return {
    axes: { stack: [conv.groups], rows: isOutput ? pixels : taps, columns: [outs], depth: isOutput ? taps : pixels },
    sitesOf({ stack: [group], rows, columns: [out], depth }) {
      const term = isOutput ? termAt(conv, group, rows, depth, out) : termAt(conv, group, depth, rows, out);
      return { left: term.input, right: isOutput ? term.filter : term.output, result: term[conv.result] };
    },
    coordsOf: (at) => ({ stack: [last(at).div(outs)], rows: at.slice(0, -1), columns: [last(at).mod(outs)] }),
  };
}

/**
 * With a stride, only some taps reach a pixel of the input, and its phase says which: its position modulo the stride.
 * So each phase is a product of its own, and none multiplies the zeros between the output's pixels.
 */
function overPhases(conv: Convolution): ImplicitProduct {
  const { shapes, groups, stride, dilation, before } = conv;
  const { ins, outs, window } = filterAxes(conv);
  const common = stride.map((step, k) => gcd(step, dilation[k]));
  /** From one tap of a phase to its next. */
  const period = stride.map((step, k) => step / common[k]);
  /** Turns a phase into its first tap: the inverse of the dilation, modulo the period. */
  const inverse = period.map((length, k) =>
    range(length).findIndex((n) => ((n * dilation[k]) / common[k] - 1) % length === 0),
  );
  return {
    axes: {
      stack: [...stride, groups],
      rows: [shapes.input[0], ...spatial(shapes.input).map((length, k) => Math.ceil(length / stride[k]))],
      columns: [ins],
      depth: [...window.map((length, k) => Math.ceil(length / period[k])), outs],
    },
    sitesOf({ stack, rows: [batch, ...strides], columns: [own], depth }) {
      const [group, padded] = [last(stack), before.map((width, k) => stack[k].plus(width))];
      const firsts = padded.map((phase, k) => phase.div(common[k]).times(inverse[k]).mod(period[k]));
      const taps = firsts.map((first, k) => first.plus(depth[k].times(period[k])));
      const pixel = taps.map((tap, k) => strides[k].plus(padded[k].minus(tap.times(dilation[k])).div(stride[k])));
      const channel = group.times(outs).plus(last(depth));
      const unreached = padded.map((phase, k) => phase.mod(common[k]));
      const right = siteIn(shapes.filter, [...taps, own, channel], unreached);
      const target = strides.map((index, k) => index.times(stride[k]).plus(stack[k]));
      return {
        // A tap that is not there must not make NaN of an infinity.
        left: siteIn(shapes.output, [batch, ...pixel, channel], right.misses),
        right,
        result: siteIn(shapes.input, [batch, ...target, group.times(ins).plus(own)]),
      };
    },
    coordsOf: (at) => ({
      stack: [...spatial(at).map((index, k) => index.mod(stride[k])), last(at).div(ins)],
      rows: [at[0], ...spatial(at).map((index, k) => index.div(stride[k]))],
      columns: [last(at).mod(ins)],
    }),
  };
}

export const implicitProduct = (conv: Convolution): ImplicitProduct =>
  conv.result === "input" ? overPhases(conv) : overWindows(conv);
