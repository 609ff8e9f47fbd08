// The products that a convolution sums, of a signal and a kernel. Row `i` has those of the full convolution's element
// `first + i`. Taps off the signal count as 0, even infinite ones.

import type { DType } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { primitive } from "../graph/primitive.js";
import type { Coords, Index } from "../graph/symbolic.js";
import { denseOn, instruction, partOf, startOf } from "../graph/tape.js";
import { type Element, mul } from "../ir/ops/complex.js";
import type { Value } from "../ir/value.js";

/** The tape stores all the terms, which a plan never does. */
const MAX_INTERPRETED = 2 ** 16;

const termOf = (inside: Value, x: Element, y: Element): Element =>
  (x[0].type === "bool" ? [x[0].and(y[0])] : mul(x, y)).map((part) => inside.select(part, 0));

/** The operands are the start of a dense signal, a tap, and its position there. The scalar is the signal's length. */
const multiplying = memo((dtype: DType) =>
  instruction({
    name: "convolve",
    dtypes: [dtype, dtype, dtype, "uint8"],
    scalarTypes: ["int64"],
    needs: "places",
    run({ read, write, count, scalars: [length] }) {
      const position = count(3).cast("int64");
      const nearest = position.max(0).min(length.sub(1));
      write(termOf(nearest.eq(position), read(1, nearest), read(2)));
    },
  }),
);

export const convolutionTerms = primitive<{ readonly first: number; readonly rows: number }>({
  name: "convolutionTerms",
  kind: "other",
  type: ([, { shape, dtype }], { rows }) => ({ shape: [rows, shape[0]], dtype }),
  lower(inputs, { first }) {
    const [length, taps] = inputs.map(({ shape }) => shape[0]);
    const positionOf = ([row, step]: Coords): Index => row.plus(step).plus(first - taps + 1);
    return {
      kind: "map",
      name: "convolve",
      cost: 1,
      reads: (at) => [
        { input: 0, at: [positionOf(at).clamp(0, length - 1)] },
        { input: 1, at: [at[1].times(-1).plus(taps - 1)] },
      ],
      bounds: (at) => [{ index: positionOf(at), low: 0, high: length - 1 }],
      emit: ({ inside, args: [x, y] }) => termOf(inside, x, y),
    };
  },
  positions: ({ size, inputs }) => (Math.max(size, inputs[0].size) <= MAX_INTERPRETED ? size : Infinity),
  interpret(tape, { shape, dtype, params: { first } }) {
    const [result, signal, kernel, taps] = [tape.result(), denseOn(tape, tape.input(0)), tape.input(1), shape[1]];
    const places = tape.counting(shape, "uint8", first - taps + 1, [1, 1]);
    const operands = [result, startOf(signal), partOf(kernel, 0, taps - 1, taps, -1), places];
    tape.emit(multiplying(dtype), shape, operands, signal.shape);
    return result;
  },
});
