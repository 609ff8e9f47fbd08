// A factorisation of a stack of matrices, or a step that uses one, from a table of routines.
import { complexOf, type DType, partOf } from "../../core/dtype.js";
import { type ArrayType, primitive } from "../../graph/primitive.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { planBalance } from "../../routines/linalg/balance.js";
import { planBlocks, planEigenvectors } from "../../routines/linalg/blocks.js";
import {
  planCholesky,
  planHessenberg,
  planLU,
  planQR,
  planSolve,
  planSubstitution,
  planTimesQ,
  planTriangle,
} from "../../routines/linalg/plans.js";
import { planSchur } from "../../routines/linalg/schur.js";
import { solveTridiagonal } from "../../routines/linalg/tridiagonal.js";
import { planTwoSided } from "../../routines/linalg/two-sided.js";
import { explainerOf, PROBLEMS } from "./problems.js";

interface Factorisation {
  readonly readCounts: readonly number[];
  readonly streams?: boolean;
  results(inputs: readonly ArrayType[], count: number): ArrayType[];
  plan(plan: RoutinePlan, checks: boolean): void;
  /** What is wrong with a matrix on which a kernel fails, and the way out. */
  readonly problem?: string;
}

/** The vectors and the factors of `count` reflectors. */
const reflectorsOf = ({ shape: [batches, rows], dtype }: ArrayType, count: number): ArrayType[] => [
  { shape: [batches, rows, count], dtype },
  { shape: [batches, count], dtype },
];

const topOf = ({ shape, dtype }: ArrayType, rows: number): ArrayType => ({ shape: shape.with(1, rows), dtype });

const alongSide = ({ shape }: ArrayType, dtype: DType): ArrayType => ({ shape: shape.slice(0, 2), dtype });

const reflecting = (isIdentity: boolean): Factorisation => ({
  readCounts: [1, 0, 1],
  results: ([, , matrices]) => [matrices],
  plan: (plan) => planTimesQ(plan, isIdentity),
});

const TABLE = {
  lu: {
    readCounts: [1],
    results([a]) {
      const [batches, rows, columns] = a.shape;
      return [
        a,
        { shape: [batches, Math.min(rows, columns)], dtype: "int32" },
        { shape: [batches, rows], dtype: "int32" },
      ];
    },
    plan: planLU,
  },
  solve: {
    readCounts: [1, 1],
    results: ([, sides]) => [sides],
    streams: true,
    plan: planSolve,
    problem: PROBLEMS.singular,
  },
  substitute: {
    readCounts: [1, 1],
    results: ([, sides]) => [sides],
    streams: true,
    plan: planSubstitution,
    problem: PROBLEMS.singular,
  },
  cholesky: {
    readCounts: [1],
    results: ([a]) => [a],
    streams: true,
    plan: planCholesky,
    problem: PROBLEMS.indefinite,
  },
  /** Clears the first `count` columns below the diagonal. */
  qr: { readCounts: [1], results: ([a], count) => [topOf(a, count), ...reflectorsOf(a, count)], plan: planQR },
  onlyR: { readCounts: [1], results: ([a], count) => [topOf(a, count)], plan: planTriangle },
  reflect: reflecting(false),
  reflectIdentity: reflecting(true),
  /** From a Hermitian matrix, or a square one with its adjoint beside it, to a tridiagonal one and its reflectors. */
  tridiagonalise: {
    readCounts: [1],
    results([a]) {
      const [batches, , steps] = a.shape;
      return [...Array(2).fill({ shape: [batches, steps], dtype: partOf(a.dtype) }), ...reflectorsOf(a, steps)];
    },
    plan: planTwoSided,
  },
  /** From a tridiagonal matrix's diagonals to its eigenvalues, and the eigenvectors of the `count` greatest. */
  eigen: {
    readCounts: [1, 2],
    results: ([diagonal], count) => [diagonal, { shape: [...diagonal.shape, count], dtype: diagonal.dtype }],
    plan: (plan) => solveTridiagonal(plan, plan.result(0), plan.result(1)),
    problem: PROBLEMS.notFinite,
  },
  balance: {
    readCounts: [1],
    results: ([a]) => [a, alongSide(a, partOf(a.dtype)), alongSide(a, "int32")],
    plan: planBalance,
    problem: PROBLEMS.notFinite,
  },
  hessenberg: { readCounts: [1], results: ([a]) => [a, ...reflectorsOf(a, a.shape[1] - 1)], plan: planHessenberg },
  schur: { readCounts: [1, 1], results: (inputs) => [...inputs], plan: planSchur, problem: PROBLEMS.unconverged },
  blocks: {
    readCounts: [0],
    results: ([a]) => [...Array(3).fill(alongSide(a, complexOf(a.dtype))), alongSide(a, "int32")],
    plan: planBlocks,
  },
  eigenvectors: { readCounts: [1, 0], results: ([a]) => [a], plan: planEigenvectors },
} satisfies Record<string, Factorisation>;

export type FactorisationName = keyof typeof TABLE;

const FACTORISATIONS: Readonly<Record<FactorisationName, Factorisation>> = TABLE;

export interface FactoriseParams {
  readonly name: FactorisationName;
  readonly count: number;
  /** The public function that an error names. */
  readonly caller: string;
  /** Only `solve`, `substitute` and `cholesky` can go unchecked. */
  readonly checks: boolean;
}

export const factorise = primitive<FactoriseParams>({
  name: "factorise",
  kind: "routine",
  type: (inputs, { name, count }) => FACTORISATIONS[name].results(inputs, count)[0],
  moreTypes: (inputs, { name, count }) => FACTORISATIONS[name].results(inputs, count).slice(1),
  mayFail: ({ name, checks }) => checks && FACTORISATIONS[name].problem !== undefined,
  lower(_, { name, caller, checks }) {
    const { readCounts, streams, plan, problem } = FACTORISATIONS[name];
    return {
      kind: "routine",
      name,
      readCounts,
      streams,
      plan: (own) => plan(own, checks),
      explainFault: explainerOf(caller, checks ? problem : undefined),
    };
  },
});
