// Evenly spaced numbers from positions. The node's numbers are the start and the step, and with `pinsEnd` also the last
// element and its position, since the steps may not add up to it exactly.

import type { RealDType } from "../core/dtype.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const rampParams = sharedParams((from: RealDType, dtype: RealDType, pinsEnd: boolean) => ({
  dtype,
  from,
  pinsEnd,
}));

export const ramp = pointwise<ReturnType<typeof rampParams>>("arange", ({ from, dtype, pinsEnd }) => ({
  cost: 2,
  scalarTypes: pinsEnd ? [dtype, dtype, dtype, from] : [dtype, dtype],
  emit({ args: [[position]], scalars: [start, step, end, last] }) {
    const value = position.cast(dtype).mul(step).add(start);
    return [pinsEnd ? position.eq(last).select(end, value) : value];
  },
}));
