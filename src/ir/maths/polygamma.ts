// The derivatives of the logarithm of the gamma function.
import { range } from "../../core/shape.js";
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { centred, fitsOf, inverseOf } from "./fitted.js";
import { isSingle, polynomial, unless } from "./floats.js";

/** The factorial of much more would overflow float32. */
export const MAX_ORDER = 24;

/** Bernoulli's numbers B2, B4, and so on. */
const BERNOULLI = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510];

const factorial = (n: number): number => (n > 1 ? n * factorial(n - 1) : 1);

const raised = (x: Value, n: number): Value => range(n).reduce((product) => product.mul(x), x.like(1));

/** Horner's rule, which an infinite `x` passes through. */
const horner = (x: Value, coefficients: readonly number[]): Value =>
  coefficients.slice(0, -1).reduceRight((sum, each) => sum.mul(x).add(each), x.like(coefficients.at(-1) as number));

/** It steps up to where the asymptotic series is exact enough. */
function stepped(x: Value, n: number): Value {
  const steps = (isSingle(x) ? 4 : 10) + n;
  const far = x.add(steps);
  const inverse = inverseOf(far);
  // The factorial is shared among the factors of each power, which would otherwise underflow before the result does.
  const share = Math.fround(factorial(n) ** (1 / (n + 1)));
  const terms = BERNOULLI.map((each, k) => (each * factorial(2 * k + 1 + n)) / factorial(2 * k + 2) / factorial(n));
  const series = polynomial(inverse.mul(inverse), terms).mul(inverse).add(0.5).mul(inverse);
  const scaled = (y: Value): Value => x.like(share).div(y);
  const rest =
    n === 0
      ? series.sub(far.maths("log"))
      : series
          .add(1 / n)
          .mul(share)
          .mul(raised(scaled(far), n));
  const total = range(steps).reduceRight((sum, k) => sum.add(raised(scaled(k > 0 ? x.add(k) : x), n + 1)), rest);
  return total.mul(((-1) ** (n + 1) * factorial(n)) / share ** (n + 1));
}

/** Around its zero, digamma is a fit that has the zero as a factor. */
function ofPositive(x: Value, n: number): Value {
  if (n > 0) return stepped(x, n);
  const { digamma, digammaZero } = fitsOf(x);
  const fitted = centred(x, digamma).mul(x.sub(digammaZero[0]).sub(digammaZero[1])).div(x);
  return x.ge(1).and(x.le(2)).select(fitted, stepped(x, 0));
}

/** The nth derivative of `π cot(πx)`, which is a polynomial in the cotangent. */
function cotangentTerm(x: Value, n: number): Value {
  let coefficients = [0, Math.PI];
  for (let order = 0; order < n; order++) {
    const slope = coefficients.slice(1).map((each, k) => each * (k + 1));
    coefficients = range(slope.length + 2).map((k) => -Math.PI * ((slope[k] ?? 0) + (slope[k - 2] ?? 0)));
  }
  const offset = x.sub(x.rint());
  // As a sine, the cosine is exactly 0 at the halves.
  const [cos, sin] = [x.like(0.5).sub(offset.abs()), offset].map((turn) => turn.mul(Math.PI).maths("sin"));
  // The coefficients of a high order would overflow float32.
  const leading = coefficients[n + 1];
  return horner(
    cos.div(sin),
    coefficients.map((each) => each / leading),
  ).mul(leading);
}

/** Of order 0, it is the digamma function. */
export function polygamma(b: Builder, x: Value, n: number): Value {
  const isNegative = x.lt(0);
  const positive = ofPositive(isNegative.select(x.neg().add(1), x), n);
  return unless(b, isNegative, [positive], () => {
    const reflected = positive.mul((-1) ** n).sub(cotangentTerm(x, n));
    return [n === 0 ? x.eq(x.floor()).select(Number.NaN, reflected) : reflected];
  })[0];
}
