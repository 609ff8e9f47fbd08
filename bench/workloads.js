// The workloads of peers.py, through the public array API.
// Each has `inputs(size)`, where `size(onGpu, onCpu)` picks a size; `run(...arrays)`, which gives the arrays to compute;
// and `check(results, inputs, shapes)`, on their host data. `steps` feeds the result back as the first input that many times.
import * as cl from "clarray";
import { erf, expectClose, random, samples, total } from "./data.js";
import { pictures } from "./pictures.js";

const length = (size) => size(2 ** 27, 2 ** 24);
const side = (size) => size(8192, 2048);
const vectors = (count, n) => Array.from({ length: count }, () => random([n]));
const { fround } = Math;

const square = (size, dtype) => random([size(4096, 1024), size(4096, 1024)], dtype);

const product = (dtype, tolerance) => ({
  inputs: (size) => [square(size, dtype), square(size, dtype)],
  run: (a, b) => a.matmul(b),
  check([c], [a, b]) {
    const n = Math.sqrt(c.length);
    for (const at of samples(c.length)) {
      expectClose(
        c[at],
        total(n, (k) => a[at - (at % n) + k] * b[k * n + (at % n)]),
        tolerance,
      );
    }
  },
});

export const workloads = {
  triad: {
    inputs: (size) => vectors(2, length(size)),
    run: (x, y) => x.mul(2.5).add(y),
    check([out], [x, y]) {
      for (const i of samples(x.length)) expectClose(out[i], fround(fround(2.5 * x[i]) + y[i]), 0);
    },
  },

  blackscholes: {
    inputs: (size) => vectors(3, length(size)),
    run(s, x, t) {
      const cnd = (d) => d.mul(Math.SQRT1_2).erf().add(1).mul(0.5);
      const q = t.sqrt().mul(0.3);
      const d1 = s.div(x).log().add(t.mul(0.065)).div(q);
      const e = x.mul(t.mul(-0.02).exp());
      const call = s.mul(cnd(d1)).sub(e.mul(cnd(d1.sub(q))));
      return [call, call.sub(s).add(e)];
    },
    check([calls, puts], [s, x, t]) {
      const cnd = (d) => 0.5 * (1 + erf(d * Math.SQRT1_2));
      for (const i of samples(s.length)) {
        const q = 0.3 * Math.sqrt(t[i]);
        const d1 = (Math.log(s[i] / x[i]) + 0.065 * t[i]) / q;
        const e = x[i] * Math.exp(-0.02 * t[i]);
        const call = s[i] * cnd(d1) - e * cnd(d1 - q);
        expectClose(calls[i], call, 2e-6, 1);
        expectClose(puts[i], call - s[i] + e, 2e-6, 1);
      }
    },
  },

  octave: {
    inputs: (size) => [random([side(size), side(size)], "float64")],
    run(m) {
      const c = m.add(1).pow(3);
      c.set([":", 2], 5);
      return c.div(2).floor().mean({ axis: 1 });
    },
    check([means], [m]) {
      const n = means.length;
      for (const row of samples(n, 20)) {
        expectClose(means[row], total(n, (j) => Math.floor((j === 2 ? 5 : (m[row * n + j] + 1) ** 3) / 2)) / n, 1e-14);
      }
    },
  },

  sum: {
    inputs: (size) => vectors(1, length(size)),
    run: (x) => x.sum(),
    check: ([sum], [x]) =>
      expectClose(
        sum[0],
        total(x.length, (i) => x[i]),
        2e-7,
      ),
  },

  softmax: {
    inputs: (size) => [random([length(size) / 4096, 4096])],
    run(x) {
      const e = x.sub(x.max({ axis: 1, keepDims: true })).exp();
      return e.div(e.sum({ axis: 1, keepDims: true }));
    },
    check([out], [x]) {
      for (const i of samples(x.length, 50)) {
        const row = i - (i % 4096);
        expectClose(out[i], Math.exp(x[i]) / total(4096, (j) => Math.exp(x[row + j])), 1e-6);
      }
    },
  },

  jacobi: {
    steps: 100,
    inputs: (size) => [random([side(size) / 2, side(size) / 2])],
    run(previous) {
      const u = previous.get("...");
      const around = u.get(":-2", "1:-1").add(u.get("2:", "1:-1")).add(u.get("1:-1", ":-2")).add(u.get("1:-1", "2:"));
      u.set(["1:-1", "1:-1"], around.mul(0.25));
      return u;
    },
    // In 100 steps, the corner of 200 by 200 is not reached from outside the corner of 300 by 300.
    check([out], [start]) {
      const [n, m] = [Math.sqrt(start.length), 302];
      let u = Float32Array.from({ length: m * m }, (_, i) => start[Math.floor(i / m) * n + (i % m)]);
      for (let step = 0; step < 100; step++) {
        const inner = (i) => i > m && i < m * (m - 1) && i % m > 0 && i % m < m - 1;
        u = u.map((own, i, v) =>
          inner(i) ? 0.25 * fround(fround(fround(v[i - m] + v[i + m]) + v[i - 1]) + v[i + 1]) : own,
        );
      }
      for (let i = 0; i < 200; i++) for (let j = 0; j < 200; j++) expectClose(out[i * n + j], u[i * m + j], 0);
    },
  },

  nbody: {
    inputs: (size) => vectors(3, 2 * side(size)),
    run(...positions) {
      const [dx, dy, dz] = positions.map((a) => a.get(null, ":").sub(a.get(":", null)));
      const r = dx.mul(dx).add(dy.mul(dy)).add(dz.mul(dz)).add(0.01).sqrt();
      const w = r.mul(r).mul(r).pow(-1);
      return [dx, dy, dz].map((d) => d.mul(w).sum({ axis: 1 }));
    },
    check(forces, positions) {
      const n = forces[0].length;
      for (const i of samples(n, 10)) {
        const weight = (j) => (total(3, (k) => (positions[k][j] - positions[k][i]) ** 2) + 0.01) ** -1.5;
        for (const [k, p] of positions.entries())
          expectClose(
            forces[k][i],
            total(n, (j) => (p[j] - p[i]) * weight(j)),
            1e-6,
            n,
          );
      }
    },
  },

  nearest: {
    inputs: (size) => [random([size(2 ** 20, 2 ** 16), 16]), random([64, 16])],
    run: (p, c) => p.get(":", null, ":").sub(c.get(null)).pow(2).sum({ axis: 2 }).argmin({ axis: 1 }),
    check([nearest], [p, c]) {
      for (const i of samples(nearest.length)) {
        const distances = Array.from({ length: 64 }, (_, k) => total(16, (d) => (p[16 * i + d] - c[16 * k + d]) ** 2));
        expectClose(distances[Number(nearest[i])], Math.min(...distances), 1e-6);
      }
    },
  },

  small: {
    steps: 1000,
    inputs: () => vectors(2, 1000),
    run: (x, y) => x.mul(0.5).add(y).tanh().sub(x.mul(0.1)),
    check([out], [start, y]) {
      for (const i of samples(1000, 20)) {
        let x = start[i];
        for (let step = 0; step < 1000; step++) x = Math.tanh(x * 0.5 + y[i]) - 0.1 * x;
        expectClose(out[i], x, 1e-6);
      }
    },
  },

  cumsum: {
    inputs: (size) => vectors(1, length(size)),
    run: (x) => x.cumsum(),
    check([sums], [x]) {
      let sum = 0;
      for (let i = 0; i < x.length; i++) {
        sum += x[i];
        expectClose(sums[i], sum, 5e-7);
      }
    },
  },

  sort: {
    inputs: (size) => vectors(1, size(2 ** 26, 2 ** 20)),
    run: (x) => x.sort(),
    check([sorted], [x]) {
      for (let i = 1; i < x.length; i++) expectClose(Math.min(sorted[i - 1], sorted[i]), sorted[i - 1], 0);
      // The inputs have 24 bits, so these sums are exact in any order.
      const [got, wanted] = [sorted, x].map((values) => total(x.length, (i) => values[i]));
      expectClose(got, wanted, 0);
    },
  },

  sgemm: product("float32", 2e-6),
  dgemm: product("float64", 1e-13),

  solve: {
    inputs: (size) => [square(size, "float64"), random([size(4096, 1024)], "float64")],
    run: (a, b) => cl.linalg.solve(a, b),
    check([x], [a, b]) {
      const n = b.length;
      const scale = total(n, (j) => Math.abs(x[j]));
      for (const i of samples(n))
        expectClose(
          total(n, (j) => a[i * n + j] * x[j]),
          b[i],
          1e-14,
          scale,
        );
    },
  },

  fft: {
    inputs(size) {
      const n = size(4096, 1024);
      return [{ ...random([n, 2 * n]), shape: [n, n], dtype: "complex64" }];
    },
    run: (z) => cl.fft.fft2(z),
    check([spectrum], [z]) {
      const n = Math.sqrt(z.length / 2);
      const [cos, sin] = [Math.cos, Math.sin].map((wave) =>
        Float64Array.from({ length: n }, (_, j) => wave((2 * Math.PI * j) / n)),
      );
      for (const k of samples(n * n, 3)) {
        const turn = (j) => (Math.floor(j / n) * Math.floor(k / n) + (j % n) * (k % n)) % n;
        const real = total(n * n, (j) => z[2 * j] * cos[turn(j)] + z[2 * j + 1] * sin[turn(j)]);
        expectClose(spectrum[2 * k], real, 2e-6, Math.max(n, Math.abs(real)));
      }
    },
  },

  ...pictures,
};
