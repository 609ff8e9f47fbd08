// Decides which maths functions a kernel has inline. The printer makes calls of the rest.
import { type Kernel, type MathsOp, type Memory, type ScalarType, walk } from "../../ir/kernel.js";
import { buildMaths, isMathsOp } from "../../ir/maths/expand.js";
import { Rewriter } from "../../ir/rewrite.js";
import type { Value } from "../../ir/value.js";
import { formOf, partCountOf } from "./lanes.js";

/** How many times longer than most these are, with their paths for rare arguments. */
const LENGTHS: Partial<Record<MathsOp, number>> = { pow: 3, sin: 4, cos: 4, tan: 4, tgamma: 8, lgamma: 8 };
/** How many registers' worth of ordinary functions one kernel may have inline. Past that, compiling costs too much. */
const INLINE_PARTS = 64;
/** From this many registers, one function alone has enough independent work to fill the processor. */
const SATURATING_PARTS = 4;

const partsOf = ({ type, lanes }: Value): number => partCountOf(formOf(type, lanes));

class Inliner extends Rewriter {
  readonly #sinks = new Map<ScalarType, Memory>();
  readonly #chosen: ReadonlySet<Value>;

  constructor(kernel: Kernel, chosen: readonly Value[]) {
    super(kernel);
    this.#chosen = new Set(chosen);
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    if (!this.#chosen.has(old)) return super.value(old, args);
    const result = buildMaths(this.b, old.instruction.op as MathsOp, args);
    if (partsOf(old) >= SATURATING_PARTS) this.#finish(result);
    return result;
  }

  /**
   * Node 20 interleaves all the work of a basic block, and then runs out of registers. A store, and a branch that is
   * never taken, make it finish one function before it starts the next.
   */
  #finish(result: Value): void {
    const { b } = this;
    const sink = this.#sinks.get(result.type) ?? b.scratch("private", result.type, 16);
    this.#sinks.set(result.type, sink);
    b.store(sink, 0, result);
    b.if(b.groupCount().eq(0), () => b.store(sink, 0, 0));
  }
}

export function inlineMaths(kernel: Kernel): Kernel {
  const uses: Value[] = [];
  walk(kernel.body, (s) => s.kind === "value" && isMathsOp(s.instruction.op) && uses.push(s));
  // Beside vectors, scalars are the tails of loops, and hardly run.
  const chosen = uses.some(({ lanes }) => lanes > 1) ? uses.filter(({ lanes }) => lanes > 1) : uses;
  const length = chosen.reduce((sum, use) => sum + partsOf(use) * (LENGTHS[use.instruction.op as MathsOp] ?? 1), 0);
  return length > 0 && length <= INLINE_PARTS ? new Inliner(kernel, chosen).run() : kernel;
}
