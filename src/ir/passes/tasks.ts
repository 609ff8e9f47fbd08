// Gives a CPU a few large tasks in place of many items.
import type { Kernel, Memory, Statement } from "../kernel.js";
import type { Value } from "../value.js";
import { addOnlyArrays, PrivateSums } from "./privatise.js";
import { Rewriter } from "./rewrite.js";
import { forItems } from "./vectorise.js";

class Tiler extends Rewriter {
  readonly #privatised = new Map<Memory, PrivateSums>();
  #ids: Value[] = [];

  tile(registerBytes: number): Kernel {
    const { b } = this;
    const [across, down] = [0, 1].map((dimension) => {
      const [size, tile] = [b.scalar("int32"), b.scalar("int32")];
      const start = b.groupId(dimension).times(tile);
      return { start, end: start.plus(tile).min(size), registerBytes };
    });
    for (const memory of addOnlyArrays(this.kernel))
      this.#privatised.set(memory, new PrivateSums(b, this.memory(memory)));
    b.for(down.start, down.end, 1, (y) =>
      forItems(b, across, (x) => {
        this.#ids = [x, y, b.groupId(2)];
        this.body(this.kernel.body);
      }),
    );
    for (const sums of this.#privatised.values()) sums.flush();
    return b.finish();
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    return old.instruction.op === "groupId" ? this.#ids[old.instruction.dimension] : super.value(old, args);
  }

  protected override statement(s: Statement): void {
    const sums = s.kind === "value" && s.instruction.op === "atomic" && this.#privatised.get(s.instruction.memory);
    if (sums) sums.add(this.use(s.args[0]), this.use(s.args[1]));
    else super.statement(s);
  }
}

/**
 * Takes a kernel whose groups are single items, and gives one whose groups each run a tile of them. It has four more
 * parameters: the number of items along x and a tile's width, then the same along y.
 */
export const inTiles = (kernel: Kernel, registerBytes: number): Kernel => new Tiler(kernel).tile(registerBytes);
