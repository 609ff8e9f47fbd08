// The sum, minimum or maximum of each run of pixels along an axis.
import { range } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { ScalarType } from "../../ir/kernel.js";
import { arithmetic, extreme, type State } from "../../ir/ops/reducers.js";
import { extentAlong, placesOf, tap } from "./window.js";

export interface Fold {
  readonly name: "sum" | "min" | "max";
  readonly dtype: ScalarType;
  /** What each pixel is first multiplied by. */
  readonly scale: number;
}

/** A run may start with this many shorter ones, whose results are input 1. */
export const PARTS = 4;

export interface FoldRunsParams extends Fold {
  readonly axis: number;
  readonly length: number;
  /** The length of the shorter runs, or 0 for none. */
  readonly part: number;
}

export const foldRuns = primitive<FoldRunsParams>({
  name: "foldRuns",
  kind: "other",
  type: ([{ shape }], { axis, length, dtype }) => ({ shape: placesOf(shape, extentAlong(axis, length)), dtype }),
  lower(_, { name, dtype, scale, axis, length, part }) {
    const { combine } = name === "sum" ? arithmetic(name, dtype) : extreme(name, dtype);
    const taps = [
      ...range(part > 0 ? PARTS : 0).map((k) => ({ input: 1, offset: k * part })),
      ...range(length - PARTS * part).map((k) => ({ input: 0, offset: PARTS * part + k })),
    ];
    return {
      kind: "map",
      name: `window_${name}`,
      cost: taps.length,
      reads: (at) => taps.map(({ input, offset }) => tap(at, axis === 0 ? offset : 0, axis === 1 ? offset : 0, input)),
      emit: ({ args }) =>
        args
          .map(([pixel], k): State => [scale !== 1 && taps[k].input === 0 ? pixel.mul(scale) : pixel.cast(dtype)])
          .reduce(combine),
    };
  },
});
