// `cl.polyfit`. It is no method, so that a bundle which doesn't use it needs no linear algebra.
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { type DType, type Promote, promote } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { checkVector, lyingAlong } from "../numpy/arguments.js";
import { astype, where } from "../numpy/choosing.js";
import { div, gt, mul, pow } from "../numpy/elementwise.js";
import { stack } from "../numpy/joining.js";
import { type LeastSquaresOptions, lstsq } from "./least-squares.js";
import { norm } from "./norm.js";

/** Options of `polyfit`. */
export interface PolyfitOptions extends LeastSquaresOptions {
  /** A weight for each point's residual, such as the inverse of its standard deviation. */
  w?: NDArray;
}

/** The coefficients, highest power first, of the polynomial that fits `y`, or each of its columns, by least squares. */
export const polyfit = define(
  "polyfit",
  ["array", "array", "value", ["w", "rcond"]],
  <X extends DType, Y extends DType>(
    x: NDArray<X>,
    y: NDArray<Y>,
    degree: Size,
    options: PolyfitOptions = {},
  ): NDArray<Promote<Promote<X, Y>, "float64">> => {
    const count = checkWhole("the degree", readSizes(degree), 0) + 1;
    if (checkVector("x", x).size === 0 || y.shape[0] !== x.size || y.ndim > 2)
      throw new ShapeError(
        named(
          `x needs some elements, and y a row for each; got the shapes ${showShape(x.shape)} and ${showShape(y.shape)}.`,
        ),
      );
    const { w, rcond } = options;
    const weighted = (a: NDArray): NDArray =>
      w === undefined ? a : mul(a, lyingAlong(checkVector("w", w, x.size), 0, a.ndim));
    const wide = (a: NDArray): NDArray => astype(a, promote(a.dtype, "float64"));
    const powers = weighted(
      stack(
        range(count).map((k) => pow(wide(x), count - 1 - k)),
        { axis: 1 },
      ),
    );
    const lengths = norm(powers, { axis: 0 });
    const scales = where(gt(lengths, 0), lengths, 1);
    return div(lstsq(div(powers, scales), weighted(wide(y)), { rcond }), lyingAlong(scales, 0, y.ndim)) as never;
  },
);
