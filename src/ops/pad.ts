// Goes on past an array's ends with its own elements. Padding with a constant is an `update` of a filled array.

import type { Shape } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";
import { type Index, ZERO } from "../graph/symbolic.js";
import { partOf, type Strided } from "../graph/tape.js";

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
  kind: "other",
  type: (inputs, { shape }) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape }], { before, mode }) =>
    view((at) => at.map((index, axis) => extend(index.minus(before[axis]), shape[axis], mode))),
  // Padding that goes round more than once is left to a plan.
  positions: ({ shape, size, inputs: [from] }) =>
    shape.every((length, axis) => length < 2 * from.shape[axis]) ? size : Infinity,
  interpret(tape, { shape, params: { before, mode } }) {
    const [result, source] = [tape.result(), tape.input(0)];
    const coreOf = (array: Strided, from: number): Strided =>
      source.shape.reduce(
        (part, length, axis) => (axis < from ? part : partOf(part, axis, before[axis], length)),
        array,
      );
    tape.copy(coreOf(result, 0), source);
    for (const [axis, length] of source.shape.entries()) {
      const [lines, start, end] = [coreOf(result, axis + 1), before[axis], before[axis] + length];
      const gap = mode === "symmetric" ? 0 : 1;
      const [low, high, step] = { edge: [start, end - 1, 0], wrap: [length, start, 1] }[mode as string] ?? [
        2 * start - 1 + gap,
        end - 1 - gap,
        -1,
      ];
      tape.copy(partOf(lines, axis, 0, start), partOf(lines, axis, low, start, step));
      tape.copy(partOf(lines, axis, end, shape[axis] - end), partOf(lines, axis, high, shape[axis] - end, step));
    }
    return result;
  },
});
