// LEGACY
import type { DType } from "../core/dtype.js";
import { checkOptions } from "../core/options.js";
import type { Shape } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import * as fill from "./fill.js";
import type { Scalar } from "./scalar.js";

export * from "../numpy/creation.js";
export { type MakeOptions, positions } from "./fill.js";
export const filled = <D extends DType>(_: string, shape: Shape, value: Scalar, dtype: D, placement: Placement) =>
  fill.filled(shape, value, dtype, placement);
export function makeOptions<D extends DType>(
  operation: string,
  options: fill.MakeOptions<D>,
  more: readonly string[] = [],
  usual: DType = "float64",
) {
  checkOptions(operation, options, ["dtype", "device", ...more]);
  return fill.makeOptions(options, usual);
}
