// A sum of vectors over all pairs, such as the forces on bodies, has costly work that a vector's components share. As
// reductions of their own the components run in one loop, which does that work once and stores none of it.
import { range } from "../../core/shape.js";
import type { MapRule, ReduceRule } from "../../graph/rule.js";
import { type Coords, Index } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import { ScheduleNode } from "../node.js";
import { MAX_COMPONENTS, ROUND_TRIP_COST } from "./recompute.js";

const MIN_PAIRS = 2 ** 16;

/** Makes `node` a choice among its components, and gives those. It gives none if that would not pay. */
export function splitComponents(node: ScheduleNode, rule: ReduceRule): ScheduleNode[] {
  const { shape, dtype, inputs } = node;
  const [{ size, isTableOfPairs, cost }] = inputs;
  const axis = shape.findLastIndex((length) => length > 1 && length <= MAX_COMPONENTS);
  if (axis < 0 || node.position < 0 || cost <= ROUND_TRIP_COST || !isTableOfPairs || size < MIN_PAIRS) return [];
  const components = range(shape[axis]).map((component) => {
    const whole = (at: Coords): Coords => at.toSpliced(axis, 0, Index.of(component));
    const own: ReduceRule = {
      ...rule,
      reads: (at, position) => rule.reads(whole(at), position),
      indices: (at, position) => rule.indices?.(whole(at), position) ?? [position],
    };
    return new ScheduleNode({ shape: shape.toSpliced(axis, 1), dtype }, -1, own, inputs);
  });
  const choice: MapRule = {
    kind: "map",
    name: rule.name,
    cost: 1,
    reads: (at) => components.map((_, input) => ({ input, at: at.toSpliced(axis, 1) })),
    indices: (at) => [at[axis]],
    emit: ({ args, indices: [which] }) => args.reduce((chosen, each, k) => select(which.eq(k), each, chosen)),
  };
  node.define(choice, components);
  return components;
}
