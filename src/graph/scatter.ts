// Writing by an array of positions. Items run in no order, so where positions repeat, they first agree on the last one.
import { sizeOf } from "../core/shape.js";
import type { Value } from "../ir/value.js";
import type { RoutineKernel } from "./routine.js";
import { type Rule, uniqueRule } from "./rule.js";
import { type Coords, flatten, unflatten } from "./symbolic.js";

/** Input 0, with the elements of input 2 at the row-major positions that input 1 holds. */
export const scatterRule: Rule = uniqueRule({
  kind: "routine",
  name: "scatter",
  readCounts: [1, 3, 1],
  plan(plan): void {
    const [{ shape }, targets] = plan.inputs;
    const type = sizeOf(targets.shape) < 2 ** 31 ? "int32" : "int64";
    const winners = plan.temporary({ shape: [sizeOf(shape)], dtype: type });
    const forEachTarget = (
      name: string,
      body: (k: RoutineKernel, target: Value, turn: Value, at: Coords) => void,
    ): void =>
      plan.forEach(
        name,
        targets.shape,
        (k, at) => body(k, k.read(1, at)[0], k.valueAt(flatten(at, targets.shape)).cast(type), at),
        1,
      );

    plan.forEach("copy", shape, (k, at) => k.store(plan.result(), at, k.read(0, at)));
    forEachTarget("scatter_clear", (k, target) => k.b.atomic("exchange", k.memory(winners, "write"), target, 0));
    forEachTarget("scatter_claim", (k, target, turn) => k.b.atomic("max", k.memory(winners, "write"), target, turn));
    forEachTarget("scatter", (k, target, turn, at) => {
      k.b.if(k.b.load(k.memory(winners, "read"), target).eq(turn), () => {
        k.store(plan.result(), unflatten(k.index(target, sizeOf(shape)), shape), k.read(2, at));
      });
    });
  },
});

/** The same, for positions that are known not to repeat. */
export const distinctScatterRule: Rule = uniqueRule({
  kind: "routine",
  name: "scatter",
  readCounts: [1, 1, 1],
  plan(plan): void {
    const [{ shape }, targets] = plan.inputs;
    plan.forEach("copy", shape, (k, at) => k.store(plan.result(), at, k.read(0, at)));
    plan.forEach("scatter", targets.shape, (k, at) => {
      k.store(plan.result(), unflatten(k.index(k.read(1, at)[0], sizeOf(shape)), shape), k.read(2, at));
    });
  },
});
