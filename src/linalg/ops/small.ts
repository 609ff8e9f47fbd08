// Linear algebra on stacks of small matrices, as one node. Each matrix is copied to a sheet, with its right-hand sides
// beside it, and one team works there. That is one instruction on the tape, and one launch in a plan.

import { forEachUnit, groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { Sheet, type SheetSetting } from "../../codegen/sheet.js";
import { Scratch } from "../../codegen/variables.js";
import type { Run } from "../../codegen/vector-loops.js";
import { broadcastShapes } from "../../core/check.js";
import { bytesOf, type DType, isComplex, partTypesOf } from "../../core/dtype.js";
import { memo } from "../../core/memo.js";
import { powerOfTwoAbove, type Shape, sizeOf } from "../../core/shape.js";
import { localBudget, type Traits } from "../../device/backend.js";
import { type ArrayType, primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { broadcastCoords, unflatten } from "../../graph/symbolic.js";
import { instruction, type Strided, viewOf } from "../../graph/tape.js";
import type { Value } from "../../ir/value.js";
import { explainerOf } from "./problems.js";
import type { Pair, SmallJob } from "./small-jobs.js";

const MAX_CELLS = 2 ** 14;
/** In a plan, a sheet this small gets a kernel for its size, and a single item even on a GPU. */
const TINY = { side: 8, cells: 144 };
/** Writing the loops out takes long to build, so it is only for many very small sheets. */
const UNROLLED = { cells: 40, fromCount: 64 };
/** Members of a GPU's team, for sheets of up to `cells` and for larger ones. */
const TEAM = { cells: 1024, small: 64, large: 256 };

const lastOf = ({ shape }: ArrayType): number => shape[shape.length - 1];

const leadingOf = (inputs: readonly ArrayType[]): Shape =>
  inputs.length > 1
    ? broadcastShapes(inputs[0].shape.slice(0, -2), inputs[1].shape.slice(0, -2))
    : inputs[0].shape.slice(0, -2);

/** The `n` and `m` of a job. */
const sidesOf = (inputs: readonly ArrayType[]): Pair => [
  inputs[0].shape[inputs[0].shape.length - 2],
  lastOf(inputs[inputs.length - 1]),
];

/** Only shapes decide, since the other ways round otherwise. */
export const isSmall = ({ schedule }: Traits, job: SmallJob, n: number, m: number): boolean =>
  n > 0 && m > 0 && sizeOf(job.sheet(n, m)) <= MAX_CELLS && job.suits(schedule, n, m);

const lanesOf = (traits: Traits, dtype: DType): number => (traits.schedule === "gpu" ? 1 : lanesFor(traits, [dtype]));

const instructionOf = memo(
  (name: string, run: SmallJob["run"], problem: string | undefined, dtype: DType, lanes: number) =>
    instruction({
      name,
      dtypes: [dtype],
      scalarTypes: ["int32", "int32", "int32"],
      cost: 4,
      explainFault: explainerOf(name, problem),
      runTeam({ b, scalars: [n, m, width], position, load, store, fail }) {
        const memory = { load: (at: Value, count: number) => load(0, at, count), store };
        const team = { isShared: true, lanes, unrolls: false };
        run(
          new Sheet({ b, width, ...team, ...memory, fail: (condition) => problem && fail(condition, position) }),
          n,
          m,
          dtype,
        );
      },
    }),
);

function planSheets(plan: RoutinePlan, { name, sheet: sheetOf, result: resultOf, run, work, problem }: SmallJob): void {
  const { traits, inputs } = plan;
  const [{ dtype }, leading, [n, m]] = [inputs[0], leadingOf(inputs), sidesOf(inputs)];
  const [size, corner] = [sheetOf(n, m), resultOf?.(n, m)];
  const [count, cells] = [sizeOf(leading), sizeOf(size)];
  const isTiny = n <= TINY.side && cells <= TINY.cells;
  const isShared = traits.schedule === "gpu" && !isTiny;
  // A power of two, so that similar sizes share a kernel.
  const capacity = isTiny ? cells : isShared ? powerOfTwoAbove(cells) : MAX_CELLS;
  const fitsLocally = capacity * bytesOf(dtype) <= localBudget(traits.localMemoryBytes);
  const shared = isShared && !fitsLocally ? plan.temporary({ shape: [count, cells], dtype }) : undefined;
  const unrolls = cells <= UNROLLED.cells && count >= UNROLLED.fromCount && !isComplex(dtype);

  const memoryOf = (k: RoutineKernel, matrix: Value): Pick<SheetSetting, "load" | "store"> => {
    if (!shared) {
      const own = new Scratch(k.b, isShared ? "local" : "private", partTypesOf(dtype), capacity);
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
    const fail = (condition: Value): unknown => problem && k.fail(condition, matrix);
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
    run(sheet, side, int(m), dtype);
    sheet.sync();
    const [rows, columns] = corner ?? [1, 1];
    const copyRow = (i: Value) => (run: Run) => {
      const within = corner ? [k.index(i, rows), k.index(run.first, columns, run.lanes)] : [];
      k.write([...stack, ...within], sheet.get(i, { ...run, first: width.minus(int(columns)).plus(run.first) }));
    };
    // An axis of length 1 can have no lanes.
    if (columns === 1) sheet.each([0, int(rows)], (i) => copyRow(i)({ first: b.int(0) }));
    else sheet.eachCell([0, int(rows)], [0, int(columns)], copyRow);
  };
  if (!isShared) forEachUnit(plan, { name, count, work: 4 * count * work(n, m), maxGroupSize: 64 }, build);
  else {
    const members = groupSizeFor(traits, cells <= TEAM.cells ? TEAM.small : TEAM.large);
    plan.kernel(name, members, (k) => build(k, k.b.groupId().cast(k.indexType)))(count);
  }
}

/** Input 0 has the matrices, and input 1 any right-hand sides. Their leading axes broadcast. */
export const small = primitive<SmallJob>({
  name: "small",
  kind: "routine",
  type: (inputs, { result }) => ({
    shape: leadingOf(inputs).concat(result?.(...sidesOf(inputs)) ?? []),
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
  positions: ({ inputs, params: { sheet } }) => sizeOf(leadingOf(inputs)) * sizeOf(sheet(...sidesOf(inputs))),
  cost: ({ inputs }) => 2 * lastOf(inputs[0]),
  interpret(tape, { inputs, shape, dtype, params: job }) {
    const [leading, [n, m]] = [leadingOf(inputs), sidesOf(inputs)];
    const [size, result] = [job.sheet(n, m), tape.result()];
    const sheets = tape.temporary(leading.concat(size), dtype);
    const columnsOf = (part: Shape, first: number): Strided => viewOf(sheets, part, sheets.strides, first);
    for (let k = 0; k < inputs.length; k++)
      tape.copy(columnsOf(leading.concat(n, lastOf(inputs[k])), k * n), tape.input(k));
    const count = sizeOf(leading);
    tape.emit(
      instructionOf(job.name, job.run, job.problem, dtype, lanesOf(tape.traits, dtype)),
      [count, job.work(n, m)],
      [viewOf(sheets, [count], [sizeOf(size)])],
      [n, m, size[1]],
    );
    tape.copy(result, columnsOf(shape, size[1] - (job.result ? lastOf(result) : 1)));
    return result;
  },
});
