// Distributions of floats. Parameters that are out of range give NaN.
import type { NDArray } from "../array/ndarray.js";
import type { Sizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, sameShape, showShape } from "../core/shape.js";
import { eigh } from "../linalg/spectra.js";
import { astype, where } from "../numpy/choosing.js";
import { finfo } from "../numpy/dtypes.js";
import { abs, add, div, eq, exp, ge, gt, log1p, lt, maximum, mul, sqrt, square, sub } from "../numpy/elementwise.js";
import { matmul } from "../numpy/products.js";
import { sum } from "../numpy/reductions.js";
import { transpose } from "../numpy/shapes.js";
import { firstAccepted, type Parameter, parameter, type Source, shapeFor, standardExponential } from "./source.js";

export function exponential(source: Source, scale: Parameter, shape: Sizes | undefined): NDArray {
  const mean = parameter(source, "scale", scale);
  return mul(standardExponential(source, shapeFor(shape, mean.shape)), mean);
}

/** Each succeeds at least 95 times in 100, so all fail less than once in 10^10. */
const GAMMA_TRIALS = 8;

/**
 * A gamma variable as `size * exp(-drop)`, since it often underflows for a small `k`. This is Marsaglia and Tsang's method,
 * which needs a `k` of 1 or more. A smaller one is raised by 1, and `drop` makes up for that.
 */
function gammaParts(source: Source, k: NDArray, shape: Shape): { size: NDArray; drop: NDArray } {
  const isSmall = lt(k, 1);
  const d = sub(add(k, isSmall), 1 / 3);
  const trials = [GAMMA_TRIALS, ...shape];
  const x = source.normal(trials);
  const t = div(x, mul(sqrt(d), 3));
  // This is (1 + t)³ - 1, without the cancellation.
  const growth = mul(t, add(mul(t, add(t, 3)), 3));
  const logChance = add(mul(square(x), 0.5), mul(d, sub(mul(log1p(t), 3), growth)));
  const isAccepted = gt(add(logChance, standardExponential(source, trials)), 0);
  const size = firstAccepted(mul(d, mul(square(add(t, 1)), add(t, 1))), isAccepted, d);
  return { size, drop: where(isSmall, where(eq(k, 0), Infinity, div(standardExponential(source, shape), k)), 0) };
}

export function gamma(source: Source, k: Parameter, scale: Parameter, shape: Sizes | undefined): NDArray {
  const [order, factor] = [parameter(source, "k", k), parameter(source, "scale", scale)];
  const { size, drop } = gammaParts(source, order, shapeFor(shape, order.shape, factor.shape));
  return mul(mul(size, exp(mul(drop, -1))), factor);
}

export function beta(source: Source, a: Parameter, b: Parameter, shape: Sizes | undefined): NDArray {
  if (a === 0 || b === 0) throw new RangeError(named("a and b must be more than 0."));
  const orders = [parameter(source, "a", a), parameter(source, "b", b)];
  const whole = shapeFor(shape, orders[0].shape, orders[1].shape);
  const [x, y] = orders.map((k) => gammaParts(source, k, whole));
  return div(1, add(mul(div(y.size, x.size), exp(sub(x.drop, y.drop))), 1));
}

export function multivariateNormal(source: Source, mean: NDArray, cov: NDArray, shape: Shape): NDArray {
  if (mean.ndim !== 1 || !sameShape(cov.shape, [mean.size, mean.size]))
    throw new ShapeError(
      named(
        `a mean of shape ${showShape(mean.shape)} and a covariance of ${showShape(cov.shape)} must be [n] and [n, n].`,
      ),
    );
  const { values, vectors } = eigh(astype(cov, source.dtype));
  // Rounding may take an eigenvalue a little below 0. One that is further below is no variance.
  const noise = mul(sum(abs(values)), -Math.sqrt(finfo(source.dtype).eps));
  const deviations = where(ge(values, noise), sqrt(maximum(values, 0)), NaN);
  return add(matmul(source.normal([...shape, mean.size]), transpose(mul(vectors, deviations))), mean);
}
