// Maps items that share no barrier or local memory to a GPU's threads.

import { bytesOf } from "../../core/dtype.js";
import type { Kernel, Statement, Triple } from "../kernel.js";
import { allOf, type Value } from "../value.js";
import { Divergence, isFatal } from "./divergence.js";
import { Rewriter } from "./rewrite.js";
import { forItems } from "./vectorise.js";

/** A larger kernel is no longer limited by memory alone, and several items to a thread may slow it down. */
const MAX_STREAMED_STATEMENTS = 48;
const MAX_STREAMS = 4;
const MAX_LANES = 4;

export interface Threading {
  readonly groupSize: Triple;
  /** How many neighbouring items a thread runs at once. */
  readonly lanes: number;
  /** Whether a group can do the work of several along x, one after another. */
  readonly takesTurns: boolean;
}

/** A short kernel with no branches, which goes straight through a few arrays, is faster with a vector from each. */
export function streamingLanes({ body: whole }: Kernel, vectorBytes: number): number {
  const body = whole.flatMap((s) => (s.kind === "block" && s.label.fatal ? s.body : s));
  const divergence = new Divergence(body, ({ instruction }) =>
    instruction.op === "groupId" && instruction.dimension === 0 ? 1 : undefined,
  );
  const widths: number[] = [];
  const streams = (s: Statement): boolean => {
    if (s.kind === "if") return isFatal(s.whenTrue) && s.whenFalse.length === 0;
    if (s.kind !== "value" && s.kind !== "store") return s.kind === "set";
    const [subject, index, value] = s.kind === "store" ? [s, s.index, s.value] : [s.instruction, s.args[0], s];
    if (!("memory" in subject)) return value.lanes === 1;
    const stride = divergence.strideOf(index);
    if (stride === 1) widths.push(bytesOf(value.type));
    return (
      "aligned" in subject && subject.memory.space !== "private" && value.lanes === 1 && (stride === 0 || stride === 1)
    );
  };
  if (body.length > MAX_STREAMED_STATEMENTS || !body.every(streams)) return 1;
  return widths.length > 0 && widths.length <= MAX_STREAMS ? Math.min(MAX_LANES, vectorBytes / Math.max(...widths)) : 1;
}

class Threader extends Rewriter {
  #ids: readonly Value[] = [];

  spread({ groupSize, lanes, takesTurns }: Threading): Kernel {
    const { b } = this;
    const [width, height, depth, turns] = [0, 1, 2, 3].map(() => b.scalar("int32"));
    const [y, z] = [b.globalId(1), b.globalId(2)];
    const item = (x: Value): void => {
      this.#ids = [x, y, z];
      this.body(this.kernel.body);
    };
    const thread = (group: Value): void => {
      const start = group.times(groupSize[0]).plus(b.localId()).times(lanes);
      // Along an axis on which a group has one item, none is launched in excess.
      const tests = [start.lt(width), ...[y.lt(height), z.lt(depth)].filter((_, at) => groupSize[at + 1] > 1)];
      b.if(allOf(tests), () =>
        lanes === 1 ? item(start) : forItems(b, { start, end: start.plus(lanes).min(width), lanes }, item),
      );
    };
    if (takesTurns) b.for(b.groupId().times(turns), b.groupId().plus(1).times(turns), 1, thread);
    else thread(b.groupId());
    return b.finish();
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    return old.instruction.op === "groupId" ? this.#ids[old.instruction.dimension] : super.value(old, args);
  }
}

/**
 * Takes a kernel whose groups are single items, and gives one with real groups. It has four more parameters: the number
 * of items along each axis, and the number of turns.
 */
export const inThreads = (kernel: Kernel, threading: Threading): Kernel =>
  new Threader(kernel, threading.groupSize).spread(threading);
