// The rules of matrix products, convolution and Fourier transforms.
import { positions } from "../../array/fill.js";
import type { NDArray } from "../../array/ndarray.js";
import { range, type Shape, sizeOf } from "../../core/shape.js";
import {
  type Direction,
  realToSpectrum,
  resized,
  type Spectrum,
  spectrumToReal,
  transform,
} from "../../fft/transform.js";
import { conjugated } from "../../numpy/arguments.js";
import { where } from "../../numpy/choosing.js";
import { eq, mod, mul, real } from "../../numpy/elementwise.js";
import { pad } from "../../numpy/padding.js";
import { type ConvolveOptions, convolve, matmul } from "../../numpy/products.js";
import { flatten, flip, reshape, transpose } from "../../numpy/shapes.js";
import { matmul as matmulOp } from "../../ops/matmul.js";
import { aligned, bilinear, type Entry, linear, plus, rules, summedTo } from "../rule.js";

export const adjoint = (a: NDArray): NDArray => conjugated(transpose(a, [...range(a.ndim - 2), -1, -2]));

/** The shapes of two factors, where a vector on the left is a row, and one on the right a column. */
const asMatrices = ([left, right]: readonly { shape: Shape }[]): Shape[] => [
  left.shape.length > 1 ? left.shape : [1, ...left.shape],
  right.shape.length > 1 ? right.shape : [...right.shape, 1],
];

/** An outer product is element-wise, and fuses as that. */
const times = (a: NDArray, b: NDArray): NDArray => (a.shape.at(-1) === 1 ? mul(a, b) : matmul(a, b));

/** All the rows of a stack, as one matrix. */
const tall = (a: NDArray): NDArray => reshape(a, [-1, a.shape.at(-1) as number]);

export const productRules = (): Entry[] => [
  rules(matmulOp, {
    // With a tangent for one factor, a product is no longer symmetric.
    jvp: (use, [ta, tb]) =>
      use.params === "symmetric"
        ? plus(ta && times(ta, use.inputs[1]), tb && times(use.inputs[0], tb))
        : bilinear(use, [ta, tb]),
    transpose({ inputs: [a, b], types }, given) {
      const [left, right] = asMatrices(types);
      const stack = given.shape.slice(0, Math.max(left.length, right.length) - 2);
      const ct = reshape(given, [...stack, left[left.length - 2], right[right.length - 1]]);
      const fitted = (part: NDArray, shape: Shape, k: number): NDArray =>
        reshape(summedTo(part, { ...types[k], shape }), types[k].shape);
      if (b) return [fitted(times(ct, adjoint(reshape(b, right))), left, 0)];
      // For one matrix on the right, the sum over the stack is part of the product.
      const [rows, cts] = [reshape(a, left), ct].map((each) => (right.length === 2 ? tall(each) : each));
      return [undefined, fitted(times(adjoint(rows), cts), right, 1)];
    },
    batch({ inputs, types }, mapped, size) {
      const shape = [size, ...matmulOp.type(types, "elements").shape];
      // Many vectors times one matrix are a single product.
      if (!mapped[0] && types[0].shape.length === 2 && types[1].shape.length === 1)
        return matmul(inputs[1], transpose(inputs[0]));
      const shapes = asMatrices(types);
      const rank = Math.max(...shapes.map(({ length }) => length));
      const [a, b] = inputs.map((input, k) =>
        mapped[k] ? aligned(reshape(input, [size, ...shapes[k]]), rank) : reshape(input, shapes[k]),
      );
      return reshape(matmul(a, b), shape);
    },
  }),
  rules<[ConvolveOptions?]>("convolve", {
    jvp: bilinear,
    transpose({ inputs, types, params: [options] }, ct) {
      const lengths = types.map(({ shape }) => sizeOf(shape));
      const taps = Math.min(...lengths);
      const skipped = { full: 0, same: (taps - 1) >> 1, valid: taps - 1 }[options?.mode ?? "full"];
      const full = pad(ct, [skipped, lengths[0] + lengths[1] - 1 - skipped - ct.size]);
      return inputs
        .toReversed()
        .map(
          (other, k) =>
            other && reshape(convolve(full, flip(conjugated(flatten(other))), { mode: "valid" }), types[k].shape),
        );
    },
  }),
  rules<[number, Direction, number]>("fft", {
    jvp: linear,
    transpose: ({ params: [axis, direction, scale] }, ct) =>
      transform(ct as Spectrum, axis, -direction as Direction, scale),
    batch: ({ inputs: [z], params: [axis, direction, scale] }) => transform(z as Spectrum, axis + 1, direction, scale),
  }),
  rules<[number, number]>("rfft", {
    jvp: linear,
    transpose: ({ params: [axis, scale], types }, ct) =>
      real(transform(resized(ct as Spectrum, axis, types[0].shape[axis]), axis, -1, scale)),
    batch: ({ inputs: [x], params: [axis, scale] }) => realToSpectrum(x as never, axis + 1, scale),
  }),
  rules<[number, number, number]>("irfft", {
    jvp: linear,
    transpose({ params: [axis, n, scale] }, ct) {
      const spectrum = realToSpectrum(ct as never, axis, scale);
      const frequencies = positions(spectrum.shape.slice(axis).fill(1, 1), ct.node.placement);
      // All frequencies but 0 and n / 2 stand for their mirror images too.
      return where(eq(mod(frequencies, n % 2 === 0 ? n / 2 : n), 0), spectrum, mul(spectrum, 2));
    },
    batch: ({ inputs: [z], params: [axis, n, scale] }) => spectrumToReal(z as Spectrum, axis + 1, n, scale),
  }),
];
