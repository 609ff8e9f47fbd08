// The complex transform along an axis, which is the params. The node's numbers come from `transformNumbers`.
import { type ComplexDType, partOf } from "../../core/dtype.js";
import { primitive } from "../../graph/primitive.js";
import { planTransform } from "../../routines/fft/plan.js";

export const fourier = primitive<number>({
  name: "fourier",
  kind: "routine",
  type: (inputs) => inputs[0],
  lower: ([{ dtype }], axis) => ({
    kind: "routine",
    name: "fft",
    readCounts: [1],
    streams: true,
    scalarTypes: [partOf(dtype), partOf(dtype), "int32"],
    plan: (plan) => planTransform(plan, axis, dtype as ComplexDType),
  }),
});
