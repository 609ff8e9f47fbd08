// Distributions of floats. Parameters that are out of range give NaN.
import type { NDArray } from "../array/ndarray.js";
import type { Sizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, sameShape, showShape } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { add, div, eq, exp, lt, mul, sqrt, square, sub } from "../numpy/elementwise.js";
import { matmul } from "../numpy/products.js";
import { matrixRoot } from "./matrix-root.js";
import { type Parameter, parameter, type Source, shapeFor, standardExponential } from "./source.js";

export function exponential(source: Source, scale: Parameter, shape: Sizes | undefined): NDArray {
  const mean = parameter(source, "scale", scale);
  return mul(standardExponential(source, shapeFor(shape, mean.shape)), mean);
}

/**
 * A gamma variable as `size * exp(-drop)`, since it often underflows for a small `k`. This is Marsaglia and Tsang's method,
 * which needs a `k` of 1 or more. A smaller one is raised by 1, and `drop` makes up for that.
 */
function gammaParts(source: Source, given: Parameter, k: NDArray, shape: Shape): { size: NDArray; drop?: NDArray } {
  const isSmall = lt(k, 1);
  const d = sub(add(k, isSmall), 1 / 3);
  const root = add(div(source.accepted("gamma", shape, d), mul(sqrt(d), 3)), 1);
  const size = mul(d, mul(square(root), root));
  if (typeof given === "number" && given >= 1) return { size };
  return { size, drop: where(isSmall, where(eq(k, 0), Infinity, div(standardExponential(source, shape), k)), 0) };
}

export function gamma(source: Source, k: Parameter, scale: Parameter, shape: Sizes | undefined): NDArray {
  const [order, factor] = [parameter(source, "k", k), parameter(source, "scale", scale)];
  const { size, drop } = gammaParts(source, k, order, shapeFor(shape, order.shape, factor.shape));
  return mul(drop ? mul(size, exp(mul(drop, -1))) : size, factor);
}

export function beta(source: Source, a: Parameter, b: Parameter, shape: Sizes | undefined): NDArray {
  if (a === 0 || b === 0) throw new RangeError(named("a and b must be more than 0."));
  const orders = [parameter(source, "a", a), parameter(source, "b", b)];
  const whole = shapeFor(shape, orders[0].shape, orders[1].shape);
  const [x, y] = [a, b].map((given, k) => gammaParts(source, given, orders[k], whole));
  const odds = div(y.size, x.size);
  return div(1, add(x.drop || y.drop ? mul(odds, exp(sub(x.drop ?? 0, y.drop ?? 0))) : odds, 1));
}

export function multivariateNormal(source: Source, mean: NDArray, cov: NDArray, shape: Shape): NDArray {
  if (mean.ndim !== 1 || !sameShape(cov.shape, [mean.size, mean.size]))
    throw new ShapeError(
      named(
        `a mean of shape ${showShape(mean.shape)} and a covariance of ${showShape(cov.shape)} must be [n] and [n, n].`,
      ),
    );
  return add(matmul(source.normal([...shape, mean.size]), matrixRoot(astype(cov, source.dtype))), mean);
}
