// Arrays of noise that inputs.py makes too, so that every library starts from the same numbers.
import * as cl from "clarray";

const PRIME = 2147483647;
const product = (list) => list.reduce((a, b) => a * b, 1);
let seed = 0;

export function reseed(value) {
  seed = value;
}

/** A hash of the index, from 0 up to 1. Each array gets the next seed. */
export function rand(...shape) {
  const i = cl.arange(product(shape), { dtype: "int64" });
  let h = i
    .mul(48271)
    .add(++seed * 1000003)
    .mod(PRIME);
  h = h.mul(h).add(i).mod(PRIME);
  return h
    .mul(h)
    .mod(PRIME)
    .astype("float64")
    .div(2 ** 31)
    .reshape(shape);
}

/** Standard normal, by Box and Muller's method. */
export function normal(...shape) {
  const radius = cl
    .sub(1, rand(...shape))
    .log()
    .mul(-2)
    .sqrt();
  return radius.mul(
    rand(...shape)
      .mul(2 * Math.PI)
      .cos(),
  );
}

export const ints = (top, ...shape) =>
  rand(...shape)
    .mul(top)
    .astype("int64");
export const crand = (...shape) => cl.complex(rand(...shape), rand(...shape));
export const f32 = (...shape) => rand(...shape).astype("float32");

/** A layer's weights, scaled so that its outputs are about as large as its inputs. */
export const weights = (...shape) =>
  rand(...shape)
    .sub(0.5)
    .mul(4 / Math.sqrt(product(shape.slice(0, -1))))
    .astype("float32");

/** A symmetric, positive definite matrix. */
export function definite(n) {
  const a = rand(n, n);
  return a.add(a.transpose()).div(2).add(cl.eye(n).mul(n));
}
