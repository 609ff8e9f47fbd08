// Makes a translated kernel's atomic updates ready for a back end.
import type { Abilities } from "../abilities.js";
import { atomicAccumulate, atomicAdd } from "../atomics.js";
import type { AtomicUpdate, Kernel, Memory } from "../kernel.js";
import type { Value } from "../value.js";
import { addOnlyArrays } from "./privatise.js";
import { Rewriter } from "./rewrite.js";

function updated(update: AtomicUpdate, old: Value, [value, expected]: readonly Value[]): Value {
  if (update === "exchange") return value;
  return update === "compareExchange" ? old.eq(expected).select(value, old) : old[update](value);
}

class AtomicLowering extends Rewriter {
  readonly #abilities: Abilities;
  readonly #addOnly: readonly Memory[];

  constructor(kernel: Kernel, abilities: Abilities) {
    super(kernel);
    this.#abilities = abilities;
    this.#addOnly = addOnlyArrays(kernel);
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
    if (!this.#addOnly.includes(instruction.memory)) return atomicAdd(b, memory, index, operands[0]);
    atomicAccumulate(b, this.#abilities, memory, index, operands[0]);
    return b.constant(old.type, 0);
  }
}

/** Takes an `add` on floats too, which becomes a loop. In a group of one item, local memory needs no atomics. */
export const lowerAtomics = (kernel: Kernel, abilities: Abilities): Kernel =>
  new AtomicLowering(kernel, abilities).run();
