// The derivatives of the logarithm of the gamma function.
import { range } from "../../core/shape.js";
import type { Value } from "../value.js";

/** Bernoulli's numbers B2, B4, and so on. */
const BERNOULLI = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510];

const factorial = (n: number): number => (n > 1 ? n * factorial(n - 1) : 1);

const raised = (x: Value, n: number): Value => range(n).reduce((product) => product.mul(x), x.like(1));

/** The highest power has the last coefficient. */
const polynomial = (x: Value, coefficients: readonly number[]): Value =>
  coefficients.slice(0, -1).reduceRight((sum, each) => sum.mul(x).add(each), x.like(coefficients.at(-1) as number));

/** It steps up to where the asymptotic series is exact enough. */
function ofPositive(x: Value, n: number): Value {
  const inverseOf = (y: Value): Value => y.like(1).div(y);
  const far = x.add(10 + n);
  const inverse = inverseOf(far);
  const terms = BERNOULLI.map((each, k) => (each * factorial(2 * k + 1 + n)) / factorial(2 * k + 2) / factorial(n));
  const series = polynomial(inverse.mul(inverse), terms).mul(inverse).add(0.5).mul(inverse);
  const rest = n === 0 ? series.sub(far.maths("log")) : series.add(1 / n).mul(raised(inverse, n));
  const total = range(10 + n).reduceRight((sum, k) => sum.add(raised(inverseOf(x.add(k)), n + 1)), rest);
  return total.mul((-1) ** (n + 1) * factorial(n));
}

/** The nth derivative of `π cot(πx)`, which is a polynomial in the cotangent. */
function cotangentTerm(x: Value, n: number): Value {
  let coefficients = [0, Math.PI];
  for (let order = 0; order < n; order++) {
    const slope = coefficients.slice(1).map((each, k) => each * (k + 1));
    coefficients = range(slope.length + 2).map((k) => -Math.PI * ((slope[k] ?? 0) + (slope[k - 2] ?? 0)));
  }
  const turn = x.sub(x.rint()).mul(Math.PI);
  return polynomial(turn.maths("cos").div(turn.maths("sin")), coefficients);
}

/** Of order 0, it is the digamma function. */
export function polygamma(x: Value, n: number): Value {
  const isNegative = x.lt(0);
  const positive = ofPositive(isNegative.select(x.neg().add(1), x), n);
  const reflected = positive.mul((-1) ** n).sub(cotangentTerm(x, n));
  return isNegative.select(n === 0 ? x.eq(x.floor()).select(Number.NaN, reflected) : reflected, positive);
}
