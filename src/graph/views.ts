// LEGACY
// biome-ignore-all lint/style/noNonNullAssertion: legacy
import type { Shape } from "../core/shape.js";
import { type PadParams, pad } from "../ops/pad.js";
import { type Rule, ruleFor } from "./rule.js";

export { extend } from "../ops/pad.js";
export { view } from "./rule.js";
export const padRule = (shape: Shape, before: readonly number[], mode: PadParams["mode"]): Rule =>
  ruleFor(`pad ${shape} ${before} ${mode}`, () =>
    pad.lower!([{ shape, dtype: "bool" }], { shape, before, mode }, { shape, dtype: "bool" }),
  );
