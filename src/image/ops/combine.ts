// A linear combination of arrays. The node's numbers are the weights, and with `shifts` then a constant to add.

import type { FloatDType } from "../../core/dtype.js";
import type { ScalarType } from "../../ir/kernel.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";

export const combineParams = sharedParams((dtype: FloatDType, shifts: boolean, ...from: ScalarType[]) => ({
  dtype,
  shifts,
  from,
}));

export const combine = pointwise<ReturnType<typeof combineParams>>("combine", ({ dtype, shifts, from }) => ({
  cost: 3 * from.length,
  scalarTypes: Array(from.length + Number(shifts)).fill(dtype),
  emit({ args, scalars }) {
    const terms = scalars.map((number, k) => (k < args.length ? args[k][0].cast(dtype).mul(number) : number));
    return [terms.reduce((sum, term) => sum.add(term))];
  },
}));
