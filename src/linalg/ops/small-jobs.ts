// What can be done to a small matrix on a sheet, and up to which sizes that beats blocks, products and their launches.

import type { Sheet } from "../../codegen/sheet.js";
import type { DType } from "../../core/dtype.js";
import { memo } from "../../core/memo.js";
import type { Traits } from "../../device/backend.js";
import { type Identified, identified } from "../../graph/primitive.js";
import type { Value } from "../../ir/value.js";
import { eighOfSheet, svdOfSheet } from "../../routines/linalg/jacobi.js";
import { choleskyOfSheet, determinantOfSheet, solveSheet } from "../../routines/linalg/small-elimination.js";
import { qrOfSheet } from "../../routines/linalg/small-qr.js";
import { PROBLEMS } from "./problems.js";

export type Pair = readonly [rows: number, columns: number];

/** The inputs have `n` rows, and the last of them has `m` columns. */
export interface SmallJob extends Identified {
  /** The public function that an error names. */
  readonly name: string;
  sheet(n: number, m: number): Pair;
  /** The result is the sheet's top right corner. Without this, it is that corner's one element. */
  result?(n: number, m: number): Pair;
  /** In multiplications, roughly. */
  work(n: number, m: number): number;
  suits(schedule: Traits["schedule"], n: number, m: number): boolean;
  run(sheet: Sheet, n: Value, m: Value, dtype: DType): void;
  readonly problem?: string;
}

type Definition = Omit<SmallJob, "id">;

const MAX_WORK = 2 ** 20;
/** One item of a GPU looks for each pivot, and solves for each column. */
const MAX_GPU_SIDE = 64;
/** A column is summed plainly, and by one item. So it can't be long, and on a GPU nor can all of them together. */
const MAX_REFLECTED = { rows: 256, onGpu: 512 };
const MAX_JACOBI_SIDE = { cpu: 12, gpu: 8 };

function elimination(job: Omit<Definition, "work" | "suits">): SmallJob {
  const work = (n: number, m: number): number => Math.ceil((n * n * job.sheet(n, m)[1]) / 2);
  return identified<Definition>({
    ...job,
    work,
    suits: (schedule, n, m) => work(n, m) <= MAX_WORK && (schedule === "cpu" || n <= MAX_GPU_SIDE),
  });
}

/** Gives R, and beside it the first `inner` columns of Q. */
function reflections(inner: (n: number, m: number) => number): SmallJob {
  const work = (n: number, m: number): number => 2 * n * Math.min(n, m) * (m + inner(n, m));
  return identified<Definition>({
    name: "qr",
    sheet: (n, m) => [n + 1, m + inner(n, m)],
    result: (n, m) => [n, m + inner(n, m)],
    work,
    suits: (schedule, n, m) =>
      n <= MAX_REFLECTED.rows &&
      work(n, m) <= MAX_WORK &&
      (schedule === "cpu" || n * Math.min(n, m) <= MAX_REFLECTED.onGpu),
    run: qrOfSheet,
  });
}

const rotations = (job: Pick<SmallJob, "name" | "result" | "run">): SmallJob =>
  identified<Definition>({
    ...job,
    sheet: (n) => [n + 1, 2 * n],
    work: (n) => 24 * n ** 3,
    suits: (schedule, n) => n <= MAX_JACOBI_SIDE[schedule],
    problem: PROBLEMS.notFinite,
  });

export const SMALL = {
  solve: elimination({
    name: "solve",
    sheet: (n, m) => [n + 1, n + m],
    result: (n, m) => [n, m],
    run: (sheet, n) => solveSheet(sheet, n, false),
    problem: PROBLEMS.singular,
  }),
  inv: elimination({
    name: "inv",
    sheet: (n) => [n, 2 * n],
    result: (n) => [n, n],
    run: (sheet, n) => solveSheet(sheet, n, true),
    problem: PROBLEMS.singular,
  }),
  det: elimination({
    name: "det",
    sheet: (n) => [n, n + 1],
    run: (sheet, n, _, dtype) => determinantOfSheet(sheet, n, dtype),
  }),
  cholesky: elimination({
    name: "cholesky",
    sheet: (n) => [n, n],
    result: (n) => [n, n],
    run: choleskyOfSheet,
    problem: PROBLEMS.indefinite,
  }),
  onlyR: reflections(() => 0),
  reducedQR: reflections(Math.min),
  completeQR: reflections((n) => n),
  /** Gives the vectors, with the values below them. */
  eigh: rotations({ name: "eigh", result: (n) => [n + 1, n], run: eighOfSheet }),
  /** Gives columns along those of U, with V beside them and the values below both. */
  svd: memo((caller: string) => rotations({ name: caller, result: (n) => [n + 1, 2 * n], run: svdOfSheet })),
};

/** The job itself, or a twin that reports no failure. */
export const checking = memo(
  (job: SmallJob, checks: boolean): SmallJob => (checks ? job : identified<Definition>({ ...job, problem: undefined })),
);
