// Loops whose slices change with the index.
import * as cl from "clarray";
import { definite, f32, ints, rand, weights } from "../inputs.js";
import { addAt, from, IN, len, mulAt, slice, to, zerosLike } from "../shorthand.js";

function conv(x, w) {
  const K = len(w);
  const [n, height, width] = x.shape;
  const out = cl.zeros([n, height - K + 1, width - K + 1, w.shape[3]], { dtype: "float32" });
  for (let i = 0; i <= height - K; i++)
    for (let j = 0; j <= width - K; j++)
      out.set(
        [":", i, j],
        x
          .get(":", slice(i, i + K), slice(j, j + K), ":", null)
          .mul(w)
          .sum({ axis: [1, 2, 3] }),
      );
  return out;
}

export const slices = {
  covariance: {
    inputs: (m, n) => [rand(n, m)],
    run(data) {
      const [n, m] = data.shape;
      const out = cl.zeros([m, m]);
      data = data.sub(data.mean({ axis: 0 }));
      for (let i = 0; i < m; i++) {
        const row = data
          .get(":", i)
          .matmul(data.get(":", from(i)))
          .div(n - 1);
        out.set([from(i), i], row);
        out.set([i, from(i)], row);
      }
      return [out];
    },
  },

  trisolv: {
    inputs: (n) => [definite(n), rand(n)],
    run(L, b) {
      const x = zerosLike(b);
      for (let i = 0; i < len(b); i++)
        x.set(
          [i],
          b
            .get(i)
            .sub(L.get(i, to(i)).matmul(x.get(to(i))))
            .div(L.get(i, i)),
        );
      return [x];
    },
  },

  spmv: {
    inputs: (n) => [ints(5, n + 1).cumsum(), ints(n, 4 * n + 4), rand(4 * n + 4), rand(n)],
    run(offsets, columns, values, x) {
      const starts = offsets.toArray();
      const y = zerosLike(x);
      for (let i = 0; i < len(x); i++) {
        const row = slice(starts[i], starts[i + 1]);
        y.set([i], values.get(row).matmul(x.get(columns.get(row))));
      }
      return [y];
    },
  },

  conv2d_bias: {
    inputs: (c, k, n) => [f32(8, n, n, 3), weights(k, k, 3, c), f32(c)],
    run: (x, w, bias) => [conv(x, w).add(bias)],
  },

  gramschmidt: {
    inputs: (m, n) => [rand(m, n)],
    run(A) {
      const n = A.shape[1];
      const Q = zerosLike(A);
      const R = cl.zeros([n, n]);
      for (let k = 0; k < n; k++) {
        R.set([k, k], A.get(":", k).matmul(A.get(":", k)).sqrt());
        Q.set([":", k], A.get(":", k).div(R.get(k, k)));
        for (let j = k + 1; j < n; j++) {
          R.set([k, j], Q.get(":", k).matmul(A.get(":", j)));
          A.set([":", j], A.get(":", j).sub(Q.get(":", k).mul(R.get(k, j))));
        }
      }
      return [Q, R];
    },
  },

  syrk: {
    inputs: (m, n) => [rand(n, n), rand(n, m)],
    run(C, A) {
      for (let i = 0; i < len(A); i++) {
        mulAt(C, [i, to(i + 1)], 1.2);
        for (let k = 0; k < A.shape[1]; k++)
          addAt(
            C,
            [i, to(i + 1)],
            A.get(i, k)
              .mul(1.5)
              .mul(A.get(to(i + 1), k)),
          );
      }
      return [C];
    },
  },

  lu: {
    inputs: (n) => [definite(n)],
    run(A) {
      for (let i = 0; i < len(A); i++) {
        for (let j = 0; j < i; j++)
          A.set(
            [i, j],
            A.get(i, j)
              .sub(A.get(i, to(j)).matmul(A.get(to(j), j)))
              .div(A.get(j, j)),
          );
        for (let j = i; j < len(A); j++) A.set([i, j], A.get(i, j).sub(A.get(i, to(i)).matmul(A.get(to(i), j))));
      }
      return [A];
    },
  },

  seidel_2d: {
    inputs: (t, n) => [rand(n, n), t],
    run(A, steps) {
      for (let t = 0; t < steps; t++)
        for (let i = 1; i < len(A) - 1; i++) {
          const up = A.get(i - 1);
          const down = A.get(i + 1);
          addAt(
            A,
            [i, IN],
            up
              .get(":-2")
              .add(up.get(IN))
              .add(up.get("2:"))
              .add(A.get(i, "2:"))
              .add(down.get(":-2"))
              .add(down.get(IN))
              .add(down.get("2:")),
          );
          for (let j = 1; j < len(A) - 1; j++)
            A.set(
              [i, j],
              A.get(i, j)
                .add(A.get(i, j - 1))
                .div(9),
            );
        }
      return [A];
    },
  },
};
