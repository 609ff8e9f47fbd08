// A convolution whose groups have too few channels for a matrix product, as in a depthwise layer. Lanes run across the
// channels, and a unit of work sums several neighbours along the last spatial axis, which share their loads.

import { forEachUnit, lanesFor } from "../../codegen/launch.js";
import { foldOver, Register } from "../../codegen/variables.js";
import { type DType, partOf } from "../../core/dtype.js";
import { gcd, range, roundUp, type Shape, sizeOf } from "../../core/shape.js";
import type { Routine, RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { type Coords, Index, unflatten } from "../../graph/symbolic.js";
import { add } from "../../ir/ops/complex.js";
import { inSegments } from "../products/segments.js";
import { multiplyAdd } from "../products/tile.js";
import { type Convolution, type ImplicitProduct, siteIn } from "./implicit.js";
import { coordsAt, ifInside, readSite } from "./sites.js";

/** The sums that one unit keeps in registers. */
const NEIGHBOURS = 8;
/** The last axes of a window are unrolled up to this many taps, since only then are loads shared. */
const UNROLLED = 8;
/** A filter's gradient has few elements, so its pixels are split into parts that stay in a cache. */
const PARTS = { pixels: 128, most: 512 };

function eachTap(k: RoutineKernel, shape: Shape, visit: (at: Coords) => void): void {
  if (sizeOf(shape) <= UNROLLED) for (const tap of range(sizeOf(shape))) visit(unflatten(Index.of(tap), shape));
  else
    k.b.for(0, k.size(shape[0]), 1, (tap) =>
      eachTap(k, shape.slice(1), (at) => visit([k.index(tap, shape[0]), ...at])),
    );
}

function addParts(plan: RoutinePlan, partials: Slot): void {
  const [parts, ...shape] = partials.shape;
  plan.forEach("conv_merge", shape, (k, at) => {
    const count = k.size(parts);
    const first = k.load(partials, [Index.of(0), ...at]);
    const next = (part: typeof count, sum: typeof first) => add(sum, k.load(partials, [k.index(part, parts), ...at]));
    k.write(at, foldOver(k.b, count.like(1), count, first, next));
  });
}

export function directConvolution(dtype: DType, conv: Convolution, product: ImplicitProduct): Routine {
  const { axes, sitesOf, coordsOf } = product;
  const [shape, depth, isFilter] = [conv.shapes[conv.result], sizeOf(axes.depth), conv.result === "filter"];
  const [axis, last] = [conv.stride.length - Number(isFilter), shape.length - 1];
  const even = Math.ceil(shape[axis] / Math.ceil(shape[axis] / NEIGHBOURS));
  // Whole strides give each neighbour a phase that is known when the kernel is written.
  const stride = conv.result === "input" ? conv.stride[axis - 1] : 1;
  const neighbours = stride <= NEIGHBOURS ? roundUp(even, stride) : even;
  const chunk = isFilter ? Math.max(PARTS.pixels, Math.ceil(depth / PARTS.most)) : depth;
  const parts = Math.ceil(depth / chunk);
  const plan = (plan: RoutinePlan): void => {
    const lanes = gcd(shape[last], lanesFor(plan.traits, [dtype], 1));
    const units = [parts, ...shape.with(axis, Math.ceil(shape[axis] / neighbours)).slice(0, last)];
    const vectors = shape[last] / lanes;
    const partials = parts > 1 ? plan.temporary({ shape: [parts, ...shape], dtype }) : undefined;
    const work = sizeOf(shape) * depth;
    forEachUnit(plan, { name: "conv_direct", count: sizeOf(units) * vectors, work }, (k, unit) => {
      const [part, ...corner] = coordsAt(k, { first: unit.div(k.size(vectors)) }, units);
      const channel = k.index(unit.rem(k.size(vectors)).times(lanes), shape[last], { count: lanes, multipleOf: lanes });
      const results = range(neighbours).map((n) => [
        ...corner.with(axis, corner[axis].times(neighbours).plus(n)),
        channel,
      ]);
      const sums = results.map(() => new Register(k.b, [k.b.constant(partOf(dtype), 0, lanes)]));
      const addTerm = (step: Coords): void => {
        for (const [n, at] of results.entries()) {
          const { left, right } = sitesOf({ ...coordsOf(at), depth: step });
          sums[n].set(multiplyAdd(readSite(k, 0, left), readSite(k, 1, right), sums[n].get()));
        }
      };
      if (isFilter) {
        const start = k.valueAt(part).times(k.size(chunk));
        const span = [start, k.size(depth).minus(start).min(k.size(chunk))];
        inSegments(k.b, span, k.size(axes.depth[axes.depth.length - 1]), 1, (place) =>
          addTerm(coordsAt(k, place, axes.depth)),
        );
      } else eachTap(k, axes.depth, addTerm);
      for (const [n, result] of results.entries())
        ifInside(k, siteIn(shape, result), (at) =>
          partials ? k.store(partials, [part, ...at], sums[n].get()) : k.write(at, sums[n].get()),
        );
    });
    if (partials) addParts(plan, partials);
  };
  return { streams: true, plan };
}
