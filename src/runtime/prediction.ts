// A loop that has settled runs the same plans in the same order. So after each, the runtime expects the one that followed it
// last time, and runs that as soon as its results have been recorded, with no survey and no cutting. A wrong guess costs a walk.
import { whenJobEnds } from "../core/job.js";
import type { Node } from "../graph/node.js";
import type { Plan } from "../schedule/plan.js";

/** For a plan: the results of the next one, by how much later than its own last they were recorded. The latest is first. */
const sequels = new WeakMap<Plan, readonly number[]>();

/** The plan that ran last, and the serial of its last result. */
let last: { readonly plan: Plan; readonly serial: number } | undefined;
let gaps: readonly number[] = [];
let found: Node[] = [];

/** The serial of the next node to wait for, or 0. */
export const expected = { serial: 0 };

export function expectNothing(): void {
  last = undefined;
  found = [];
  expected.serial = 0;
}

/** Notes that a loop which reads nothing has run this plan. `results` has the latest first. */
export function expectSequel(plan: Plan, results: readonly Node[]): void {
  const before = last;
  if (before && results[results.length - 1].serial > before.serial)
    sequels.set(
      before.plan,
      results.map(({ serial }) => serial - before.serial),
    );
  last = { plan, serial: results[0].serial };
  gaps = sequels.get(plan) ?? [];
  found = [];
  expected.serial = gaps.length > 0 ? last.serial + gaps[gaps.length - 1] : 0;
  whenJobEnds(expectNothing);
}

/** For a node at or past the expected serial. Gives all the expected results, once it completes them. */
export function takeExpected(node: Node): Node[] | undefined {
  if (!last || node.serial !== expected.serial) {
    expectNothing();
    return undefined;
  }
  found.unshift(node);
  if (found.length === gaps.length) return found;
  expected.serial = last.serial + gaps[gaps.length - 1 - found.length];
  return undefined;
}
