// A convolution on the product engine, which gathers windows as it packs or stages its factors.

import type { DType } from "../../core/dtype.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import type { Routine, RoutineKernel } from "../../graph/routine.js";
import { ZERO } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";
import { multiplier, type Operands } from "../products/product.js";
import type { Place } from "../products/segments.js";
import { ALIGNMENT, type Axis, type Layout } from "../products/tile.js";
import type { Convolution, ImplicitProduct, ProductAxes } from "./implicit.js";
import { coordsAt, ifInside, readSite } from "./sites.js";

/** With fewer channels, the pixels of a line are the longer run of neighbours. */
const FEW_CHANNELS = 4;

/** For a factor whose vectors run along the last of `shape`, which has the axes that `contiguous` stands for. */
function layoutAlong(contiguous: Axis, shape: Shape): Layout {
  const length = shape[shape.length - 1];
  return { contiguous, aligned: length % ALIGNMENT === 0, segment: shape.length > 1 ? length : undefined };
}

function leftLayout({ result }: Convolution, { rows, depth }: ProductAxes<Shape>): Layout {
  const [ofRows, ofDepth] = [layoutAlong("outer", rows), layoutAlong("depth", depth)];
  const [channels, pixels] = result === "filter" ? [ofRows, ofDepth] : [ofDepth, ofRows];
  // A border may cut a vector of pixels.
  return (channels.segment ?? 0) >= FEW_CHANNELS ? channels : { ...pixels, aligned: false };
}

function operandsOf(k: RoutineKernel, batch: Value, { axes, sitesOf }: ImplicitProduct): Operands {
  const stack = coordsAt(k, { first: batch }, axes.stack);
  const along = (shape: Shape, place?: Place) => (place ? coordsAt(k, place, shape) : shape.map(() => ZERO));
  const sites = ({ rows, columns, depth }: Partial<ProductAxes<Place>>) =>
    sitesOf({
      stack,
      rows: along(axes.rows, rows),
      columns: along(axes.columns, columns),
      depth: along(axes.depth, depth),
    });
  return {
    left: (rows, depth) => readSite(k, 0, sites({ rows, depth }).left),
    right: (columns, depth) => readSite(k, 1, sites({ columns, depth }).right),
    write(rows, columns, element): void {
      // A vector that is wider than the result is compiled, but never runs.
      if ((columns.lanes?.count ?? 1) > axes.columns[0]) return;
      ifInside(k, sites({ rows, columns }).result, (at) => k.write(at, element));
    },
  };
}

/** Both inputs are in buffers, since windows overlap, and every tile reads the filter. */
export function tiledConvolution(dtype: DType, conv: Convolution, product: ImplicitProduct): Routine {
  const { axes } = product;
  const [batches, rows, columns, depth] = [axes.stack, axes.rows, axes.columns, axes.depth].map(sizeOf);
  return {
    streams: true,
    plan: (plan) =>
      multiplier(plan, {
        name: "conv",
        dtype,
        left: leftLayout(conv, axes),
        right: conv.result === "input" ? layoutAlong("depth", axes.depth) : layoutAlong("outer", axes.columns),
        aligned: columns % ALIGNMENT === 0,
        open: (k, batch) => operandsOf(k, batch, product),
      })({ batches, rows, columns, depth }),
  };
}
