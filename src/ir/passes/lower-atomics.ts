// Makes a translated kernel's atomic updates ready for a back end.
import { atomicAdd, atomicAddOnNvidia, FIRST_FLOAT_ATOMICS_ARCHITECTURE } from "../atomics.js";
import type { AtomicUpdate, Kernel, Memory } from "../kernel.js";
import type { Value } from "../value.js";
import { Rewriter } from "./rewrite.js";
import { tallies } from "./tally.js";

function updated(update: AtomicUpdate, old: Value, [value, expected]: readonly Value[]): Value {
  if (update === "exchange") return value;
  return update === "compareExchange" ? old.eq(expected).select(value, old) : old[update](value);
}

class AtomicLowering extends Rewriter {
  /** The arrays that the device can add to with no loop. */
  readonly #direct: readonly Memory[];

  constructor(kernel: Kernel, nvidiaArchitecture: number) {
    super(kernel);
    this.#direct = nvidiaArchitecture >= FIRST_FLOAT_ATOMICS_ARCHITECTURE ? tallies(kernel) : [];
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { instruction } = old;
    if (instruction.op !== "atomic") return super.value(old, args);
    const [b, memory] = [this.b, this.memory(instruction.memory)];
    const [index, ...operands] = args;
    if (memory.space === "local" && b.groupSize.every((size) => size === 1)) {
      const found = b.load(memory, index);
      b.store(memory, index, updated(instruction.update, found, operands));
      return found;
    }
    if (instruction.update !== "add") return super.value(old, args);
    if (!this.#direct.includes(instruction.memory)) return atomicAdd(b, memory, index, operands[0]);
    atomicAddOnNvidia(b, memory, index, operands[0]);
    return b.constant(old.type, 0);
  }
}

/** Takes an `add` on floats too, which becomes a loop. In a group of one item, local memory needs no atomics. */
export const lowerAtomics = (kernel: Kernel, nvidiaArchitecture: number): Kernel =>
  new AtomicLowering(kernel, nvidiaArchitecture).run();
