// The rules of solvers and factorisations. Each follows from differentiating the equation that defines the result.
import { diagonals } from "../../array/fill.js";
import type { NDArray } from "../../array/ndarray.js";
import { sliceOf } from "../../array/selection.js";
import { isComplex } from "../../core/dtype.js";
import { atLargest, eigensystemOf } from "../../linalg/eig.js";
import { substituted } from "../../linalg/factors.js";
import { lstsq } from "../../linalg/least-squares.js";
import { qr } from "../../linalg/qr.js";
import { inv, solve } from "../../linalg/solve.js";
import { decompose } from "../../linalg/spectra.js";
import { conjugated } from "../../numpy/arguments.js";
import { astype, complex, where } from "../../numpy/choosing.js";
import { add, div, eq, imag, mul, neg, real, square, sub } from "../../numpy/elementwise.js";
import { concat } from "../../numpy/joining.js";
import { tril, triu } from "../../numpy/padding.js";
import { matmul } from "../../numpy/products.js";
import { sum } from "../../numpy/reductions.js";
import { expandDims, reshape, squeeze } from "../../numpy/shapes.js";
import { solveLyapunov } from "../../random/matrix-root.js";
import { apply, typeOf } from "../program.js";
import {
  aligned,
  broadcasting,
  type Entry,
  type Maybe,
  noDerivative,
  plus,
  type Rules,
  rules,
  spread,
  type Tangent,
  type Use,
  zerosOf,
} from "../rule.js";
import { adjoint } from "./products.js";

const product = (...factors: NDArray[]): NDArray => factors.reduce((a, b) => matmul(a, b));
const columnsOf = (a: NDArray, part: string): NDArray => sliceOf(a, ["...", part]);
const rowsOf = (a: NDArray, part: string): NDArray => sliceOf(a, ["...", part, ":"]);
const sides = (a: NDArray): number[] => a.shape.slice(-2);
const isDiagonal = (like: NDArray, shape = sides(like)): NDArray => eq(diagonals(shape, like.node.placement), 0);
const onlyDiagonal = (a: NDArray): NDArray => where(isDiagonal(a), a, 0);
const diagonalOf = (a: NDArray): NDArray => sum(onlyDiagonal(a), { axis: -1 });
const below = (a: NDArray): NDArray => tril(a, { k: -1 });
const skew = (a: NDArray): NDArray => sub(a, adjoint(a));

/** What `cholesky` and `eigh` make of a matrix, of which they read the lower triangle. */
const hermitian = (a: NDArray): NDArray => add(add(below(a), adjoint(below(a))), real(onlyDiagonal(a)));

/** At `[i, j]`, 1 over value j less value i; and 0 on the diagonal. */
function inverseGaps(values: NDArray): NDArray {
  const gaps = sub(expandDims(values, -2), expandDims(values, -1));
  return where(isDiagonal(gaps), 0, div(1, where(isDiagonal(gaps), 1, gaps)));
}

/** A triangular factor, made square with part of an identity. */
function squared(a: NDArray, axis: -1 | -2): NDArray {
  const side = Math.max(...sides(a));
  const identity = spread(astype(isDiagonal(a, [side, side]), a.dtype), [...a.shape.slice(0, -2), side, side]);
  return concat([a, (axis === -1 ? columnsOf : rowsOf)(identity, `${a.shape.at(axis)}:`)], { axis });
}

type Solver = (a: NDArray, b: NDArray) => NDArray;

/** For `a x = b`. `more` gives the terms that a solver has besides those of a square system. */
function systemRules<Params>(
  solverOf: (use: Use<Params>, ofAdjoint?: boolean) => Solver,
  more?: (solver: Solver, a: NDArray, b: NDArray, x: NDArray, ta: NDArray) => NDArray,
): Rules<Params> {
  const isVector = ({ types }: Use<Params>): boolean => types[1].shape.length === 1;
  const asMatrix = (use: Use<Params>, b: NDArray): NDArray => (isVector(use) ? expandDims(b, -1) : b);
  const asGiven = (use: Use<Params>, x: NDArray): NDArray => (isVector(use) ? squeeze(x, { axis: -1 }) : x);
  return {
    jvp(use, [ta, tb], result) {
      const [solver, a, b, x] = [solverOf(use), use.inputs[0], asMatrix(use, use.inputs[1]), asMatrix(use, result)];
      const main = solver(a, plus(tb && asMatrix(use, tb), ta && neg(matmul(ta, x))) as NDArray);
      return asGiven(use, plus(main, ta && more?.(solver, a, b, x, ta)) as NDArray);
    },
    // The rule above gives tangents to the solver only as matrices.
    transpose: (use, ct) => [undefined, solverOf(use, true)(adjoint(use.inputs[0]), ct)],
    batch(use, mapped) {
      const rank = Math.max(...use.types.map(({ shape }) => shape.length));
      const [a, b] = [use.inputs[0], asMatrix(use, use.inputs[1])].map((each, k) =>
        mapped[k] ? aligned(each, rank) : each,
      );
      return asGiven(use, solverOf(use)(a, b));
    },
  };
}

/** For the residual, and for the null space. */
function ofPseudoInverse(solver: Solver, a: NDArray, b: NDArray, x: NDArray, ta: NDArray): NDArray {
  const free = matmul(adjoint(ta), solver(adjoint(a), x));
  const ofResidual = solver(adjoint(a), matmul(adjoint(ta), sub(b, matmul(a, x))));
  return add(solver(a, sub(ofResidual, matmul(a, free))), free);
}

/** `y` is the pseudo-inverse of `a`. The rule holds while the rank stays, also where singular values repeat. */
function ofPinv(t: NDArray, a: NDArray, y: NDArray): NDArray {
  const [left, right] = [product(y, adjoint(y), adjoint(t)), product(adjoint(t), adjoint(y), y)];
  return sub(add(sub(left, product(left, a, y)), sub(right, product(y, a, right))), product(y, t, y));
}

function ofLU(t: NDArray, p: NDArray, l: NDArray, u: NDArray): Tangent[] {
  const [lower, upper, steps] = [squared(l, -1), squared(u, -2), `:${u.shape.at(-2)}`];
  const inner = matmul(solve(lower, matmul(adjoint(p), t)), inv(upper));
  return [undefined, columnsOf(matmul(lower, below(inner)), steps), rowsOf(matmul(triu(inner), upper), steps)];
}

function ofQR(t: NDArray, q: NDArray, r: NDArray): NDArray[] {
  const steps = `:${Math.min(...sides(t))}`;
  const divided = matmul(columnsOf(t, steps), inv(columnsOf(r, steps)));
  const inner = matmul(adjoint(q), divided);
  const turn = skew(add(below(inner), mul(onlyDiagonal(inner), 0.5)));
  return [add(matmul(q, sub(turn, inner)), divided), triu(sub(matmul(adjoint(q), t), matmul(turn, r)))];
}

/** The further columns of `q` are arbitrary, and `r` only has further zeros. */
function ofCompleteQR(t: NDArray, a: NDArray, wholeR: NDArray): Tangent[] {
  const { q, r } = qr(a);
  const zeros = zerosOf(typeOf(rowsOf(wholeR, `${r.shape.at(-2)}:`)));
  const refusal = noDerivative("The complete q of a tall matrix", 'Use { mode: "reduced" }.');
  return [refusal, concat([ofQR(t, q, r)[1], zeros], { axis: -2 })];
}

function ofSVD(t: NDArray, u: NDArray, s: NDArray, vh: NDArray): Tangent[] {
  const [[rows, columns], v] = [sides(t), adjoint(vh)];
  const inner = product(adjoint(u), t, v);
  const [gaps, across, down] = [inverseGaps(square(s)), expandDims(s, -2), expandDims(s, -1)];
  const turnOf = (a: NDArray): NDArray => mul(add(a, adjoint(a)), gaps);
  const phases: Maybe = isComplex(t.dtype) ? div(onlyDiagonal(skew(inner)), mul(across, 2)) : undefined;
  const outside = (basis: NDArray, a: NDArray): NDArray =>
    div(sub(a, matmul(basis, matmul(adjoint(basis), a))), across);
  const ofU = plus(
    matmul(u, plus(turnOf(mul(inner, across)), phases) as NDArray),
    rows > columns ? outside(u, matmul(t, v)) : undefined,
  );
  const ofV = plus(matmul(v, turnOf(mul(inner, down))), rows < columns ? outside(v, matmul(adjoint(t), u)) : undefined);
  return [ofU, real(diagonalOf(inner)), adjoint(ofV as NDArray)];
}

/** The further vectors are arbitrary. */
function ofFullSVD(t: NDArray, a: NDArray): Tangent[] {
  const { u, vh } = decompose(a, false);
  const refusal = noDerivative("The full u or vh of an oblong matrix", "Use { fullMatrices: false }.");
  return [refusal, real(diagonalOf(product(adjoint(u), t, adjoint(vh)))), refusal];
}

const inEigenbasis = (t: NDArray, vectors: NDArray): NDArray => solve(vectors, matmul(t, vectors), { check: false });

/** Each vector's length stays 1, and its largest element real. */
function ofEig(t: NDArray, values: NDArray, vectors: NDArray): NDArray[] {
  const inner = inEigenbasis(t, vectors);
  const free = matmul(vectors, mul(inner, inverseGaps(values)));
  const stretch = real(sum(mul(conjugated(vectors), free), { axis: -2, keepDims: true }));
  const turn = div(imag(atLargest(free, vectors)), real(atLargest(vectors, vectors)));
  return [diagonalOf(inner), sub(free, mul(vectors, complex(stretch, turn)))];
}

/** For a function of one stack of matrices. */
const ofStack = (name: string, jvp: (t: NDArray, a: NDArray, ...results: NDArray[]) => Tangent | Tangent[]): Entry =>
  rules(name, { jvp: ({ inputs: [a] }, [t], ...results) => jvp(t as NDArray, a, ...results), batch: broadcasting });

export const linalgRules = (): Entry[] => [
  rules<[object?]>(
    "solve",
    systemRules(
      ({ params }) =>
        (a, b) =>
          solve(a, b, params[0]),
    ),
  ),
  rules<[object?]>(
    "lstsq",
    systemRules(
      ({ params }) =>
        (a, b) =>
          lstsq(a, b, params[0]),
      ofPseudoInverse,
    ),
  ),
  rules<[isLower: boolean, checks: boolean]>(
    "substitute",
    systemRules(
      ({ params: [isLower, checks] }, ofAdjoint = false) =>
        (a, b) =>
          substituted(a, b, isLower !== ofAdjoint, checks),
    ),
  ),
  ofStack("inv", (t, _, y) => neg(product(y, t, y))),
  ofStack("pinv", ofPinv),
  ofStack("det", (t, a, y) => mul(sum(mul(t, conjugated(adjoint(inv(a)))), { axis: [-2, -1] }), y)),
  ofStack("cholesky", (t, _, l) => {
    const divided = (x: NDArray): NDArray => substituted(l, x, true, false);
    const inner = divided(adjoint(divided(hermitian(t))));
    return tril(matmul(l, add(below(inner), mul(onlyDiagonal(inner), 0.5))));
  }),
  ofStack("eigh", (t, _, values, vectors) => {
    const inner = product(adjoint(vectors), hermitian(t), vectors);
    return [real(diagonalOf(inner)), matmul(vectors, mul(inner, inverseGaps(values)))];
  }),
  ofStack("matrixRoot", (t, _, root) => solveLyapunov(root, hermitian(t))),
  rules("solveLyapunov", {
    jvp: (use, [ta, tb], x) =>
      use.again(use.inputs[0], plus(tb, ta && neg(add(matmul(ta, x), matmul(x, ta)))) as NDArray),
    transpose: (use, ct) => [undefined, use.again(use.inputs[0], ct)],
    batch: broadcasting,
  }),
  ofStack("eig", (t, _, values, vectors) => ofEig(t, values, vectors)),
  ofStack("eigvals", (t, a) => diagonalOf(inEigenbasis(t, eigensystemOf(a).vectors))),
  ofStack("lu", (t, _, p, l, u) => ofLU(t, p, l, u)),
  ofStack("qr", (t, a, q, r) => (q.size > a.size ? ofCompleteQR(t, a, r) : ofQR(t, q, r))),
  rules("svd", {
    jvp: ({ inputs: [a] }, [t], u, s, vh) =>
      Math.max(u.size, vh.size) > a.size ? ofFullSVD(t as NDArray, a) : ofSVD(t as NDArray, u, s, vh),
    batch({ operation, inputs: [a] }) {
      const [size, batches, ...rest] = a.shape;
      const results = apply(operation, [reshape(a, [size * batches, ...rest])]);
      return results.map((result) => reshape(result, [size, batches, ...result.shape.slice(1)]));
    },
  }),
];
