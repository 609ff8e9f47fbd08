// An exact square root or reciprocal is an estimate and one Newton step, except at the ends of float32's range. NVIDIA's
// compiler branches on that for each lane, which costs as much as the step. This pass tests a whole vector at once.

import { contains, type Kernel, type NativeFunction } from "../../../ir/kernel.js";
import { Rewriter } from "../../../ir/passes/rewrite.js";
import { allOf, lanesOf, type Value } from "../../../ir/value.js";
import { ptxFunction } from "./ptx.js";

/** Within its range, each gives the same bits as the IEEE operation for every float. */
interface Shortcut {
  readonly estimator: NativeFunction;
  covers(x: Value): Value;
  refine(x: Value, estimate: Value): Value;
}

const bitsOfPower = (exponent: number): number => (127 + exponent) * 2 ** 23;

/** Whether all lanes are from 2^low to 2^high. As unsigned bits, NaN and negative numbers are above them. */
function allBetween(x: Value, low: number, high: number): Value {
  const excesses = lanesOf(x.bitcast("uint32").sub(bitsOfPower(low)));
  return excesses.reduce((most, excess) => most.max(excess)).le(bitsOfPower(high) - bitsOfPower(low));
}

const SQUARE_ROOT: Shortcut = {
  estimator: ptxFunction("rough_inverse_root", "rsqrt.approx.ftz.f32", "float", ["x"]),
  covers: (x) => allBetween(x, -101, 127),
  refine(x, inverse) {
    const root = x.mul(inverse);
    return root.neg().mad(root, x).mad(inverse.mul(0.5), root);
  },
};

const RECIPROCAL: Shortcut = {
  estimator: ptxFunction("rough_inverse", "rcp.approx.ftz.f32", "float", ["x"]),
  covers: (x) => allOf(lanesOf(x.abs()).map((lane) => lane.ge(2 ** -125).and(lane.le(2 ** 125)))),
  refine: (x, inverse) => inverse.mad(x.neg().mad(inverse, 1), inverse),
};

function shortcutFor({ instruction: { op }, type, lanes, args }: Value): Shortcut | undefined {
  if (type !== "float32" || lanes < 4) return undefined;
  return op === "sqrt" ? SQUARE_ROOT : op === "div" && args[0].known === 1 ? RECIPROCAL : undefined;
}

class GuardSharer extends Rewriter {
  protected override value(old: Value, args: readonly Value[]): Value {
    const { b } = this;
    const shortcut = shortcutFor(old);
    if (!shortcut) return super.value(old, args);
    const x = args[args.length - 1];
    const estimate = (): Value => b.pack(lanesOf(x).map((lane) => b.native(shortcut.estimator, old.type, 1, [lane])));
    const refined = (): Value => shortcut.refine(x, estimate());
    return b.choose(shortcut.covers(x), old, refined, () => super.value(old, args));
  }
}

export function shareGuards(kernel: Kernel): Kernel {
  const pays = contains(kernel.body, (s) => s.kind === "value" && shortcutFor(s) !== undefined);
  return pays ? new GuardSharer(kernel).run() : kernel;
}
