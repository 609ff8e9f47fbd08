// Goes on past an array's ends with its own elements. Padding with a constant is an `update` of a filled array.
import type { Shape } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";
import { type Index, ZERO } from "../graph/symbolic.js";

export const PAD_MODES = ["constant", "edge", "reflect", "symmetric", "wrap"] as const;

export type PadMode = (typeof PAD_MODES)[number];

export interface PadParams {
  readonly shape: Shape;
  /** The padding ahead of each axis. */
  readonly before: readonly number[];
  readonly mode: Exclude<PadMode, "constant">;
}

/** The element that stands for `index` when an axis of `length` goes on past its ends. */
export function extend(index: Index, length: number, mode: PadParams["mode"]): Index {
  const last = length - 1;
  if (length === 1) return ZERO;
  if (mode === "edge" || (index.min >= 0 && index.max <= last)) return index.clamp(0, last);
  if (mode === "wrap") return index.mod(length);
  // Mirrors are written with clamps, since those vanish for vectors that are inside the array.
  const overhang = mode === "symmetric" ? 1 : 0;
  const near = index.min >= -last && index.max <= 2 * last;
  const position = near ? index : index.mod(2 * (last + overhang));
  return position
    .clamp(0, last)
    .plus(position.clamp(-overhang, last + overhang))
    .minus(position);
}

export const pad = primitive<PadParams>({
  name: "pad",
  kind: "view",
  type: (inputs, { shape }) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape }], { before, mode }) =>
    view((at) => at.map((index, axis) => extend(index.minus(before[axis]), shape[axis], mode))),
});
