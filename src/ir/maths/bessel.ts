// Bessel's functions of the first kind and the modified ones, of the orders 0 and 1.
import { range } from "../../core/shape.js";
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { centred, fitsOf, inverseOf } from "./fitted.js";
import { formatOf, polynomial, unless } from "./floats.js";

/** Up to here the fits are in x², and from here in 1 / x. */
const NEAR = 8;

/** Where even a float64 has overflowed. */
const OVERFLOWED = 800;

/** The odd functions take the sign of `x`. */
const withParity = (y: Value, x: Value, order: number): Value => (order === 0 ? y : x.lt(0).select(y.neg(), y));

/** Multiplies by the leading term of the power series. */
const timesLeading = (y: Value, x: Value, order: number): Value => (order === 0 ? y : y.mul(x).mul(0.5));

export function besselI(b: Builder, x: Value, order: number): Value {
  const { iNear, iFar } = fitsOf(x).bessel[order];
  const near = timesLeading(polynomial(x.mul(x), [1, ...iNear]), x, order);
  return unless(b, x.abs().gt(NEAR), [near], () => {
    const size = x.abs().min(OVERFLOWED);
    // exp(x) overflows a little before the result does.
    const root = size.mul(0.5).maths("exp");
    return [withParity(centred(inverseOf(size), iFar).div(size.sqrt()).mul(root).mul(root), x, order)];
  })[0];
}

export function besselJ(b: Builder, x: Value, order: number): Value {
  const { zeros, jNear, p, q } = fitsOf(x).bessel[order];
  const [size, square] = [x.abs(), x.mul(x)];
  // With the first zeros as factors, each in two parts, the error is relative around them too.
  const fitted = range(zeros.length / 2).reduce(
    (product, k) => {
      const [high, low] = zeros.slice(2 * k);
      return product.mul(size.sub(high).sub(low).mul(size.add(high)));
    },
    centred(square, jNear).mul(2 ** order),
  );
  const isTiny = square.lt(2 ** -(formatOf(x).mantissa / 2));
  const near = timesLeading(isTiny.select(square.mad(-0.25 / (order + 1), 1), fitted), x, order);
  return unless(b, size.gt(NEAR), [near], () => {
    // Hankel's form. The phase is turned by adding the sine and the cosine, since subtracting π/4 would round it.
    const [sin, cos, inverse] = [size.maths("sin"), size.maths("cos"), inverseOf(size)];
    const [ahead, behind] = [sin.add(cos), sin.sub(cos)];
    const [inPhase, across] = order === 0 ? [ahead, behind.neg()] : [behind, ahead];
    const z = inverse.mul(inverse);
    const wave = polynomial(z, p).mad(inPhase, polynomial(z, q).mul(inverse).mul(across));
    return [size.eq(Infinity).select(0, withParity(wave.div(size.sqrt()), x, order))];
  })[0];
}
