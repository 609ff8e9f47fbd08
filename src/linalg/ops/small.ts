// Linear algebra on stacks of small matrices, as one node. Each matrix is copied to a sheet, with its right-hand sides
// beside it, and one team works there. That is one instruction on the tape, and one launch in a plan.

import { forEachUnit, groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { Sheet, type SheetSetting } from "../../codegen/sheet.js";
import { Scratch } from "../../codegen/variables.js";
import { broadcastShapes } from "../../core/check.js";
import { type DType, isComplex, partTypesOf } from "../../core/dtype.js";
import { memo } from "../../core/memo.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { type ArrayType, identified, primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { broadcastCoords, unflatten } from "../../graph/symbolic.js";
import { instruction, type Strided, viewOf } from "../../graph/tape.js";
import type { Value } from "../../ir/value.js";
import { choleskyOfSheet, determinantOfSheet, solveSheet } from "../../routines/linalg/small-elimination.js";
import { explainerOf, PROBLEMS } from "./problems.js";

/** Past these, blocks and products are faster, for all their launches. `work` counts multiplications. */
const LIMITS = { cells: 2 ** 14, work: { cpu: 2 ** 17, gpu: 2 ** 20 } };
/** In a plan, a sheet this small gets a kernel for its size, and a single item even on a GPU. */
const TINY = { side: 8, cells: 144, unrolledCells: 40 };
/** Members of a GPU's team, for sheets of up to `cells` and for larger ones. */
const TEAM = { cells: 1024, small: 64, large: 256 };

type Pair = readonly [rows: number, columns: number];

interface Job {
  /** For a matrix of side `n` with `m` right-hand sides. */
  sheet(n: number, m: number): Pair;
  /** The result is the sheet's top right corner. Without this, it is that corner's one element. */
  result?(n: number, m: number): Pair;
  run(sheet: Sheet, n: Value, dtype: DType): void;
  readonly problem?: string;
}

const job = (name: string, definition: Job) => identified({ name, ...definition });

export const SMALL = {
  solve: job("solve", {
    sheet: (n, m) => [n + 1, n + m],
    result: (n, m) => [n, m],
    run: (sheet, n) => solveSheet(sheet, n, false),
    problem: PROBLEMS.singular,
  }),
  inv: job("inv", {
    sheet: (n) => [n, 2 * n],
    result: (n) => [n, n],
    run: (sheet, n) => solveSheet(sheet, n, true),
    problem: PROBLEMS.singular,
  }),
  det: job("det", { sheet: (n) => [n, n + 1], run: determinantOfSheet }),
  cholesky: job("cholesky", {
    sheet: (n) => [n, n],
    result: (n) => [n, n],
    run: choleskyOfSheet,
    problem: PROBLEMS.indefinite,
  }),
};

export type SmallJob = (typeof SMALL)["solve"];

const lastOf = (input: ArrayType | undefined): number => (input ? input.shape[input.shape.length - 1] : 0);

const leadingOf = (inputs: readonly ArrayType[]): Shape =>
  inputs.length > 1
    ? broadcastShapes(inputs[0].shape.slice(0, -2), inputs[1].shape.slice(0, -2))
    : inputs[0].shape.slice(0, -2);

const workOf = (n: number, [rows, columns]: Pair): number => Math.ceil((n * rows * columns) / 2);

/** Whether a matrix of side `n` with `m` right-hand sides goes this way. Only shapes decide, since other ways round otherwise. */
export function isSmall({ schedule }: Traits, { sheet }: SmallJob, n: number, m = 0): boolean {
  const size = sheet(n, m);
  return n > 0 && sizeOf(size) <= LIMITS.cells && workOf(n, size) <= LIMITS.work[schedule];
}

const lanesOf = (traits: Traits, dtype: DType): number => (traits.schedule === "gpu" ? 1 : lanesFor(traits, [dtype]));

const instructionOf = memo(({ name, run, problem }: SmallJob, dtype: DType, lanes: number) =>
  instruction({
    name,
    dtypes: [dtype],
    scalarTypes: ["int32", "int32"],
    cost: 4,
    explainFault: explainerOf(name, problem),
    runTeam({ b, scalars: [n, width], position, load, store, fail }) {
      const memory = { load: (at: Value, count: number) => load(0, at, count), store };
      const team = { isShared: true, lanes, unrolls: false };
      run(new Sheet({ b, width, ...team, ...memory, fail: (condition) => fail(condition, position) }), n, dtype);
    },
  }),
);

function planSheets(plan: RoutinePlan, { name, sheet: sheetOf, result: resultOf, run }: SmallJob): void {
  const { traits, inputs } = plan;
  const [{ dtype }, leading, n, m] = [inputs[0], leadingOf(inputs), lastOf(inputs[0]), lastOf(inputs[1])];
  const [size, corner] = [sheetOf(n, m), resultOf?.(n, m)];
  const [count, cells] = [sizeOf(leading), sizeOf(size)];
  const isTiny = n <= TINY.side && cells <= TINY.cells;
  const isShared = traits.schedule === "gpu" && !isTiny;
  const shared = isShared ? plan.temporary({ shape: [count, cells], dtype }) : undefined;
  const unrolls = cells <= TINY.unrolledCells && !isComplex(dtype);

  const memoryOf = (k: RoutineKernel, matrix: Value): Pick<SheetSetting, "load" | "store"> => {
    if (!shared) {
      const own = new Scratch(k.b, "private", partTypesOf(dtype), isTiny ? cells : LIMITS.cells);
      return { load: (at, lanes) => own.load(at, lanes), store: (at, element) => own.store(at, element) };
    }
    k.memory(shared, "write");
    const place = (at: Value) => [k.index(matrix, count), k.index(at, cells)];
    return { load: (at) => k.load(shared, place(at)), store: (at, element) => k.store(shared, place(at), element) };
  };
  const build = (k: RoutineKernel, matrix: Value): void => {
    const { b } = k;
    const int = (value: number): Value => (isTiny ? b.int(value) : k.sizes(value)[0].cast("int32"));
    const [side, width, lanes] = [int(n), int(size[1]), unrolls ? 1 : lanesOf(traits, dtype)];
    const fail = (condition: Value): void => k.fail(condition, matrix);
    const sheet = new Sheet({ b, width, isShared, lanes, unrolls, fail, ...memoryOf(k, matrix) });
    const stack = unflatten(k.index(matrix, count), leading);
    for (const [input, { shape }] of inputs.entries()) {
      const length = lastOf(inputs[input]);
      sheet.eachCell([0, side], [0, int(length)], (i) => (run) => {
        const at = broadcastCoords([...stack, k.index(i, n), k.index(run.first, length, run.lanes)], shape);
        sheet.set(i, { ...run, first: run.first.plus(side.times(input)) }, k.read(input, at));
      });
    }
    sheet.sync();
    run(sheet, side, dtype);
    sheet.sync();
    if (!corner) {
      sheet.once(() => k.write(stack, sheet.get(0, width.minus(1))));
      return;
    }
    const [rows, columns] = corner.map(int);
    sheet.eachCell([0, rows], [0, columns], (i) => (run) => {
      const within = [k.index(i, corner[0]), k.index(run.first, corner[1], run.lanes)];
      k.write([...stack, ...within], sheet.get(i, { ...run, first: width.minus(columns).plus(run.first) }));
    });
  };
  if (!isShared) forEachUnit(plan, { name, count, work: 4 * count * workOf(n, size), maxGroupSize: 64 }, build);
  else {
    const members = groupSizeFor(traits, cells <= TEAM.cells ? TEAM.small : TEAM.large);
    plan.kernel(name, members, (k) => build(k, k.b.groupId().cast(k.indexType)))(count);
  }
}

/** Input 0 has the square matrices, and input 1 any right-hand sides. Their leading axes broadcast. */
export const small = primitive<SmallJob>({
  name: "small",
  kind: "routine",
  type: (inputs, { result }) => ({
    shape: leadingOf(inputs).concat(result?.(lastOf(inputs[0]), lastOf(inputs[1])) ?? []),
    dtype: inputs[0].dtype,
  }),
  mayFail: ({ problem }) => problem !== undefined,
  lower: (inputs, job) => ({
    kind: "routine",
    name: job.name,
    readCounts: inputs.map(() => 1),
    streams: true,
    plan: (plan) => planSheets(plan, job),
    explainFault: explainerOf(job.name, job.problem),
  }),
  positions: ({ inputs, params: { sheet } }) =>
    sizeOf(leadingOf(inputs)) * sizeOf(sheet(lastOf(inputs[0]), lastOf(inputs[1]))),
  cost: ({ inputs }) => 2 * lastOf(inputs[0]),
  interpret(tape, { inputs, shape, dtype, params: job }) {
    const [leading, n, m] = [leadingOf(inputs), lastOf(inputs[0]), lastOf(inputs[1])];
    const [size, result] = [job.sheet(n, m), tape.result()];
    const sheets = tape.temporary(leading.concat(size), dtype);
    const columnsOf = (part: Shape, first: number): Strided => viewOf(sheets, part, sheets.strides, first);
    for (let k = 0; k < inputs.length; k++)
      tape.copy(columnsOf(leading.concat(n, lastOf(inputs[k])), k * n), tape.input(k));
    const count = sizeOf(leading);
    tape.emit(
      instructionOf(job, dtype, lanesOf(tape.traits, dtype)),
      [count, workOf(n, size)],
      [viewOf(sheets, [count], [sizeOf(size)])],
      [n, size[1]],
    );
    tape.copy(result, columnsOf(shape, size[1] - (job.result ? lastOf(result) : 1)));
    return result;
  },
});
