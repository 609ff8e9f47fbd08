// The float32 workloads of workloads.js and npbench.js, for other JavaScript libraries. Each is written once, against the
// few functions that a library's table supplies. `use` marks all but the last use of an array.
import { FDTD_STEPS, PIVOTS } from "./npbench.js";

export const same = (x) => x;
export const longNames = (np) => ({ ...np, sub: np.subtract, mul: np.multiply, div: np.divide });

// `part(x, rows, columns)` takes a range of each, as `[start, end]`. A complex matrix is a pair of real ones.
export const tensorFlowFunctions = (tf) => ({
  ...tf,
  use: same,
  argmin: tf.argMin,
  matmul: tf.matMul,
  part: (x, [top, bottom], [left, right]) => tf.slice(x, [top, left], [bottom - top, right - left]),
  sort: (x) => tf.reverse(tf.topk(x, x.size).values),
  fft2(real, imag) {
    const columns = (pair) => {
      const z = tf.spectral.fft(tf.complex(...pair));
      return [tf.transpose(tf.real(z)), tf.transpose(tf.imag(z))];
    };
    return columns(columns([real, imag]));
  },
});

export const jaxFunctions = ({ numpy, lax }) => ({
  ...longNames(numpy),
  use: (x) => x.ref,
  erf: lax.erf,
  concat: numpy.concatenate,
  part: (x, rows, columns) => x.slice(rows, columns),
  fft2(real, imag) {
    const z = numpy.fft.fft2({ real, imag });
    return [z.real, z.imag];
  },
});

/** Neither library assigns to a slice, so this joins `inner` with what lies around it in `x`. */
function replaced({ concat, part, use }, x, [top, left], inner) {
  const [[height, width], bottom, right] = [x.shape, top + inner.shape[0], left + inner.shape[1]];
  const around = (rows, columns) => (rows[0] < rows[1] && columns[0] < columns[1] ? [part(use(x), rows, columns)] : []);
  const join = (parts, axis) => (parts.length > 1 ? concat(parts, axis) : parts[0]);
  const band = join([...around([top, bottom], [0, left]), inner, ...around([top, bottom], [right, width])], 1);
  return join([...around([0, top], [0, width]), band, ...around([bottom, height], [0, width])], 0);
}

/** The part of `x` that starts at `[top, left]` and is smaller by `[rows, columns]`. */
const shifted = ({ part, use }, x, [top, left], [rows, columns]) =>
  part(use(x), [top, top + x.shape[0] - rows], [left, left + x.shape[1] - columns]);

export const formulas = {
  triad: (f, x, y) => f.add(f.mul(x, 2.5), y),

  blackscholes({ add, sub, mul, div, use, ...f }, s, x, t) {
    const cnd = (d) => mul(add(f.erf(mul(d, Math.SQRT1_2)), 1), 0.5);
    const q = mul(f.sqrt(use(t)), 0.3);
    const d1 = div(add(f.log(div(use(s), use(x))), mul(use(t), 0.065)), use(q));
    const e = mul(x, f.exp(mul(t, -0.02)));
    const call = sub(mul(use(s), cnd(use(d1))), mul(use(e), cnd(sub(d1, q))));
    return [use(call), add(sub(call, s), e)];
  },

  sum: (f, x) => f.sum(x),

  softmax(f, x) {
    const e = f.exp(f.sub(f.use(x), f.expandDims(f.max(x, 1), 1)));
    return f.div(f.use(e), f.expandDims(f.sum(e, 1), 1));
  },

  jacobi(f, u) {
    const at = (top, left) => shifted(f, u, [top, left], [2, 2]);
    return replaced(f, u, [1, 1], f.mul(f.add(f.add(f.add(at(0, 1), at(2, 1)), at(1, 0)), at(1, 2)), 0.25));
  },

  nbody({ add, mul, use, ...f }, ...positions) {
    const differences = positions.map((a) => f.sub(f.expandDims(use(a), 0), f.expandDims(a, 1)));
    const r = f.sqrt(
      add(
        differences.map((d) => f.square(use(d))).reduce((a, b) => add(a, b)),
        0.01,
      ),
    );
    const w = f.reciprocal(mul(f.square(use(r)), r));
    return differences.map((d) => f.sum(mul(d, use(w)), 1));
  },

  nearest: (f, p, c) => f.argmin(f.sum(f.square(f.sub(f.expandDims(p, 1), f.expandDims(c, 0))), 2), 1),
  small: (f, x, y) => f.sub(f.tanh(f.add(f.mul(f.use(x), 0.5), y)), f.mul(x, 0.1)),
  cumsum: (f, x) => f.cumsum(x),
  sort: (f, x) => f.sort(x),
  sgemm: (f, a, b) => f.matmul(a, b),
  fft: (f, real, imag) => f.fft2(real, imag),

  fdtd(f, ...fields) {
    let [ex, ey, hz] = fields;
    const advanced = (field, by) => {
      const change = f.mul(f.sub(shifted(f, hz, by, by), shifted(f, hz, [0, 0], by)), 0.5);
      return f.sub(shifted(f, field, by, by), change);
    };
    const at = (field, top, left) => shifted(f, field, [top, left], [1, 1]);
    for (let step = 0; step < FDTD_STEPS; step++) {
      ey = f.concat([f.add(f.zeros([1, ey.shape[1]]), step), advanced(ey, [1, 0])], 0);
      ex = replaced(f, ex, [0, 1], advanced(ex, [0, 1]));
      const curl = f.sub(f.add(f.sub(at(ex, 0, 1), at(ex, 0, 0)), at(ey, 1, 0)), at(ey, 0, 0));
      hz = replaced(f, hz, [0, 0], f.sub(at(hz, 0, 0), f.mul(curl, 0.5)));
    }
    return [ex, ey, hz];
  },

  floyd({ part, use, ...f }, distances) {
    let paths = f.sub(f.mul(distances, 2), 1);
    const all = [0, paths.shape[0]];
    for (let k = 0; k < PIVOTS; k++)
      paths = f.minimum(use(paths), f.add(part(use(paths), all, [k, k + 1]), part(paths, [k, k + 1], all)));
    return paths;
  },

  batchnorm(f, x) {
    const centred = f.sub(f.use(x), f.mean(x, [0, 1, 2]));
    return f.maximum(f.div(f.use(centred), f.sqrt(f.add(f.mean(f.square(centred), [0, 1, 2]), 1e-5))), 0);
  },
};
