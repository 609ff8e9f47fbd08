// Lets a CPU leave a user's kernel that never ends, which would otherwise keep the driver's threads for good.
import { contains, type Kernel, type Label, type Statement } from "../kernel.js";
import { asCountedLoop } from "../loops.js";
import { Rewriter } from "./rewrite.js";

/** An innermost loop that counts up to a bound ends soon enough, and is where a check would cost the most. */
function needsCheck(s: Statement): boolean {
  if (s.kind !== "loop") return false;
  return !(Number(asCountedLoop(s.label, s.body)?.step.known) > 0) || contains(s.body, ({ kind }) => kind === "loop");
}

class StopChecker extends Rewriter {
  #whole: Label | undefined;

  override run(): Kernel {
    this.b.block((whole) => {
      this.#whole = whole;
      this.body(this.kernel.body);
    }, true);
    return this.b.finish();
  }

  protected override statement(s: Statement): void {
    const { b } = this;
    if (s.kind === "loop" && needsCheck(s)) {
      b.loop((label) => {
        this.labels.set(s.label, label);
        this.body(s.body);
        b.breakIf(b.intrinsic("stopRequested", "bool", []), this.#whole as Label);
      });
    } else super.statement(s);
  }
}

/** The kernel's groups must be single items, since one that leaves passes no more barriers. */
export const addStopChecks = (kernel: Kernel): Kernel => new StopChecker(kernel).run();
