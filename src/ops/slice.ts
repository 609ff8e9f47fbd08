// Reads a region.
import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";
import { offsetLimitsOf, placeOf, type Region, regionIn } from "./region.js";

export const slice = primitive<Region>({
  name: "slice",
  kind: "view",
  type: (inputs, { shape }) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape }], region) =>
    view((at, offsets) => placeOf(region, at, offsets), { offsetLimits: offsetLimitsOf(region, shape) }),
  interpret: (tape, { params, numbers }) => regionIn(tape.source(), params, numbers),
});
