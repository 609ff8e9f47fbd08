// Whole-array linear algebra and element-wise work.
import * as cl from "clarray";
import { crand, definite, f32, rand, weights } from "../inputs.js";
import { IN, times } from "../shorthand.js";

const relu = (x) => x.maximum(0);

export const dense = {
  bicg: {
    inputs: (m, n) => [rand(n, m), rand(m), rand(n)],
    run: (A, p, r) => [r.matmul(A), A.matmul(p)],
  },

  cholesky2: {
    inputs: (n) => [definite(n)],
    run: (A) => [cl.linalg.cholesky(A).add(A.triu({ k: 1 }))],
  },

  doitgen: {
    inputs: (r, q, p) => [rand(r, q, p), rand(p, p)],
    run: (A, C) => [A.get(":", ":", null, ":").matmul(C).reshape(A.shape)],
  },

  gemm: {
    inputs: (i, j, k) => [rand(i, j), rand(i, k), rand(k, j)],
    run: (C, A, B) => [A.mul(1.5).matmul(B).add(C.mul(1.2))],
  },

  gemver: {
    inputs: (n) => [rand(n, n), ...times(8, () => rand(n))],
    run(A, x, w, u1, v1, u2, v2, y, z) {
      A = A.add(u1.outer(v1).add(u2.outer(v2)));
      x = x.add(y.mul(1.2).matmul(A).add(z));
      return [A, x, w.add(A.mul(1.5).matmul(x))];
    },
  },

  mlp: {
    inputs: (a, b, c) => [f32(8, 3), weights(3, a), f32(a), weights(a, b), f32(b), weights(b, c), f32(c)],
    run(x, w1, b1, w2, b2, w3, b3) {
      x = relu(relu(x.matmul(w1).add(b1)).matmul(w2).add(b2))
        .matmul(w3)
        .add(b3);
      const e = x.sub(x.max({ axis: -1, keepDims: true })).exp();
      return [e.div(e.sum({ axis: -1, keepDims: true }))];
    },
  },

  hdiff: {
    inputs: (i, j, k) => [rand(i + 4, j + 4, k), rand(i, j, k)],
    run(f, coeff) {
      const lap = f
        .get(IN, IN)
        .mul(4)
        .sub(f.get("2:", IN).add(f.get(":-2", IN)).add(f.get(IN, "2:")).add(f.get(IN, ":-2")));
      const limit = (flux, slope) => cl.where(flux.mul(slope).gt(0), 0, flux);
      const fx = limit(lap.get("1:", IN).sub(lap.get(":-1", IN)), f.get("2:-1", "2:-2").sub(f.get("1:-2", "2:-2")));
      const fy = limit(lap.get(IN, "1:").sub(lap.get(IN, ":-1")), f.get("2:-2", "2:-1").sub(f.get("2:-2", "1:-2")));
      return [
        f
          .get("2:-2", "2:-2")
          .sub(coeff.mul(fx.get("1:").sub(fx.get(":-1")).add(fy.get(":", "1:")).sub(fy.get(":", ":-1")))),
      ];
    },
  },

  azimint_hist: {
    inputs: (n, bins) => [rand(n), rand(n), bins],
    run: (data, radius, bins) => [
      radius.histogram({ bins, weights: data }).counts.div(radius.histogram({ bins }).counts),
    ],
  },

  stockham_fft: {
    inputs: (radix, stages) => [crand(radix ** stages), radix, stages],
    run(y, R, K) {
      const roots = (n, order) =>
        cl
          .arange(R)
          .outer(cl.arange(n))
          .mul({ re: 0, im: (-2 * Math.PI) / order })
          .exp();
      const dft = roots(R, R);
      for (let i = 0; i < K; i++) {
        const twiddled = y
          .reshape([R ** i, R, -1])
          .transpose([1, 0, 2])
          .mul(roots(R ** i, R ** (i + 1)).get(":", ":", null));
        y = dft.matmul(twiddled.reshape([R, -1])).flatten();
      }
      return [y];
    },
  },
};
