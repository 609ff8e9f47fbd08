// A few eigenpairs of a large Hermitian matrix, by Wu and Simon's thick-restart Lanczos method (2000).
import { define } from "../array/define.js";
import { filled, MAKE_OPTIONS, type MakeOptions, makeOptions } from "../array/fill.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import { refuseToLoseDerivative } from "../array/transforming.js";
import { named } from "../core/call.js";
import { checkChoice, checkWhole } from "../core/check.js";
import { type DType, type PartOf, partOf, promote, type QuotientOf, quotientOf } from "../core/dtype.js";
import { LinAlgError } from "../core/errors.js";
import { range } from "../core/shape.js";
import { norm } from "../linalg/norm.js";
import { eigh } from "../linalg/spectra.js";
import { along } from "../numpy/arguments.js";
import { set } from "../numpy/assign.js";
import { where } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { vdot } from "../numpy/contractions.js";
import { item } from "../numpy/download.js";
import { finfo } from "../numpy/dtypes.js";
import { abs, add, gt, le, maximum, mul, neg, real, sub } from "../numpy/elementwise.js";
import { gatherAlong } from "../numpy/index-arrays.js";
import { get } from "../numpy/indexing.js";
import { stack } from "../numpy/joining.js";
import { diag, pad } from "../numpy/padding.js";
import { matmul } from "../numpy/products.js";
import { all, max } from "../numpy/reductions.js";
import { copy, roll, transpose } from "../numpy/shapes.js";
import { argsort } from "../numpy/sort.js";
import { generator } from "../random/generator.js";
import { realize } from "../runtime/realize.js";
import { basisFrom, over, projectOut } from "./basis.js";
import { stepper } from "./iterate.js";
import { type Apply, applying, conjugated, type LinearOperator, matrixOf } from "./operator.js";
import { checkTolerance } from "./solvers.js";

/** More than ARPACK keeps, since a restart costs many small launches. */
const SPARE_VECTORS = 30;

/** Sorting by these puts the wanted eigenvalues first. */
const KEYS = {
  LM: (values: NDArray): NDArray => neg(abs(values)),
  SM: (values: NDArray): NDArray => abs(values),
  LA: (values: NDArray): NDArray => neg(values),
  SA: (values: NDArray): NDArray => values,
};

/** The options of `eigsh`. A function needs `v0` or `size`, and takes its dtype and device from that or from the options. */
export interface EigshOptions<D extends DType = DType> extends MakeOptions<D> {
  /** Those of the largest magnitude (the default) or the smallest, or the largest or smallest with their signs. */
  which?: "LM" | "SM" | "LA" | "SA";
  /** The vector to start from. By default, the same random one each time. */
  v0?: NDArray<D>;
  /** The side of the matrix that a function stands for. */
  size?: number;
  /** How many vectors to keep: by default `2 k`, and at least `k + 30`. More take fewer products. */
  ncv?: number;
  /** The relative accuracy of the values. By default, that of the dtype. */
  tol?: number;
  /** The most restarts. Ten times the matrix's side by default. */
  maxIterations?: number;
}

type Eigsh = <D extends DType = "float64">(
  a: LinearOperator<D, NoInfer<QuotientOf<D>>>,
  k: number,
  options?: EigshOptions<D>,
) => { values: NDArray<PartOf<QuotientOf<D>>>; vectors: NDArray<QuotientOf<D>> };

/** The `projected` matrix is that of the operator in the basis, of which only the lower triangle is filled. */
interface Lanczos {
  readonly basis: NDArray;
  readonly projected: NDArray;
  /** The latest vector, and its length before it was scaled. */
  readonly v: NDArray;
  readonly beta: NDArray;
}

/** Where the basis spans an invariant subspace, nothing is left of the product, and `spare` takes its place. */
function extended(state: Lanczos, j: number, apply: Apply, spare: NDArray): Lanczos {
  const first = projectOut(state.basis, j + 1, apply(state.v));
  const isNew = gt(norm(first.rest), mul(norm(first.coefficients), 4 * finfo(spare.dtype).eps));
  const second = projectOut(state.basis, j + 1, where(isNew, first.rest, spare));
  const length = norm(second.rest);
  const v = over(second.rest, length);
  const [basis, projected] = [copy(state.basis), copy(state.projected)];
  set(basis, [j + 1], v);
  set(projected, [j], conjugated(get(add(first.coefficients, where(isNew, second.coefficients, 0)), ":-1")));
  return { basis, projected, v, beta: where(isNew, length, 0) };
}

/** The Ritz vectors for some columns of the projected matrix's eigenvectors, as rows. */
const ritzVectors = ({ basis }: Lanczos, vectors: NDArray, columns: NDArray): NDArray =>
  matmul(transpose(gatherAlong(vectors, columns, 1)), get(basis, ":-1"));

/** The Rayleigh quotients are free of the rounding errors that the restarts have added up. */
function pairsOf(apply: Apply, rows: NDArray): { values: NDArray; vectors: NDArray } {
  const units = over(rows, norm(rows, { axis: 1, keepDims: true }));
  realize([units.node]);
  const values = stack([...units].map((unit) => real(vdot(unit, apply(unit)))));
  const order = argsort(values);
  return { values: gatherAlong(values, order, 0), vectors: transpose(gatherAlong(units, order, 0)) };
}

/** Lanczos's estimates of the error hold for no other matrix. Two random vectors show nearly any difference. */
function checkHermitian(apply: Apply, u: NDArray): void {
  const v = roll(u, 1);
  const [au, av] = [apply(u), apply(v)];
  if (item(gt(abs(sub(vdot(u, av), vdot(au, v))), mul(norm(av), Math.sqrt(finfo(u.dtype).eps)))))
    throw new LinAlgError(
      named("the matrix is not symmetric or Hermitian. a.add(a.T).mul(0.5) is its symmetric part."),
    );
}

function startsFor(a: LinearOperator, options: EigshOptions): { v0: NDArray; noise: NDArray } {
  const [matrix, { v0 }] = [matrixOf("a", a), options];
  if (v0 !== undefined) nodeOf(v0);
  const side = v0?.size ?? options.size ?? matrix?.shape[0];
  if (side === undefined) throw new TypeError(named("for a function, it needs { size } or { v0 }."));
  const device = options.device ?? (matrix ?? v0)?.device;
  const own = makeOptions({ dtype: options.dtype ?? (matrix ?? v0)?.dtype, device }).dtype;
  const dtype = quotientOf(promote(own, v0?.dtype ?? own));
  const draws = generator(0).normal([checkWhole("size", side, 1)], { dtype: partOf(dtype) as "float32", device });
  const noise = conformed(draws, dtype);
  return { v0: v0 ? conformed(v0, dtype, [side]) : noise, noise };
}

/**
 * `k` eigenvalues of a symmetric or Hermitian matrix in rising order, by default those of the largest magnitude, and
 * their vectors as columns. It blocks, and throws a `LinAlgError` if it doesn't converge.
 *
 * @example const { values, vectors } = cl.sparse.eigsh(laplacian, 4, { which: "SA" });
 */
export const eigsh = define(
  "eigsh",
  ["operand", "value", ["which", "v0", "size", "ncv", "tol", "maxIterations", ...MAKE_OPTIONS]],
  (a: LinearOperator, k: number, options: EigshOptions = {}): { values: NDArray; vectors: NDArray } => {
    const { v0, noise } = startsFor(a, options);
    const { size, dtype, placement } = noise.node;
    const apply = applying("a", a, options.v0?.shape ?? [size]);
    if (checkWhole("k", k, 1) > size)
      throw new RangeError(named(`k is ${k}, and the matrix has only ${size} eigenvalues.`));
    const keyOf = KEYS[checkChoice("which", options.which ?? "LM", ["LM", "SM", "LA", "SA"])];
    const length = Math.min(
      size,
      checkWhole("ncv", options.ncv ?? k + Math.max(k, SPARE_VECTORS), Math.min(size, k + 1)),
    );
    const tol = checkTolerance("tol", options.tol ?? 0);
    const maxIterations = checkWhole("maxIterations", options.maxIterations ?? 10 * size, 1);
    const [{ eps }, kept] = [finfo(dtype), Math.floor((k + length) / 2)];
    refuseToLoseDerivative(apply(v0).node);
    // A function may be a solver, and only nearly symmetric.
    if (typeof a !== "function") checkHermitian(apply, noise);

    const settle = stepper();
    const v = where(gt(norm(v0), 0), over(v0, norm(v0)), over(noise, norm(noise)));
    const zeros = filled([length, length], 0, dtype, placement);
    let state = settle<Lanczos>({ basis: basisFrom(v, length + 1), projected: zeros, v, beta: norm(v) });
    for (let [cycle, steps] = [0, 0]; cycle < maxIterations; cycle++) {
      for (const j of range(length).slice(cycle === 0 ? 0 : kept))
        state = settle(extended(state, j, apply, roll(noise, ++steps % size)));
      const { values, vectors } = eigh(state.projected);
      const order = argsort(keyOf(values));
      const wanted = along(order, 0, `:${k}`);
      const [found, scale] = [gatherAlong(values, wanted, 0), max(abs(values))];
      const errors = mul(state.beta, abs(gatherAlong(get(vectors, -1), wanted, 0)));
      realize([values, vectors].map(({ node }) => node));
      if (length === size || item(all(le(errors, maximum(mul(abs(found), tol), mul(scale, eps))))))
        return pairsOf(apply, ritzVectors(state, vectors, wanted));
      const best = along(order, 0, `:${kept}`);
      // biome-ignore format: a pair for each axis
      const basis = pad(ritzVectors(state, vectors, best), [[0, length + 1 - kept], [0, 0]]);
      set(basis, [kept], state.v);
      const projected = conformed(diag(pad(gatherAlong(values, best, 0), [0, length - kept])), dtype);
      state = settle({ ...state, basis, projected });
    }
    throw new LinAlgError(named(`it did not converge in ${maxIterations} restarts. Raise maxIterations, ncv or tol.`));
  },
) as Eigsh;
