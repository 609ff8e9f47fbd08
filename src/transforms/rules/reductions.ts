// The rules of reductions, running totals and sorting.
import { bind } from "../../array/bind.js";
import { filled } from "../../array/fill.js";
import type { NDArray } from "../../array/ndarray.js";
import { sliceOf } from "../../array/selection.js";
import { range, sizeOf } from "../../core/shape.js";
import { conjugated } from "../../numpy/arguments.js";
import { astype, where } from "../../numpy/choosing.js";
import { cumprod, cumsum } from "../../numpy/cumulative.js";
import { add, div, eq, mul, real } from "../../numpy/elementwise.js";
import { takeAlongAxis } from "../../numpy/indexing.js";
import { concat } from "../../numpy/joining.js";
import { sum } from "../../numpy/reductions.js";
import { flip, reshape, transpose } from "../../numpy/shapes.js";
import { type ReduceParams, reduce, reducedShape } from "../../ops/reduce.js";
import { scan } from "../../ops/scan.js";
import { search } from "../../ops/search.js";
import { select } from "../../ops/select.js";
import { sort } from "../../ops/sort.js";
import { type Entry, type Maybe, noDerivative, rules, spread, type Tangent, type Use } from "../rule.js";

/** Moves the elements `by` places on along an axis, and fills the gap. */
function delayed(a: NDArray, axis: number, by: number, fill: number): NDArray {
  const { shape, dtype, placement } = a.node;
  const kept = sliceOf(a, [...Array(axis).fill(":"), `:${shape[axis] - by}`]);
  return concat([filled(shape.with(axis, by), fill, dtype, placement), kept], { axis });
}

/** Each tangent is weighted by the product of the other elements. Nothing is divided, so zeros do no harm. */
function ofProduct(x: NDArray, t: NDArray, axes: readonly number[]): NDArray {
  const order = [...axes, ...range(x.ndim).filter((axis) => !axes.includes(axis))];
  const [lines, tangents] = [x, t].map((a) =>
    reshape(transpose(a, order), [sizeOf(axes.map((axis) => x.shape[axis])), -1]),
  );
  const axis = 0;
  const before = (a: NDArray): NDArray => delayed(cumprod(a, { axis }), axis, 1, 1);
  return sum(mul(tangents, mul(before(lines), flip(before(flip(lines, { axis })), { axis }))), { axis });
}

/** Joins runs of twice the length in each round, by the product rule. */
function ofRunningProduct(x: NDArray, t: NDArray, axis: number): NDArray {
  let [product, tangent] = [x, t];
  for (let by = 1; by < x.shape[axis]; by *= 2) {
    const earlier = delayed(product, axis, by, 1);
    tangent = add(mul(tangent, earlier), mul(delayed(tangent, axis, by, 0), product));
    product = mul(product, earlier);
  }
  return tangent;
}

/** The mean of the tangents of the elements that equal the chosen one, which broadcasts against them. */
export function ofChosen(x: NDArray, t: NDArray, chosen: NDArray, axis: readonly number[]): NDArray {
  const isChosen = eq(x, chosen);
  return div(sum(where(isChosen, t, 0), { axis }), sum(astype(isChosen, t.dtype), { axis }));
}

const withOnes = (a: NDArray, { types, params }: Use<ReduceParams>): NDArray =>
  reshape(a, reducedShape(types[0].shape, { ...params, keepDims: true }));

function ofReduction(use: Use<ReduceParams>, [tangent]: readonly Maybe[], z: NDArray): Tangent {
  const [{ name, axes: axis, keepDims, ddof }, [x], t] = [use.params, use.inputs, tangent as NDArray];
  if (name === "sum" || name === "mean") return use.again(t);
  if (name === "prod") return reshape(ofProduct(x, t, axis), z.shape);
  if (name === "min" || name === "max") return reshape(ofChosen(x, t, withOnes(z, use), axis), z.shape);
  if (name === "nanmin" || name === "nanmax")
    return where(eq(z, z), reshape(ofChosen(x, t, withOnes(z, use), axis), z.shape), 0);
  const count = Math.max(x.size / z.size - ddof, 0);
  const along = (weights: NDArray): NDArray => sum(real(mul(t, conjugated(weights))), { axis, keepDims });
  if (name === "meansq" || name === "var") return mul(along(x), 2 / count);
  if (name === "std") return div(along(div(x, withOnes(z, use))), count);
  return name === "norm" ? along(div(x, withOnes(z, use))) : noDerivative(name, "Give it one with cl.customVjp.");
}

export const reductionRules = (): Entry[] => [
  rules(reduce, {
    jvp: ofReduction,
    transpose(use, ct) {
      const { shape } = use.types[0];
      return spread(withOnes(use.params.name === "mean" ? div(ct, sizeOf(shape) / ct.size) : ct, use), shape);
    },
    batch: ({ inputs: [x], params }) =>
      bind(reduce, { ...params, axes: params.axes.map((axis) => axis + 1) }, [x.node]),
  }),
  rules(scan, {
    jvp({ inputs: [x], params: { name, axis } }, [tangent]) {
      const t = tangent as NDArray;
      if (name === "cumsum") return cumsum(t, { axis });
      if (name === "cumprod") return ofRunningProduct(x, t, axis);
      if (name !== "cummin" && name !== "cummax") return noDerivative(name, "Give it one with cl.customVjp.");
      return takeAlongAxis(t, bind(scan, { name: name === "cummin" ? "cumargmin" : "cumargmax", axis }, [x.node]), {
        axis,
      });
    },
    transpose: ({ params: { axis } }, ct) => flip(cumsum(flip(ct, { axis }), { axis }), { axis }),
    batch: ({ inputs: [x], params }) => bind(scan, { ...params, axis: params.axis + 1 }, [x.node]),
  }),
  rules(sort, {
    jvp: ({ inputs: [x], params }, [t]) => t && takeAlongAxis(t, bind(sort, { ...params, origins: true }, [x.node])),
    batch: (use) => reshape(use.again(reshape(use.inputs[0], [-1, use.types[0].shape[1]])), use.inputs[0].shape),
  }),
  rules(select, {
    jvp({ inputs: [x], numbers }, [t]) {
      if (!t) return t;
      const order = bind(sort, { origins: true, descending: false }, [x.node]);
      const origins = numbers.map((rank) => sliceOf(order, [":", `${rank}:${Number(rank) + 1}`]));
      return takeAlongAxis(t, concat(origins, { axis: 1 }));
    },
    batch(use) {
      const [x] = use.inputs;
      return reshape(use.again(reshape(x, [-1, x.shape[2]])), x.shape.with(2, use.params));
    },
  }),
  rules(search, { batch: (use, [isSortedMapped]) => (isSortedMapped ? undefined : use.again(...use.inputs)) }),
];
