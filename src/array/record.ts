// LEGACY
import type { DType } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import { NO_NUMBERS, type Node, type Numbers } from "../graph/node.js";
import { type ArrayType, primitive } from "../graph/primitive.js";
import type { Rule } from "../graph/rule.js";
import { reshape } from "../ops/reshape.js";
import { bind, bindAll } from "./bind.js";
import type { NDArray } from "./ndarray.js";

export { fromStorage, storageOf, writableStorageOf } from "./storage.js";

const legacyOf = (kind: "routine" | "other") =>
  primitive<{ rule: Rule; types: readonly ArrayType[] }>({
    name: "legacy",
    kind,
    type: (_, { types }) => types[0],
    moreTypes: (_, { types }) => types.slice(1),
    mayFail: ({ rule }) => rule.explainFault !== undefined,
    lower: (_, { rule }) => rule,
  });
const [routine, other] = [legacyOf("routine"), legacyOf("other")];
export function record<D extends DType>(
  rule: Rule,
  inputs: readonly Node[],
  shape: Shape,
  dtype: D,
  numbers: Numbers = NO_NUMBERS,
  wanted: Placement = inputs[0].placement,
): NDArray<D> {
  return bind(rule.kind === "routine" ? routine : other, { rule, types: [{ shape, dtype }] }, inputs, numbers, wanted);
}
export function recordResults(
  rule: Rule,
  inputs: readonly Node[],
  types: readonly ArrayType[],
  numbers = NO_NUMBERS,
): NDArray[] {
  return bindAll(routine, { rule, types: types.map(({ shape, dtype }) => ({ shape, dtype })) }, inputs, numbers);
}
export function recordReshape<D extends DType>(node: Node, shape: Shape, placement?: Placement): NDArray<D> {
  return bind(reshape, shape, [node], NO_NUMBERS, placement);
}
