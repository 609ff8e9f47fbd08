// The products that a convolution sums, of a signal and a kernel. Row `i` has those of the full convolution's element
// `first + i`. Taps off the signal count as 0, even infinite ones.
import { primitive } from "../graph/primitive.js";
import type { Coords, Index } from "../graph/symbolic.js";
import { mul } from "../ir/ops/complex.js";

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
      emit: ({ inside, args: [x, y] }) =>
        (x[0].type === "bool" ? [x[0].and(y[0])] : mul(x, y)).map((part) => inside.select(part, 0)),
    };
  },
});
