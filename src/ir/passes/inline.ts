// Runs a whole launch of one kernel inside another kernel that has a single group.
import { sizeOf } from "../../core/shape.js";
import { hasBarrier, type Kernel, type Triple } from "../kernel.js";
import type { Value } from "../value.js";
import { type Call, Rewriter } from "./rewrite.js";

/** If so, the kernel that takes it in must have as many items as its groups have. */
export const needsOwnGroup = ({ body, scratch }: Kernel): boolean =>
  body.some(hasBarrier) || scratch.some(({ space }) => space === "local");

const along = (position: Value, lengths: Triple, dimension: number): Value =>
  lengths[dimension] === 1
    ? position.like(0)
    : position.div(sizeOf(lengths.slice(0, dimension))).rem(lengths[dimension]);

class Inliner extends Rewriter {
  readonly #groups: Triple;
  #ids: { readonly localId: Value; readonly groupId: Value } | undefined;

  constructor(kernel: Kernel, groups: Triple, call: Call) {
    super(kernel, kernel.groupSize, call);
    this.#groups = groups;
  }

  inline(): void {
    const { b, kernel } = this;
    const [size, count] = [sizeOf(kernel.groupSize), sizeOf(this.#groups)];
    const item = (groupId: Value, localId: Value): void => {
      this.#ids = { groupId, localId };
      this.body(kernel.body);
      if (count > 1 && needsOwnGroup(kernel)) barrier(b);
    };
    const shared = (position: Value): void => item(position.div(size), position.rem(size));
    if (size === b.groupSize[0] && count === 1) item(b.int(0), b.localId());
    else if (size === b.groupSize[0]) b.for(0, count, 1, (group) => item(group, b.localId()));
    else b.for(b.localId(), count * size, b.groupSize[0], shared);
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { instruction } = old;
    if (instruction.op === "groupCount") return this.b.int(this.#groups[instruction.dimension]);
    if (instruction.op !== "localId" && instruction.op !== "groupId") return super.value(old, args);
    const lengths = instruction.op === "localId" ? this.kernel.groupSize : this.#groups;
    return along(this.#ids?.[instruction.op] as Value, lengths, instruction.dimension);
  }
}

/** A group of one item has nobody to wait for. */
export function barrier(b: Call["b"]): void {
  if (b.groupSize[0] > 1) b.barrier();
}

/** What follows sees all that the launch wrote. */
export function inlineLaunch(kernel: Kernel, groups: Triple, call: Call): void {
  new Inliner(kernel, groups, call).inline();
  barrier(call.b);
}
