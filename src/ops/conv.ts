// A network's convolution, or one of its two gradients. Its shapes decide between three ways to compute it.

import type { DType } from "../core/dtype.js";
import { sizeOf } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import type { Rule } from "../graph/rule.js";
import { type Coords, type Index, unflatten } from "../graph/symbolic.js";
import { mul } from "../ir/ops/complex.js";
import { arithmetic } from "../ir/ops/reducers.js";
import { directConvolution } from "../routines/convolution/direct.js";
import { type Convolution, type ImplicitProduct, implicitProduct } from "../routines/convolution/implicit.js";
import { masked } from "../routines/convolution/sites.js";
import { tiledConvolution } from "../routines/convolution/tiled.js";

/** Fewer terms are not worth a kernel that fuses less. */
const SMALL_TERMS = 2 ** 16;
/** With fewer pairs of an input and an output channel in a group, tiles would be mostly empty. */
const TILED_PAIRS = 16;
/** With fewer channels in all, lanes are better spent on pixels. */
const DIRECT_CHANNELS = 4;

function byElement(dtype: DType, { axes, sitesOf, coordsOf }: ImplicitProduct): Rule {
  const sites = (at: Coords, step: Index) => sitesOf({ ...coordsOf(at), depth: unflatten(step, axes.depth) });
  return {
    kind: "reduce",
    name: "conv",
    length: sizeOf(axes.depth),
    reducer: { ...arithmetic("sum", dtype), lift: ([x, y], ...misses) => masked(mul(x, y), misses) },
    reads(at, step) {
      const { left, right } = sites(at, step);
      return [left, right].map((site, input) => ({ input, at: site.at }));
    },
    indices: (at, step) => sites(at, step).left.misses,
  };
}

/** The inputs are the two arrays other than the result, in the order of `ROLES`. None of the three is empty. */
export const conv = primitive<Convolution>({
  name: "conv",
  kind: "routine",
  type: ([{ dtype }], { shapes, result }) => ({ shape: shapes[result], dtype }),
  lower(_, params, { shape, dtype }) {
    const product = implicitProduct(params);
    const isTiled = sizeOf(params.shapes.filter.slice(-2)) >= TILED_PAIRS * params.groups;
    const isSmall = sizeOf(shape) * sizeOf(product.axes.depth) < SMALL_TERMS;
    if (isSmall || (!isTiled && shape[shape.length - 1] < DIRECT_CHANNELS)) return byElement(dtype, product);
    return {
      kind: "routine",
      name: "conv",
      ...(isTiled ? tiledConvolution : directConvolution)(dtype, params, product),
    };
  },
});
