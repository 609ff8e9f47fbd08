// Privatisation: each CPU thread sums for itself an array that the kernel only adds to, such as a histogram's bins.
import type { Builder } from "../builder.js";
import { type Kernel, type Memory, operandsOf, walk } from "../kernel.js";
import type { Value } from "../value.js";

/** How many of an array's first elements a thread adds up by itself. Clearing and flushing more would cost too much. */
const PRIVATE_LENGTH = 1024;

/** The arrays that a kernel only adds to, never looking at what they hold. */
export function addOnlyArrays({ body, parameters }: Kernel): Memory[] {
  const [added, observed] = [new Set<Memory>(), new Set<Memory>()];
  walk(body, (s) => {
    const subject = s.kind === "value" ? s.instruction : s;
    if ("memory" in subject) ("update" in subject && subject.update === "add" ? added : observed).add(subject.memory);
    for (const { instruction } of operandsOf(s)) if (instruction.op === "atomic") observed.add(instruction.memory);
  });
  return [...added].filter((memory) => parameters.includes(memory) && !observed.has(memory));
}

/** One thread's own sums for such an array, so that threads don't fight over its few cache lines. */
export class PrivateSums {
  readonly #b: Builder;
  readonly #target: Memory;
  readonly #sums: Memory;

  constructor(b: Builder, target: Memory) {
    this.#b = b;
    this.#target = target;
    this.#sums = b.scratch("local", target.type, PRIVATE_LENGTH);
    b.for(0, PRIVATE_LENGTH, 16, (at) => b.store(this.#sums, at, b.constant(target.type, 0, 16)));
  }

  add(index: Value, value: Value): void {
    const b = this.#b;
    const into = (memory: Memory) => (): unknown => b.atomic("add", memory, index, value);
    b.if(index.lt(PRIVATE_LENGTH), into(this.#sums), into(this.#target));
  }

  /** Only elements that were added to are touched, so the array may be shorter than the sums. */
  flush(): void {
    const b = this.#b;
    b.for(0, PRIVATE_LENGTH, 16, (start) => {
      const used = b.load(this.#sums, start, { lanes: 16 }).ne(0).anyLane();
      b.if(used, () =>
        b.for(start, start.plus(16), 1, (at) => {
          const sum = b.load(this.#sums, at);
          b.if(sum.ne(0), () => b.atomic("add", this.#target, at, sum));
        }),
      );
    });
  }
}
