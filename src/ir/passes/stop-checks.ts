// Lets a CPU leave a user's kernel that never ends, which would otherwise keep the driver's threads for good.
import { contains, type Kernel, type Label, type Statement } from "../kernel.js";
import { asCountedLoop, incrementOf } from "../loops.js";
import { Rewriter } from "./rewrite.js";

const isLoop = (s: Statement): boolean => s.kind === "loop";

/** A loop that counts up in 32 bits ends within seconds, if its body does. */
function mayNotEnd(s: Statement): boolean {
  if (s.kind !== "loop") return false;
  const sum = incrementOf(s.body)?.sum;
  if (sum?.type !== "int32" || !(Number(sum.args[1].known) > 0)) return true;
  // `plus` never overflows, so the loop must have a bound, however its test is written.
  return sum.instruction.op !== "plus" && !asCountedLoop(s.label, s.body);
}

class StopChecker extends Rewriter {
  readonly #innermostToo: boolean;
  #whole: Label | undefined;

  constructor(kernel: Kernel, innermostToo: boolean) {
    super(kernel);
    this.#innermostToo = innermostToo;
  }

  override run(): Kernel {
    this.b.block((whole) => {
      this.#whole = whole;
      this.body(this.kernel.body);
    }, true);
    return this.b.finish();
  }

  protected override statement(s: Statement): void {
    const { b } = this;
    if (s.kind === "loop" && (contains(s.body, isLoop) || (this.#innermostToo && mayNotEnd(s)))) {
      b.loop((label) => {
        this.labels.set(s.label, label);
        this.body(s.body);
        b.breakIf(b.intrinsic("stopRequested", "bool", []), this.#whole as Label);
      });
    } else super.statement(s);
  }
}

/**
 * The kernel's groups must be single items, since one that leaves passes no more barriers. A check in an innermost loop
 * can cost 8%, so those get none if all loops of `original` end: that is easier to tell before items share vectors.
 */
export const addStopChecks = (kernel: Kernel, original: Kernel): Kernel =>
  new StopChecker(kernel, contains(original.body, mayNotEnd)).run();
