// Householder reflectors H = I - τ v vᴴ, with LAPACK's signs. A product of them is the Q of a factorisation.

import { lanesFor } from "../../codegen/launch.js";
import { teamKernel } from "../../codegen/team-kernel.js";
import type { Run } from "../../codegen/vector-loops.js";
import { partOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { RoutinePlan, Slot } from "../../graph/routine.js";
import {
  conj,
  div,
  type Element,
  isNonZero,
  largestPart,
  mul,
  scale,
  select,
  squaredLength,
  sub,
} from "../../ir/ops/complex.js";
import { unitScale } from "../../ir/ops/exponents.js";
import { arithmetic, extreme } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { blockMultiplier } from "./block-product.js";
import { BLOCK, blocksOf, Matrix, openList, realLike, type Span, subtractProduct } from "./matrix.js";
import { substitution, type Triangle } from "./triangular.js";

/** Reflector j is column j of `vectors`, with zeros above its leading one, and element j of `factors`. */
export interface Reflectors {
  readonly vectors: Matrix;
  readonly factors: Slot;
}

/** A GPU's teams stay smaller than they might be where there is one for each column. */
const LONGEST_SHARED = 1024;

/**
 * For a column that starts with `head`, and whose other elements times `shrink` have squares that add up to `tail`: what
 * turns those products into `v`, τ, and what becomes of the head.
 */
export function reflectorFor(
  head: Element,
  tail: Value,
  shrink: Value,
): Record<"stretch" | "tau" | "diagonal", Element> {
  const alpha = scale(head, shrink);
  const beta = squaredLength(alpha).add(tail).sqrt().copySign(alpha[0]).neg();
  const reflects = isNonZero([tail, ...alpha.slice(1)]);
  const [gap, zero] = [sub(alpha, realLike(alpha, beta)), realLike(alpha, 0)];
  const stretch = select(reflects, div(realLike(alpha, 1), gap), zero);
  const tau = select(
    reflects,
    gap.map((each) => each.neg().div(beta)),
    zero,
  );
  return { stretch, tau, diagonal: select(reflects, realLike(alpha, beta.div(shrink)), head) };
}

/** Queues the making of reflector j, whose adjoint turns column j from row `top` down into a real number at `top`. */
export function reflectorMaker(
  plan: RoutinePlan,
  matrix: Matrix,
  { vectors, factors }: Reflectors,
): (j: number, top: number) => void {
  const part = partOf(matrix.dtype);
  const options = { length: matrix.rows, vectorsOf: matrix.dtype };
  const launch = teamKernel(plan, "make_reflector", options, (k, batch, _, team) => {
    const [j, top, rows] = range(3).map(() => k.varying());
    const [a, v] = [matrix.open(k, batch, "write"), vectors.open(k, batch, "write")];
    const taus = openList(k, factors, batch, "write");
    const head = a.get(top, j);
    // All is done near 1, where squares neither overflow nor vanish.
    const [largest] = team.fold(extreme("max", part), top, rows, (run) => [largestPart(a.get(run, j))]);
    const shrink = unitScale(largest);
    const [tail] = team.fold(arithmetic("sum", part), top.plus(1), rows, (run) => [
      squaredLength(scale(a.get(run, j), shrink)),
    ]);
    const { stretch, tau, diagonal } = reflectorFor(head, tail, shrink);
    team.each(top.plus(1), rows, (run) => v.set(run, j, mul(scale(a.get(run, j), shrink), stretch)));
    team.sync();
    team.once(() => {
      v.set(top, j, realLike(head, 1));
      taus.set(j, tau);
      a.set(top, j, diagonal);
    });
  });
  return (j, top) => launch(1, [j, top, matrix.rows]);
}

/** Queues the product of reflector j's adjoint, which starts at row `top`, with some columns. */
export function reflectorApplier(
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
    length: matrix.columns > BLOCK ? Math.min(rows, LONGEST_SHARED) : rows,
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

/**
 * Queues the product of a block of reflectors, or of its adjoint, with some columns. Each reflector's share of a column
 * follows from the earlier ones' by a triangular system of the vectors' inner products.
 */
function blockApplier(
  plan: RoutinePlan,
  matrix: Matrix,
  { vectors, factors }: Reflectors,
  adjoint: boolean,
): (block: Span, columns: Span) => void {
  const [overlaps, shares] = [vectors, matrix].map(({ batches, columns, dtype }) =>
    Matrix.temporary(plan, { shape: [batches, vectors.columns, columns], dtype }),
  );
  const overlap = blockMultiplier(plan, { target: overlaps, left: vectors.adjoint, right: vectors, subtracts: false });
  const project = blockMultiplier(plan, { target: shares, left: vectors.adjoint, right: matrix, subtracts: false });
  const remove = blockMultiplier(plan, { target: matrix, left: vectors, right: shares, subtracts: true });
  const triangle: Triangle = {
    matrix: overlaps,
    side: adjoint ? "lower" : "upper",
    diagonal: (k, batch, j) => openList(k, factors, batch).get(j),
    finish: (rest, tau) => mul(rest, adjoint ? conj(tau) : tau),
  };
  const substitute = substitution(plan, triangle, shares);
  return (block, columns) => {
    if (columns[1] <= columns[0]) return;
    const rows: Span = [block[0], matrix.rows];
    overlap(block, block, rows);
    project(block, columns, rows);
    substitute(block, columns);
    remove(rows, columns, block);
  };
}

/** Replaces the top of the first columns, one for each reflector, by R, and the other columns by Qᴴ times them. */
export function factorQR(plan: RoutinePlan, matrix: Matrix, reflectors: Reflectors): void {
  const make = reflectorMaker(plan, matrix, reflectors);
  const reflect = reflectorApplier(plan, matrix, reflectors);
  const reflectBlock = blockApplier(plan, matrix, reflectors, true);
  for (const [from, to] of blocksOf([0, reflectors.vectors.columns])) {
    const end = Math.min(from + BLOCK, matrix.columns);
    for (let j = from; j < to; j++) {
      make(j, j);
      reflect(j, j, [j + 1, end]);
    }
    reflectBlock([from, to], [end, matrix.columns]);
  }
}

/** Replaces the matrix by Q times it. If it starts out as the identity, each block leaves the earlier columns alone. */
export function multiplyByQ(plan: RoutinePlan, matrix: Matrix, reflectors: Reflectors, isIdentity: boolean): void {
  const reflectBlock = blockApplier(plan, matrix, reflectors, false);
  for (const block of blocksOf([0, reflectors.vectors.columns]).reverse()) {
    reflectBlock(block, [isIdentity ? block[0] : 0, matrix.columns]);
  }
}
