// The loop body that is being traced, if any, for the few functions whose meaning depends on that.

import { named } from "../core/call.js";
import { ClarrayError } from "../core/errors.js";
import type { Node } from "../graph/node.js";
import { findLevel, transforming } from "./transforming.js";

export interface Trace {
  readonly outer: Trace | undefined;
  /** Arrays with a lower serial come from outside. */
  readonly firstArray: number;
  /** The index of the step, as a 0-d int64. A loop's condition has none. */
  readonly step: Node | undefined;
  /** Called when the body has returned. What each gives is called once the loop is recorded, with a way to its count of steps. */
  readonly whenTraced: (() => (steps: () => number) => void)[];
}

export const tracing: { current: Trace | undefined } = { current: undefined };

/** The change would be made once, and not in each step. */
export function refuseChangeFromOutside({ serial }: { readonly serial: number }): void {
  if (tracing.current && serial < tracing.current.firstArray)
    throw new ClarrayError(
      named(
        "a function under vmap, or the body of scan or whileLoop can't change an array from outside. Put it in the carry, or change a copy().",
      ),
    );
  if (transforming.current && findLevel(({ firstArray = 0 }) => serial < firstArray))
    throw new ClarrayError(
      named("a function under checkpoint can't change an array from outside. Change a copy(), and return that."),
    );
}
