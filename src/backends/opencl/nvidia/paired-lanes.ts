// A GPU gives each lane of a vector a 32-bit register and an instruction of its own. From compute capability 9.0,
// NVIDIA's can take two 16-bit halves at once, which this pass does for the arithmetic of small unsigned integers.
import { bytesOf } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import { contains, type Kernel, type NativeFunction } from "../../../ir/kernel.js";
import { Rewriter } from "../../../ir/passes/rewrite.js";
import type { Value } from "../../../ir/value.js";
import { ptxFunction } from "./ptx.js";

/** Each digit of `picks`, in hexadecimal, names the byte of x (0 to 3) or y (4 to 7) that goes in its place. */
const PICK_BYTES = ptxFunction("pick_bytes", "prmt.b32", "uint", ["x", "y", "picks"]);
const ON_HALVES: Readonly<Record<string, NativeFunction>> = {
  min: ptxFunction("min_of_halves", "min.u16x2", "uint", ["x", "y"]),
  max: ptxFunction("max_of_halves", "max.u16x2", "uint", ["x", "y"]),
};
const BOTH_HALVES = 0x10001;

const isNarrow = ({ type, lanes }: Value): boolean => lanes >= 4 && (type === "uint8" || type === "uint16");

/** Whether it pays to pair the operands for this. Since `plus` and `times` don't overflow, their halves stay apart. */
function isPairable(value: Value): boolean {
  const { op } = value.instruction;
  return isNarrow(value) && (op in ON_HALVES || op === "plus" || (op === "times" && value.args[1].known !== undefined));
}

/** The value that a lane was first in, before any shuffles and widening. */
function originOf(value: Value, lane: number): readonly [Value, number] {
  const { instruction, args } = value;
  if (instruction.op === "pack") return originOf(args[lane], 0);
  if (instruction.op === "cast" && args[0].type === "uint8") return originOf(args[0], lane);
  if (instruction.op === "shuffle" && args.length === 1) return originOf(args[0], instruction.picks[lane]);
  return [value, lane];
}

const arrivesInWords = (value: Value): boolean =>
  isNarrow(value) && value.instruction.op === "load" && value.instruction.aligned;

class Pairer extends Rewriter {
  /** The words behind the vectors that were computed in pairs. The vectors themselves are mostly pruned. */
  readonly #words = new Map<Value, readonly Value[]>();

  protected override value(old: Value, args: readonly Value[]): Value {
    const words = this.#inPairs(old, args);
    if (!words) return super.value(old, args);
    const packed =
      old.type === "uint16"
        ? words
        : range(words.length / 2).map((k) => this.#pickBytes(words[2 * k], words[2 * k + 1], 0x6420));
    const vector = this.b.pack(packed).bitcast(old.type);
    this.#words.set(vector, words);
    return vector;
  }

  #inPairs(old: Value, [x, y]: readonly Value[]): readonly Value[] | undefined {
    const { op } = old.instruction;
    if (isPairable(old)) {
      const [first, second] = [this.#wordsOf(x), this.#wordsOf(y)];
      if (op === "times") return first.map((word) => word.mul(y.known as number));
      return first.map((word, k) =>
        op === "plus" ? word.add(second[k]) : this.b.native(ON_HALVES[op], "uint32", 1, [word, second[k]]),
      );
    }
    const words = isNarrow(old) ? this.#words.get(x) : undefined;
    if (op === "cast") return words?.map((word) => (old.type === "uint8" ? word.and(0xff * BOTH_HALVES) : word));
    if (op !== "shr" || y.known === undefined) return undefined;
    const shift = Number(y.known);
    return words?.map((word) => word.shr(shift).and((0xffff >> shift) * BOTH_HALVES));
  }

  #wordsOf(vector: Value): readonly Value[] {
    return this.#words.get(vector) ?? range(vector.lanes / 2).map((k) => this.#wordOf(vector, 2 * k));
  }

  #wordOf(vector: Value, lane: number): Value {
    if (vector.known !== undefined) return this.b.constant("uint32", Number(vector.known) * BOTH_HALVES);
    const origins = [originOf(vector, lane), originOf(vector, lane + 1)];
    const width = bytesOf(origins[0][0].type);
    if (!origins.every(([source]) => arrivesInWords(source) && bytesOf(source.type) === width)) {
      const [low, high] = origins.map(([source, own]) => source.lane(own).cast("uint32"));
      return high.shl(16).add(low);
    }
    const [[low, i], [high, j]] = origins.map(
      ([source, own]) => [source.bitcast("uint32").lane((own * width) >> 2), (own * width) & 3] as const,
    );
    if (width === 2) {
      return low === high && i < j ? low : this.#pickBytes(low, high, 0x5410 + 0x1100 * j + 0x11 * i);
    }
    if (low === high) return this.#pickBytes(low, low.like(0), 0x4040 + 0x100 * j + i);
    return this.#pickBytes(low, high, 0x400 + 0x100 * j + i).and(0xff * BOTH_HALVES);
  }

  #pickBytes(x: Value, y: Value, picks: number): Value {
    return this.b.native(PICK_BYTES, "uint32", 1, [x, y, x.like(picks)]);
  }
}

export function pairLanes(kernel: Kernel): Kernel {
  const pays = contains(kernel.body, (s) => s.kind === "value" && isPairable(s));
  return pays ? new Pairer(kernel).run() : kernel;
}
