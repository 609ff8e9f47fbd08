// From LU factors, their pivots and the factors that scaled the rows: the product of U's diagonal, negated for each
// swap, and divided by the scales.
import { primitive } from "../../graph/primitive.js";
import { ZERO } from "../../graph/symbolic.js";
import { neg, select } from "../../ir/ops/complex.js";
import { frexp } from "../../ir/ops/exponents.js";
import type { State } from "../../ir/ops/reducers.js";
import { product } from "../../ir/ops/wide-reducers.js";

export const determinant = primitive<undefined>({
  name: "determinant",
  kind: "reduction",
  type: ([{ shape, dtype }]) => ({ shape: [shape[0]], dtype }),
  lower([{ shape, dtype }]) {
    const reducer = product(dtype);
    return {
      kind: "reduce",
      name: "det",
      length: shape[1],
      reads: ([batch], j) => [
        { input: 0, at: [batch, j, j] },
        { input: 1, at: [batch, j] },
        { input: 2, at: [batch, j, ZERO] },
      ],
      reducer: {
        ...reducer,
        lift([z, [pivot], scale], j): State {
          const [exponent, ...mantissa] = reducer.lift([select(pivot.eq(j.cast("int32")), z, neg(z))]);
          return [exponent.sub(frexp(scale).exponent), ...mantissa];
        },
        // Adding zero drops the sign of a zero.
        finish: (state) => reducer.finish(state).map((part) => part.add(0)),
      },
    };
  },
});
