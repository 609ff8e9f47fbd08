// The embedded device posing as an H100: subgroup and matrix instructions are acted out in local memory.
import { range } from "../../src/core/shape.js";
import { Device } from "../../src/device/device.js";
import { isIntrinsic } from "../../src/ir/kernel.js";
import { Rewriter } from "../../src/ir/passes/rewrite.js";
import { backendLike } from "./common.js";
import { inspected, nvidia } from "./stand-ins.js";

class SubgroupEmulation extends Rewriter {
  #boards = new Map();

  /** Lets the items of a subgroup see each other's `value`. */
  #publish(name, value) {
    const { b } = this;
    const key = `${name} ${value.type}`;
    if (!this.#boards.has(key)) this.#boards.set(key, b.scratch("local", value.type, b.groupSize[0] * value.lanes));
    const board = this.#boards.get(key);
    b.store(board, b.localId().times(value.lanes), value);
    return (member, lane) => b.load(board, b.localId().and(-32).plus(member).times(value.lanes).plus(lane));
  }

  #product(x, y, sum) {
    const { b } = this;
    const asRead = (z) => (z.type === "float32" ? z.bitcast("uint32").and(0xffffe000).bitcast("float32") : z);
    const [left, right] = [this.#publish("left", asRead(x)), this.#publish("right", asRead(y))];
    b.barrier();
    const [g, t] = [b.localId().shr(2).and(7), b.localId().and(3)];
    const totals = range(4).map((lane) => b.variable(sum.lane(lane).cast("float64")));
    b.for(0, 4 * y.lanes, 1, (depth) => {
      const [holder, half] = [depth.and(3), depth.shr(2)];
      for (const [lane, total] of totals.entries()) {
        const u = left(g.times(4).plus(holder), half.times(2).plus(lane >> 1));
        const v = right(
          t
            .times(8)
            .plus(holder)
            .plus(4 * (lane & 1)),
          half,
        );
        b.set(total, b.get(total).add(u.cast("float64").mul(v.cast("float64"))));
      }
    });
    return b.pack(totals.map((total) => b.get(total).cast(sum.type)));
  }

  #butterfly(own, distance) {
    const other = this.#publish("word", own);
    this.b.barrier();
    return other(this.b.localId().and(31).xor(distance), 0);
  }

  value(old, args) {
    const { op } = old.instruction;
    if (!isIntrinsic(op)) return super.value(old, args);
    if (op === "roundToTf32") return args[0].mul(8193).sub(args[0].mul(8192));
    const result = op === "matrixMultiplyAdd" ? this.#product(...args) : this.#butterfly(...args);
    this.b.barrier();
    return result;
  }
}

export const withEmulatedSubgroups = ({ backend }) =>
  new Device(
    backendLike(backend, {
      name: "an emulated NVIDIA GPU",
      traits: { ...inspected(nvidia(9, 0)).facts.traits, openclC: false, fusesAll: true },
      methods: {
        compile: (kernel) => backend.compile(new SubgroupEmulation(kernel).run()),
        source: (kernel) => kernel.name,
      },
    }),
  );
