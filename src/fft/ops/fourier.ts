// The transform along an axis, of any length. The node's numbers come from `transformNumbers`.
import { complexOf, partOf } from "../../core/dtype.js";
import { primitive } from "../../graph/primitive.js";
import { planTransform } from "../../routines/fft/plan.js";
import { resultLengthOf, type Signal } from "../../routines/fft/signal.js";

export const fourier = primitive<Signal>({
  name: "fourier",
  kind: "routine",
  type: ([{ shape, dtype }], signal) => ({
    shape: shape.with(signal.axis, resultLengthOf(signal)),
    dtype: signal.kind === "toReal" ? partOf(dtype) : complexOf(dtype),
  }),
  lower: ([{ dtype }], signal) => ({
    kind: "routine",
    name: "fft",
    readCounts: [signal.kind === "toReal" ? 2 : 1],
    streams: true,
    scalarTypes: [partOf(dtype), partOf(dtype), "int32"],
    plan: (plan) => planTransform(plan, signal),
  }),
});
