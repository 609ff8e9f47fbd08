// Kernels in TypeScript, bounds checks on, against the same kernels in OpenCL C or, on the embedded device, against
// plain JavaScript loops. Usage: node bench/kernels.js [device] [names...]
import * as cl from "clarray";
import { timed } from "./timing.js";

const [selector, ...only] = process.argv.slice(2);
cl.setDefaultDevice(selector);
const device = cl.defaultDevice();
const large = device.kind === "gpu" || device.kind === "accelerator";
const TILE = 16;

const floats = (length) => new Float32Array(length).map((_, i) => (Math.imul(i, 0x9e3779b1) >>> 24) / 256);
const bytes = (length) => new Uint8Array(length).map((_, i) => Math.imul(i, 0x9e3779b1) >>> 24);

// The first argument of each is its result. In C, contraction is off, so that both compute the same numbers.
const CASES = {
  saxpy: {
    make: (n = large ? 2 ** 26 : 2 ** 22) => ({ range: n, args: [new Float32Array(n), floats(n), floats(n), 2.5] }),
    fn: (t, out, x, y, a) => {
      out[t.x] = a * x[t.x] + y[t.x];
    },
    c: `(global float *out, global const float *x, global const float *y, float a) {
      int i = get_global_id(0);
      out[i] = a * x[i] + y[i];
    }`,
    loop(out, x, y, a) {
      for (let i = 0; i < out.length; i++) out[i] = a * x[i] + y[i];
    },
  },
  mandelbrot: {
    make: (n = large ? 4096 : 512) => ({ range: [n, n], args: [new Float32Array(n * n), n, 3 / n, 500] }),
    fn: (t, out, n, step, limit) => {
      const [cx, cy] = [t.x * step - 2, t.y * step - 1.5];
      let [x, y, turns] = [0, 0, 0];
      for (; turns < limit && x * x + y * y <= 4; turns++) [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
      out[t.y * n + t.x] = turns;
    },
    c: `(global float *out, int n, float step, int limit) {
      int column = get_global_id(0), row = get_global_id(1), turns = 0;
      float cx = column * step - 2, cy = row * step - 1.5f, x = 0, y = 0;
      for (; turns < limit && x * x + y * y <= 4; turns++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
      }
      out[row * n + column] = turns;
    }`,
    loop(out, n, step, limit) {
      for (let i = 0; i < n * n; i++) {
        const cx = (i % n) * step - 2;
        const cy = Math.floor(i / n) * step - 1.5;
        let turns = 0;
        for (let x = 0, y = 0; turns < limit && x * x + y * y <= 4; turns++) {
          const next = x * x - y * y + cx;
          y = 2 * x * y + cy;
          x = next;
        }
        out[i] = turns;
      }
    },
  },
  product: {
    make: (n = large ? 4096 : 384) => ({
      range: { global: [n, n], local: [TILE, TILE] },
      args: [new Float32Array(n * n), floats(n * n), floats(n * n), n],
    }),
    fn: (t, c, a, b, n) => {
      const [left, right] = [t.local(Float32Array, TILE * TILE), t.local(Float32Array, TILE * TILE)];
      const [x, y] = [t.localId(0), t.localId(1)];
      let sum = 0;
      for (let start = 0; start < n; start += TILE) {
        left[y * TILE + x] = a[t.y * n + start + x];
        right[y * TILE + x] = b[(start + y) * n + t.x];
        t.barrier();
        for (let k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
        t.barrier();
      }
      c[t.y * n + t.x] = sum;
    },
    c: `(global float *c, global const float *a, global const float *b, int n) {
      local float left[TILE * TILE], right[TILE * TILE];
      int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
      float sum = 0;
      for (int start = 0; start < n; start += TILE) {
        left[y * TILE + x] = a[row * n + start + x];
        right[y * TILE + x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      c[row * n + column] = sum;
    }`,
    loop(c, a, b, n) {
      for (let row = 0; row < n; row++) {
        for (let column = 0; column < n; column++) {
          let sum = 0;
          for (let k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
          c[row * n + column] = sum;
        }
      }
    },
  },
  box: {
    make: (n = large ? 8192 : 1024) => ({ range: [n, n], args: [new Uint8Array(n * n), bytes(n * n), n] }),
    fn: (t, out, picture, n) => {
      const clamp = (v) => Math.min(Math.max(v, 0), n - 1);
      let sum = 0;
      for (let dy = -2; dy <= 2; dy++)
        for (let dx = -2; dx <= 2; dx++) sum += picture[clamp(t.y + dy) * n + clamp(t.x + dx)];
      out[t.y * n + t.x] = sum / 25;
    },
    c: `(global uchar *out, global const uchar *picture, int n) {
      int x = get_global_id(0), y = get_global_id(1), sum = 0;
      for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) sum += picture[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
      out[y * n + x] = sum / 25;
    }`,
    loop(out, picture, n) {
      const clamp = (v) => Math.min(Math.max(v, 0), n - 1);
      for (let y = 0; y < n; y++) {
        for (let x = 0; x < n; x++) {
          let sum = 0;
          for (let dy = -2; dy <= 2; dy++)
            for (let dx = -2; dx <= 2; dx++) sum += picture[clamp(y + dy) * n + clamp(x + dx)];
          out[y * n + x] = sum / 25;
        }
      }
    },
  },
  // Its indices come from memory, so its checks stay.
  sparse: {
    make(n = large ? 2 ** 22 : 2 ** 17) {
      const starts = new Int32Array(n + 1).map((_, row) => 8 * row + (row < n ? row % 3 : 0));
      const columns = new Int32Array(8 * n).map((_, k) => ((k >> 3) + 37 * (k & 7)) % n);
      return { range: n, args: [new Float32Array(n), starts, columns, floats(8 * n), floats(n)] };
    },
    fn: (t, out, starts, columns, values, x) => {
      let sum = 0;
      for (let k = starts[t.x]; k < starts[t.x + 1]; k++) sum += values[k] * x[columns[k]];
      out[t.x] = sum;
    },
    c: `(global float *out, global const int *starts, global const int *columns, global const float *values,
        global const float *x) {
      int row = get_global_id(0);
      float sum = 0;
      for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
      out[row] = sum;
    }`,
    loop(out, starts, columns, values, x) {
      for (let row = 0; row < out.length; row++) {
        let sum = 0;
        for (let k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
        out[row] = sum;
      }
    },
  },
  histogram: {
    make: (n = large ? 2 ** 26 : 2 ** 22) => ({ range: n, args: [new Int32Array(256), bytes(n)] }),
    fn: (t, counts, data) => {
      t.atomicAdd(counts, data[t.x], 1);
    },
    c: "(global int *counts, global const uchar *data) { atomic_add(counts + data[get_global_id(0)], 1); }",
    loop(counts, data) {
      for (let i = 0; i < data.length; i++) counts[data[i]]++;
    },
  },
  sums: {
    make: (n = large ? 2 ** 26 : 2 ** 22) => ({
      range: { global: n, local: 256 },
      args: [new Float32Array(n / 256), floats(n)],
    }),
    fn: (t, out, x) => {
      const [sums, i] = [t.local(Float32Array, 256), t.localId()];
      sums[i] = x[t.x];
      for (let half = 128; half > 0; half >>= 1) {
        t.barrier();
        if (i < half) sums[i] += sums[i + half];
      }
      if (i === 0) out[t.groupId()] = sums[0];
    },
    c: `(global float *out, global const float *x) {
      local float sums[256];
      int i = get_local_id(0);
      sums[i] = x[get_global_id(0)];
      for (int h = 128; h > 0; h >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < h) sums[i] += sums[i + h];
      }
      if (i == 0) out[get_group_id(0)] = sums[0];
    }`,
    loop(out, x) {
      for (let group = 0; group < out.length; group++) {
        let sum = 0;
        for (let i = 0; i < 256; i++) sum += x[256 * group + i];
        out[group] = sum;
      }
    },
  },
};

/** Gives the time of a kernel, and the result of its first run. */
function measure(kernel, range, hostArgs) {
  const args = hostArgs.map((arg) => (typeof arg === "number" ? arg : cl.array(arg)));
  kernel.run(range, ...args);
  const result = cl.gatherSync(args[0]).data;
  const { median } = timed(() => kernel.run(range, ...args).waitSync());
  for (const arg of args) arg.dispose?.();
  return { median, result };
}

function measureLoop(loop, args) {
  loop(...args);
  return { result: args[0].slice(), median: timed(() => loop(...args)).median };
}

const inC = (c, contraction) =>
  cl.program(`#pragma OPENCL FP_CONTRACT ${contraction}\nkernel void k${c}`, `-DTILE=${TILE}`).kernel("k");

console.log(`${device.name}: median times in ms, and TypeScript's as a multiple of the other's`);
for (const [name, { make, fn, c, loop }] of Object.entries(CASES)) {
  if (only.length > 0 && !only.includes(name)) continue;
  const { range, args } = make();
  const ours = measure(cl.kernel(fn, { name, uses: () => [TILE] }), range, args);
  const others =
    device.kind === "embedded"
      ? { JavaScript: measureLoop(loop, args) }
      : { C: measure(inC(c, "OFF"), range, args), "C, contracted": measure(inC(c, "ON"), range, args) };
  // JavaScript's loops round to float32 less often, which near the Mandelbrot set's edge changes the count.
  const [{ result }] = Object.values(others);
  const differing = result.filter((value, i) => !(Math.abs(value - ours.result[i]) <= 1e-4 * Math.abs(value))).length;
  if (differing > (device.kind === "embedded" ? 0.01 * result.length : 0))
    throw new Error(`${name}: ${differing} results differ`);
  const columns = Object.entries(others).map(
    ([other, { median }]) => `${other} ${median.toFixed(3)} (${(ours.median / median).toFixed(2)})`,
  );
  console.log([name.padEnd(10), `TypeScript ${ours.median.toFixed(3)}`, ...columns].join("   "));
}
