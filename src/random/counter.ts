// Counts a generator's draws. A traced loop makes each draw once for all its steps, so it adds those of the steps before.
import { filled } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { type Trace, tracing } from "../array/tracing.js";
import { named } from "../core/call.js";
import { ClarrayError } from "../core/errors.js";
import type { Node } from "../graph/node.js";
import { add, mul } from "../numpy/elementwise.js";

export class DrawCounter {
  #draws = 0n;
  /** A generator that a body makes starts afresh in each step. */
  readonly #madeIn = tracing.current;
  readonly #offsets = new WeakMap<Trace, Node>();

  /** The number of the next draw, and what the traced loops around it add. */
  next(): { number: bigint; offset: Node | undefined } {
    const offset = this.#offsetIn(tracing.current);
    return { number: this.#draws++, offset };
  }

  #offsetIn(trace: Trace | undefined): Node | undefined {
    if (!trace || trace === this.#madeIn) return undefined;
    if (this.#offsets.has(trace)) return this.#offsets.get(trace);
    if (!trace.step)
      throw new ClarrayError(
        named(
          "a loop's condition can't draw random numbers, nor can a customVjp under vmap or scan. Draw outside it, and pass the result in.",
        ),
      );
    const outer = this.#offsetIn(trace.outer);
    const first = this.#draws;
    const perStep = filled([], 0, "int64", trace.step.placement);
    const own = mul(new NDArray(trace.step), perStep);
    const constant = perStep.node;
    trace.whenTraced.push(() => {
      const count = this.#draws - first;
      constant.numbers = [count];
      return (steps) => {
        this.#draws = first + count * BigInt(steps());
      };
    });
    const offset = (outer ? add(own, new NDArray(outer)) : own).node.retain();
    this.#offsets.set(trace, offset);
    return offset;
  }
}
