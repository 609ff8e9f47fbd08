// Workloads in the manner of NPBench, each checked against the same computation in plain loops.
import * as cl from "clarray";
import { expectClose, random, samples, total } from "./data.js";

const HEAT_STEPS = 20;
export const FDTD_STEPS = 50;
export const PIVOTS = 256;
const { fround } = Math;

function expectEqual(got, wanted) {
  for (let i = 0; i < wanted.length; i++) if (got[i] !== wanted[i]) expectClose(got[i], wanted[i], 0);
}

export const npbench = {
  arcdistance: {
    inputs: (size) => Array.from({ length: 4 }, () => random([size(2 ** 25, 2 ** 22)], "float64")),
    run(t1, p1, t2, p2) {
      const halfSine = (a, b) => b.sub(a).div(2).sin().pow(2);
      const h = halfSine(t1, t2).add(t1.cos().mul(t2.cos()).mul(halfSine(p1, p2)));
      return cl.atan2(h.sqrt(), cl.sub(1, h).sqrt()).mul(2);
    },
    check([out], [t1, p1, t2, p2]) {
      for (const i of samples(out.length)) {
        const h =
          Math.sin((t2[i] - t1[i]) / 2) ** 2 + Math.cos(t1[i]) * Math.cos(t2[i]) * Math.sin((p2[i] - p1[i]) / 2) ** 2;
        expectClose(out[i], 2 * Math.atan2(Math.sqrt(h), Math.sqrt(1 - h)), 1e-14);
      }
    },
  },

  heat3d: {
    steps: HEAT_STEPS,
    inputs: (size) => [random(Array(3).fill(size(256, 96)), "float64")],
    run(previous) {
      const u = previous.get("...");
      const inner = ["1:-1", "1:-1", "1:-1"];
      const centre = u.get(...inner);
      const curve = (axis) =>
        u
          .get(...inner.with(axis, "2:"))
          .sub(centre.mul(2))
          .add(u.get(...inner.with(axis, ":-2")))
          .mul(0.125);
      u.set(inner, curve(0).add(curve(1)).add(curve(2)).add(centre));
      return u;
    },
    check([out], [start]) {
      const n = Math.round(Math.cbrt(start.length));
      let [u, next] = [start.slice(), start.slice()];
      const curve = (i, stride) => (u[i + stride] - 2 * u[i] + u[i - stride]) * 0.125;
      for (let step = 0; step < HEAT_STEPS; step++, [u, next] = [next, u]) {
        for (let z = 1; z < n - 1; z++) {
          for (let y = 1; y < n - 1; y++) {
            for (let i = (z * n + y) * n + 1; i < (z * n + y + 1) * n - 1; i++)
              next[i] = curve(i, n * n) + curve(i, n) + curve(i, 1) + u[i];
          }
        }
      }
      expectEqual(out, u);
    },
  },

  fdtd: {
    inputs: (size) => Array.from({ length: 3 }, () => random([size(3000, 700), size(3300, 900)])),
    run(...fields) {
      const [ex, ey, hz] = fields.map((field) => field.get("..."));
      for (let step = 0; step < FDTD_STEPS; step++) {
        ey.set([0], step);
        ey.set(["1:"], ey.get("1:").sub(hz.get("1:").sub(hz.get(":-1")).mul(0.5)));
        ex.set([":", "1:"], ex.get(":", "1:").sub(hz.get(":", "1:").sub(hz.get(":", ":-1")).mul(0.5)));
        const curl = ex.get(":-1", "1:").sub(ex.get(":-1", ":-1")).add(ey.get("1:", ":-1")).sub(ey.get(":-1", ":-1"));
        hz.set([":-1", ":-1"], hz.get(":-1", ":-1").sub(curl.mul(0.5)));
      }
      return [ex, ey, hz];
    },
    check(results, fields, [[, width]]) {
      const [ex, ey, hz] = fields.map((field) => field.slice());
      for (let step = 0; step < FDTD_STEPS; step++) {
        for (let i = 0; i < ex.length; i++) {
          ey[i] = i < width ? step : ey[i] - 0.5 * fround(hz[i] - hz[i - width]);
          if (i % width > 0) ex[i] -= 0.5 * fround(hz[i] - hz[i - 1]);
        }
        for (let i = 0; i < ex.length - width; i++) {
          if (i % width < width - 1) hz[i] -= 0.5 * fround(fround(fround(ex[i + 1] - ex[i]) + ey[i + width]) - ey[i]);
        }
      }
      for (const [k, field] of [ex, ey, hz].entries()) expectEqual(results[k], field);
    },
  },

  atax: {
    inputs: (size) => [
      random([size(12_000, 2400), size(10_000, 2000)], "float64"),
      random([size(10_000, 2000)], "float64"),
    ],
    run: (a, x) => a.matmul(x).matmul(a),
    check([out], [a, x]) {
      const n = x.length;
      const ax = Float64Array.from({ length: a.length / n }, (_, i) => total(n, (j) => a[i * n + j] * x[j]));
      for (const j of samples(n, 20))
        expectClose(
          out[j],
          total(ax.length, (i) => ax[i] * a[i * n + j]),
          1e-13,
        );
    },
  },

  floyd: {
    inputs: (size) => [random([size(2000, 700), size(2000, 700)])],
    run(distances) {
      let paths = distances.mul(2).sub(1);
      for (let k = 0; k < PIVOTS; k++) paths = paths.minimum(paths.get(":", k, null).add(paths.get(null, k)));
      return paths;
    },
    check([out], [distances]) {
      const [paths, n] = [distances.map((d) => 2 * d - 1), Math.sqrt(distances.length)];
      for (let k = 0; k < PIVOTS; k++) {
        for (let i = 0; i < n; i++)
          for (let j = 0; j < n; j++)
            paths[i * n + j] = Math.min(paths[i * n + j], paths[i * n + k] + paths[k * n + j]);
      }
      expectEqual(out, paths);
    },
  },

  batchnorm: {
    inputs: (size) => [random([size(128, 16), 56, 56, 200])],
    run(x) {
      const options = { axis: [0, 1, 2], keepDims: true };
      const centred = x.sub(x.mean(options));
      return centred.div(centred.pow(2).mean(options).add(1e-5).sqrt()).maximum(0);
    },
    check([out], [x]) {
      const rows = x.length / 200;
      for (const i of samples(x.length, 20)) {
        const mean = total(rows, (row) => x[200 * row + (i % 200)]) / rows;
        const variance = total(rows, (row) => (x[200 * row + (i % 200)] - mean) ** 2) / rows;
        expectClose(out[i], Math.max(0, (x[i] - mean) / Math.sqrt(variance + 1e-5)), 5e-6, 1);
      }
    },
  },
};
