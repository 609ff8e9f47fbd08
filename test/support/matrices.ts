// Random matrices, a product in plain JavaScript, and the errors of factorisations in units of the dtype's epsilon.
import { hostArrayOf, is64BitInteger, isComplex, isInexact } from "../../src/core/dtype.js";
import { range, sizeOf } from "../../src/core/shape.js";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

const { linalg } = cl;

export const epsilonOf = (dtype) => cl.finfo(dtype).eps;

/** Floats from -1 to 1 with all their digits, or whole numbers from -100 to 100. */
export function randomArray(shape, dtype = "float64", seed = sizeOf(shape)) {
  const next = seeded(seed);
  const draw = () => {
    if (isInexact(dtype)) return (next(2 ** 26) + next(2 ** 26) / 2 ** 26) / 2 ** 25 - 1;
    if (dtype === "bool") return Number(next(8) === 0);
    return (is64BitInteger(dtype) ? BigInt : Number)(next(201) - 100);
  };
  return cl.array({ data: hostArrayOf(dtype, sizeOf(shape)).map(draw), shape, dtype });
}

/** An array's elements as interleaved float64 pairs. */
function pairsOf(a) {
  const { data } = cl.gatherSync(a);
  if (isComplex(a.dtype)) return data;
  return new Float64Array(2 * data.length).map((_, i) => (i % 2 ? 0 : data[i / 2]));
}

/** The product of two stacks of equally many matrices, as pairs, by Kahan's summation. */
function hostProduct(a, b) {
  const [x, y, [rows, depth], columns] = [pairsOf(a), pairsOf(b), a.shape.slice(-2), b.shape.at(-1)];
  const lines = sizeOf(a.shape.slice(0, -1));
  const product = new Float64Array(2 * lines * columns);
  const lost = new Float64Array(product.length);
  const add = (at, term) => {
    const corrected = term - lost[at];
    const sum = product[at] + corrected;
    lost[at] = sum - product[at] - corrected;
    product[at] = sum;
  };
  for (let line = 0; line < lines; line++) {
    for (let step = 0; step < depth; step++) {
      const [i, first] = [2 * (line * depth + step), 2 * (Math.floor(line / rows) * depth + step) * columns];
      for (let j = 0; j < 2 * columns; j += 2) {
        add(2 * line * columns + j, x[i] * y[first + j] - x[i + 1] * y[first + j + 1]);
        add(2 * line * columns + j + 1, x[i] * y[first + j + 1] + x[i + 1] * y[first + j]);
      }
    }
  }
  return product;
}

/** The largest difference, relative to the largest element that was wanted. NaN if there is one. */
function distance(got, wanted) {
  if (got.length !== wanted.length) return Infinity;
  const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(Float64Array.from(wanted, (value, i) => got[i] - value)) / (largest(wanted) || 1);
}

/** How far `c` is from `a b`. It is read first, so that its producers are still lazy. */
export const productError = (c, a, b) => distance(pairsOf(c), hostProduct(a, b)) / epsilonOf(c.dtype);

export const adjoint = (a) => a.transpose([...range(a.ndim - 2), a.ndim - 1, a.ndim - 2]).conj();

/** Checks are worked out on the embedded device, whose kernels cost nothing to build. */
function fetched(results) {
  const entries = Object.entries(cl.gatherSync(results));
  return Object.fromEntries(entries.map(([name, host]) => [name, cl.array(host, { device: "embedded" })]));
}

function orthogonality(q) {
  const side = q.shape.at(-1);
  const identity = cl
    .eye(side, { dtype: q.dtype, device: q.device })
    .broadcastTo([...q.shape.slice(0, -2), side, side]);
  return productError(identity, adjoint(q), q);
}

const holds = (condition) => (condition.all().item() ? 0 : Infinity);
const isRising = (values) => holds(values.get("...", "1:").ge(values.get("...", ":-1")));
const largest = (a) => (a.size > 0 ? a.abs().max().item() : 0);

/** For each function, the worst of the errors in what defines its result. */
export const errorOf = {
  solve(matrix, sides = randomArray([...matrix.shape.slice(0, -1), 3], matrix.dtype)) {
    const { a, b, x } = fetched({ a: matrix, b: sides, x: linalg.solve(matrix, sides) });
    return (productError(b, a, x) * largest(b)) / (largest(a) * largest(x) * Math.sqrt(a.shape.at(-1)));
  },
  lu(matrix) {
    const { a, p, l, u } = fetched({ a: matrix, ...linalg.lu(matrix) });
    const shapes = holds(l.eq(l.tril()).and(l.abs().le(Math.SQRT2))) + holds(u.eq(u.triu()));
    return Math.max(productError(a, p.matmul(l), u) / Math.sqrt(a.shape.at(-1)), orthogonality(p), shapes);
  },
  cholesky(matrix) {
    const { a, l } = fetched({ a: matrix, l: linalg.cholesky(matrix) });
    return Math.max(productError(a, l, adjoint(l)), holds(l.eq(l.tril())));
  },
  qr(matrix, options) {
    const { a, q, r } = fetched({ a: matrix, ...linalg.qr(matrix, options) });
    return Math.max(productError(a, q, r), orthogonality(q), holds(r.eq(r.triu())));
  },
  eigh(matrix) {
    const { a, values, vectors } = fetched({ a: matrix, ...linalg.eigh(matrix) });
    const rebuilt = productError(a, vectors.mul(values.expandDims(-2)), adjoint(vectors));
    return Math.max((rebuilt * largest(a)) / (largest(values) || 1), orthogonality(vectors), isRising(values));
  },
  eig(matrix) {
    const { a, values, vectors } = fetched({ a: matrix, ...linalg.eig(matrix) });
    const rest = a.matmul(vectors).sub(vectors.mul(values.expandDims(-2)));
    return largest(rest) / (largest(a) || 1) / epsilonOf(a.dtype);
  },
  svd(matrix, options) {
    const { a, u, s, vh } = fetched({ a: matrix, ...linalg.svd(matrix, options) });
    const first = `:${s.shape.at(-1)}`;
    const rebuilt = productError(a, u.get("...", first).mul(s.expandDims(-2)), vh.get("...", first, ":"));
    const order = isRising(s.neg()) + holds(s.ge(0));
    return Math.max((rebuilt * largest(a)) / (largest(s) || 1), orthogonality(u), orthogonality(adjoint(vh)), order);
  },
};

/** Builds a matrix on the embedded device, and puts it on the default one. */
const prepared = (make, shape, dtype) => cl.array(cl.gatherSync(make(randomArray(shape, dtype).to("embedded"))));

export const hermitian = (shape, dtype) => prepared((a) => a.add(adjoint(a)), shape, dtype);

export const definite = (shape, dtype) =>
  prepared((a) => a.matmul(adjoint(a)).add(cl.eye(shape.at(-1), { dtype, device: a.device })), shape, dtype);
