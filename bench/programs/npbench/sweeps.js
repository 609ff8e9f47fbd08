// Sweeps, a row or an element at a time.
import * as cl from "clarray";
import { rand } from "../inputs.js";
import { IN, len, times } from "../shorthand.js";

export const sweeps = {
  adi: {
    inputs: (t, n) => [rand(n, n), t],
    run(u, steps) {
      const n = len(u);
      const k1 = (2 * n * n) / steps;
      const k2 = (n * n) / steps;
      const [v, p, q] = times(3, () => cl.zeros([n, n]));
      const half = (target, src, k, other, line) => {
        const a = -k / 2;
        const b = 1 + k;
        const d = -other / 2;
        target.set(line(IN, 0), 1);
        target.set(line(IN, -1), 1);
        q.set([IN, 0], 1);
        for (let j = 1; j < n - 1; j++) {
          const row = src.get(...line(":", j));
          const pivot = p
            .get(IN, j - 1)
            .mul(a)
            .add(b);
          const rhs = row
            .get(":-2")
            .mul(-d)
            .add(row.get(IN).mul(1 + 2 * d))
            .sub(row.get("2:").mul(d))
            .sub(q.get(IN, j - 1).mul(a));
          p.set([IN, j], cl.div(-a, pivot));
          q.set([IN, j], rhs.div(pivot));
        }
        for (let j = n - 2; j > 0; j--)
          target.set(
            line(IN, j),
            p
              .get(IN, j)
              .mul(target.get(...line(IN, j + 1)))
              .add(q.get(IN, j)),
          );
      };
      for (let t = 0; t < steps; t++) {
        half(v, u, k1, k2, (i, j) => [j, i]);
        half(u, v, k2, k1, (i, j) => [i, j]);
      }
      return [u];
    },
  },

  go_fast: {
    inputs: (n) => [rand(n, n)],
    run(a) {
      let trace = cl.zeros([]);
      for (let i = 0; i < len(a); i++) trace = trace.add(a.get(i, i).tanh());
      return [a.add(trace)];
    },
  },
};
