// Clears a matrix below its first subdiagonal, by reflectors from both sides.

import { lanesFor } from "../../codegen/launch.js";
import { teamKernel } from "../../codegen/team-kernel.js";
import type { Run } from "../../codegen/vector-loops.js";
import { range } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { conj, type Element, mul } from "../../ir/ops/complex.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import { columnKernel, holdingFor } from "./columns.js";
import { type Matrix, openList, type Span, subtractProduct } from "./matrix.js";
import { type Reflectors, storeReflector } from "./reflectors.js";

/** A GPU's teams stay smaller than they might be where there is one for each column. */
const LONGEST_SHARED = 1024;

/** Queues the product of reflector j's adjoint, which starts at row `top`, with some columns. */
function reflectorApplier(
  plan: RoutinePlan,
  matrix: Matrix,
  { vectors, factors }: Reflectors,
): (j: number, top: number, columns: Span) => void {
  const { dtype, rows, isAdjoint } = matrix;
  // Where memory runs across the columns, a team takes neighbouring ones together.
  const width = isAdjoint
    ? Math.min(matrix.alignment, lanesFor(plan.traits, [dtype], 8) * (plan.traits.schedule === "gpu" ? 2 : 1))
    : 1;
  const options = {
    length: Math.min(rows, LONGEST_SHARED),
    vectorsOf: isAdjoint ? undefined : dtype,
  };
  const launch = teamKernel(plan, "reflect", options, (k, batch, job, team) => {
    const [j, top, bottom, from] = range(4).map(() => k.varying());
    const [a, v] = [matrix.open(k, batch, "write"), vectors.open(k, batch)];
    const column = { first: from.and(-width).plus(job.times(width)), lanes: { count: width, multipleOf: width } };
    const isWanted = k.b.ramp(k.indexType, width).plus(column.first).ge(from);
    const term = (run: Run): Element => mul(conj(v.get(run, j)), a.get(run, column));
    const along = team.fold(arithmetic("sum", dtype), top, bottom, term, width);
    const taken = mul(conj(openList(k, factors, batch).get(j)), along).map((part) =>
      width > 1 ? isWanted.select(part, 0) : part,
    );
    team.each(top, bottom, (run) => a.set(run, column, subtractProduct(a.get(run, column), v.get(run, j), taken)));
  });
  return (j, top, [from, to]) =>
    launch(to > from ? Math.ceil(to / width) - Math.floor(from / width) : 0, [j, top, rows, from]);
}

export function reduceToHessenberg(plan: RoutinePlan, target: Matrix, reflectors: Reflectors): void {
  const side = target.rows;
  const holding = holdingFor(plan.traits, target.dtype, side, 1);
  const make = columnKernel(plan, "make_reflector", holding, (k, batch, _, team, columnsFrom) => {
    const [j, top, bottom] = range(3).map(() => k.varying());
    const [columns, matrix, rows] = [columnsFrom(top), target.open(k, batch, "write"), [top, bottom] as const];
    storeReflector({ k, batch, team, columns, matrix, rows }, reflectors, j, top, columns.open(matrix, j, rows));
  });
  const [left, right] = [target, target.adjoint].map((each) => reflectorApplier(plan, each, reflectors));
  for (let j = 0; j < side - 1; j++) {
    make(1, [j, j + 1, side]);
    left(j, j + 1, [j + 1, side]);
    right(j, j + 1, [0, side]);
  }
}
