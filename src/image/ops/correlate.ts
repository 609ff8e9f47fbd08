// The weighted sum of each window. The weights are compiled in, or else the node's numbers, or else input 1.
import { isFloat } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { MapRule, ReduceRule } from "../../graph/rule.js";
import type { ScalarType } from "../../ir/kernel.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { type Extent, placesOf, rowsOf, tap, tapsOf, walkOver } from "./window.js";

/** The outer product of two lists, each symmetric or antisymmetric. Pixels are first multiplied by `scale`. */
export interface FixedWeights {
  readonly down: readonly number[];
  readonly across: readonly number[];
  readonly scale: number;
}

export interface CorrelateParams {
  readonly extent: Extent;
  /** Of the sums. */
  readonly dtype: ScalarType;
  readonly fixed?: FixedWeights;
  /**
   * For a row or column whose weights are symmetric: the type in which opposite pixels are first added. The node's numbers are
   * then only the weights up to the middle.
   */
  readonly pairedIn?: ScalarType;
}

const sum = (x: Value, y: Value): Value => (isFloat(x.type) ? x.add(y) : x.plus(y));
const scaled = (x: Value, by: number): Value => (by === 1 ? x : isFloat(x.type) ? x.mul(by) : x.times(by));

/** Opposite pixels have weights of one magnitude, so each pair takes one multiplication. */
function mirroredSum(pixels: readonly Value[], weights: readonly number[]): Value {
  const middle = weights.length >> 1;
  const terms = range(middle).map((k) => {
    const opposite = weights.length - 1 - k;
    const pair = weights[k] < 0 ? pixels[opposite].sub(pixels[k]) : sum(pixels[opposite], pixels[k]);
    return scaled(pair, weights[opposite]);
  });
  if (weights[middle] !== 0) return [...terms, scaled(pixels[middle], weights[middle])].reduce(sum);
  // A NaN stays, though it has no weight.
  const total = terms.reduce(sum);
  return isFloat(total.type) ? pixels[middle].isNaN().select(Number.NaN, total) : total;
}

/** Rows are summed first, since the windows above and below have the same ones. */
const withFixedWeights = ({ extent, dtype }: CorrelateParams, { down, across, scale }: FixedWeights): MapRule => ({
  kind: "map",
  name: "correlate",
  cost: Math.max(extent[0] * extent[1], 2 * Math.max(...extent)),
  reads: (at) => tapsOf(at, extent),
  emit({ args }) {
    const pixels = args.map(([pixel]) => scaled(pixel.cast(dtype), scale));
    const rows = rowsOf(pixels, extent[1]).map((row) => mirroredSum(row, across));
    return [mirroredSum(rows, down)];
  },
});

const unrolled = ({ extent, dtype }: CorrelateParams): MapRule => ({
  kind: "map",
  name: "correlate",
  cost: 2 * extent[0] * extent[1],
  scalarTypes: Array(extent[0] * extent[1]).fill(dtype),
  reads: (at) => tapsOf(at, extent),
  emit: ({ args, scalars }) => [args.map(([pixel], k) => pixel.cast(dtype).mul(scalars[k])).reduce(sum)],
});

function paired({ extent, dtype }: CorrelateParams, pairedIn: ScalarType): MapRule {
  const length = extent[0] * extent[1];
  return {
    kind: "map",
    name: "correlate",
    cost: 2 * length,
    scalarTypes: Array((length + 1) / 2).fill(dtype),
    reads: (at) => tapsOf(at, extent),
    emit({ args, scalars }) {
      const pixels = args.map(([pixel]) => pixel.cast(pairedIn));
      const pairs = scalars.map((_, k) => (2 * k + 1 === length ? pixels[k] : sum(pixels[k], pixels[length - 1 - k])));
      return [pairs.map((pair, k) => pair.cast(dtype).mul(scalars[k])).reduce(sum)];
    },
  };
}

function looping({ extent, dtype }: CorrelateParams): ReduceRule {
  const { length, places } = walkOver(extent);
  return {
    kind: "reduce",
    name: "correlate",
    length,
    reads: (at, step) =>
      places(step).flatMap(([y, x]) => [tap(at, y, x), { input: 1, at: [y.times(extent[1]).plus(x)] }]),
    reducer: {
      ...arithmetic("sum", dtype),
      lift(args) {
        const products = rowsOf(args.flat(), 2).map(([pixel, weight]) => pixel.cast(dtype).mul(weight));
        return [products.reduce(sum)];
      },
    },
  };
}

export const correlate = primitive<CorrelateParams>({
  name: "correlate",
  kind: "other",
  type: ([{ shape }], { extent, dtype }) => ({ shape: placesOf(shape, extent), dtype }),
  lower(inputs, params) {
    if (params.fixed) return withFixedWeights(params, params.fixed);
    if (params.pairedIn) return paired(params, params.pairedIn);
    return inputs.length === 1 ? unrolled(params) : looping(params);
  },
});
