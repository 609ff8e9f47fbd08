// A factorisation of a stack of matrices, or a step that uses one, from a table of routines.
import { partOf } from "../../core/dtype.js";
import { type ArrayType, primitive } from "../../graph/primitive.js";
import type { RoutinePlan } from "../../graph/routine.js";
import {
  planBidiagonal,
  planCholesky,
  planLU,
  planQR,
  planSolve,
  planTimesQ,
  planTridiagonal,
} from "../../routines/linalg/plans.js";
import { solveTridiagonal } from "../../routines/linalg/tridiagonal.js";
import { explainerOf, PROBLEMS } from "./problems.js";

interface Factorisation {
  readonly readCounts: readonly number[];
  readonly streams?: boolean;
  results(inputs: readonly ArrayType[], count: number): ArrayType[];
  plan(plan: RoutinePlan): void;
  /** What is wrong with a matrix on which a kernel fails, and the way out. */
  readonly problem?: string;
}

/** The vectors and the factors of `count` reflectors. */
const reflectorsOf = ({ shape: [batches, rows], dtype }: ArrayType, count: number): ArrayType[] => [
  { shape: [batches, rows, count], dtype },
  { shape: [batches, count], dtype },
];

const diagonalsOf = ({ shape, dtype }: ArrayType): ArrayType[] =>
  Array(2).fill({ shape: shape.slice(0, 2), dtype: partOf(dtype) });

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
  cholesky: {
    readCounts: [1],
    results: ([a]) => [a],
    streams: true,
    plan: planCholesky,
    problem: PROBLEMS.indefinite,
  },
  /** Clears the first `count` columns below the diagonal. */
  qr: {
    readCounts: [1],
    results: ([a], count) => [{ shape: a.shape.with(1, count), dtype: a.dtype }, ...reflectorsOf(a, count)],
    plan: planQR,
  },
  reflect: reflecting(false),
  reflectIdentity: reflecting(true),
  tridiagonalise: {
    readCounts: [1],
    results: ([a]) => [...diagonalsOf(a), ...reflectorsOf(a, a.shape[1] - 1)],
    plan: planTridiagonal,
  },
  bidiagonalise: {
    readCounts: [1],
    results: ([a]) => [...diagonalsOf(a), ...reflectorsOf(a, a.shape[1]), ...reflectorsOf(a, a.shape[1] - 1)],
    plan: planBidiagonal,
  },
  /** From a tridiagonal matrix's diagonals to its eigenvalues, and the eigenvectors of the `count` greatest. */
  eigen: {
    readCounts: [1, 2],
    results: ([diagonal], count) => [diagonal, { shape: [...diagonal.shape, count], dtype: diagonal.dtype }],
    plan: (plan) => solveTridiagonal(plan, plan.result(0), plan.result(1)),
    problem: PROBLEMS.notFinite,
  },
} satisfies Record<string, Factorisation>;

export type FactorisationName = keyof typeof TABLE;

const FACTORISATIONS: Readonly<Record<FactorisationName, Factorisation>> = TABLE;

export interface FactoriseParams {
  readonly name: FactorisationName;
  readonly count: number;
  /** The public function that an error names. */
  readonly caller: string;
}

export const factorise = primitive<FactoriseParams>({
  name: "factorise",
  kind: "routine",
  type: (inputs, { name, count }) => FACTORISATIONS[name].results(inputs, count)[0],
  moreTypes: (inputs, { name, count }) => FACTORISATIONS[name].results(inputs, count).slice(1),
  mayFail: ({ name }) => FACTORISATIONS[name].problem !== undefined,
  lower(_, { name, caller }) {
    const { readCounts, streams, plan, problem } = FACTORISATIONS[name];
    return { kind: "routine", name, readCounts, streams, plan, explainFault: explainerOf(caller, problem) };
  },
});
