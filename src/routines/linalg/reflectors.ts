// Householder reflectors H = I - τ v vᴴ, with LAPACK's signs. A product of them is the Q of a factorisation.

import { bytesOf } from "../../core/dtype.js";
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
import { ALIGNMENT } from "../products/tile.js";
import { blockMultiplier } from "./block-product.js";
import { type Column, type Columns, isEmulated, type Row, type Rows } from "./columns.js";
import { blocksOf, Matrix, openList, realLike, type Span } from "./matrix.js";
import { type Steps, type Sweeping, sweeper } from "./sweep.js";
import { type Triangle, triangleSolver } from "./triangular.js";

/** Reflector j is column j of `vectors`, with zeros above its leading one, and element j of `factors`. */
export interface Reflectors {
  readonly vectors: Matrix;
  readonly factors: Slot;
}

/**
 * Reflectors are applied one after another while all of them fit a CPU's cache, or a GPU's team can hold several columns.
 * Beyond these bytes a block is applied at once, by products.
 */
const SWEPT_BYTES = { cpu: 2 ** 22, gpuColumn: 2 ** 14 };
/** The reflectors of a block. A GPU's products sum the whole depth in one chain, so larger ones would lose accuracy there. */
const BLOCK = { cpu: 64, gpu: 32 };

function isSwept({ traits }: RoutinePlan, { rows, columns, dtype }: Matrix): boolean {
  const column = rows * bytesOf(dtype);
  if (traits.schedule === "cpu") return column * columns <= SWEPT_BYTES.cpu;
  return column <= SWEPT_BYTES.gpuColumn && !isEmulated(traits, dtype);
}

/**
 * For a column that starts with `head`, and whose other elements times `shrink` have squares that add up to `tail`: what
 * turns those products into `v`, τ, and what becomes of the head.
 */
export function reflectorFor(head: Element, tail: Value, shrink: Value): Record<"stretch" | "tau" | "image", Element> {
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
  return { stretch, tau, image: select(reflects, realLike(alpha, beta.div(shrink)), head) };
}

/**
 * The reflector whose adjoint turns some rows of a column, the first of which is `head`, into a real number in that row.
 * `put` gets its vector below the leading one.
 */
export function makeReflector(
  columns: Columns,
  column: Column,
  [top, bottom]: Rows,
  head: Element,
  put: (row: Row, element: Element) => void,
): Record<"tau" | "image", Element> {
  const [part, rest] = [head[0].type, [top.plus(1), bottom] as const];
  // All is done near 1, where squares neither overflow nor vanish.
  const [largest] = columns.fold(extreme("max", part), rest, (row) => [largestPart(column.get(row))]);
  const shrink = unitScale(largest.max(largestPart(head)));
  const [tail] = columns.fold(arithmetic("sum", part), rest, (row) => [squaredLength(scale(column.get(row), shrink))]);
  const { stretch, tau, image } = reflectorFor(head, tail, shrink);
  columns.each(rest, (row) => put(row, mul(scale(column.get(row), shrink), stretch)));
  return { tau, image };
}

/** Makes reflector j from the rows of column j from `top` down. */
export function storeReflector(
  { k, batch, team, columns, matrix, rows }: Sweeping,
  { vectors, factors }: Reflectors,
  j: Value,
  top: Value,
  column: Column,
): void {
  const [v, taus] = [vectors.open(k, batch, "write"), openList(k, factors, batch, "write")];
  const [[head]] = columns.read([column], [top]);
  const { tau, image } = makeReflector(columns, column, [top, rows[1]], head, (row, element) => v.set(row, j, element));
  team.once(() => {
    v.set(top, j, realLike(head, 1));
    taus.set(j, tau);
    matrix.set(top, j, image);
  });
}

/** A step that applies its reflector, or the adjoint. */
const reflecting =
  ({ k, batch, columns, rows }: Sweeping, { vectors, factors }: Reflectors, adjoint: boolean): Steps["apply"] =>
  (j, { cells, subtract }) => {
    // The vector's zeros let a CPU's vectors be aligned.
    const below = [j.and(-ALIGNMENT).max(rows[0]), rows[1].plus(ALIGNMENT - 1).and(-ALIGNMENT)] as const;
    const [vector, tau] = [columns.open(vectors.open(k, batch), j, below), openList(k, factors, batch).get(j)];
    const overlaps = columns.sums(cells.length, below, (row) => {
      const x = conj(vector.get(row));
      return cells.map((cell) => mul(x, cell.get(row)));
    });
    subtract(
      vector,
      below,
      overlaps.map((overlap) => mul(adjoint ? conj(tau) : tau, overlap)),
    );
  };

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
  const substitute = triangleSolver(plan, triangle, shares, [vectors.columns, matrix.columns]);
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
  const { rows, columns } = matrix;
  const steps: Span = [0, reflectors.vectors.columns];
  const { factor } = sweeper(plan, matrix, {
    name: "qr_panel",
    length: rows,
    open(sweeping): Steps {
      for (const slot of [reflectors.vectors.slot, reflectors.factors]) sweeping.k.memory(slot, "write");
      return {
        make: (j, column) => storeReflector(sweeping, reflectors, j, j, column),
        apply: reflecting(sweeping, reflectors, true),
      };
    },
  });
  if (isSwept(plan, reflectors.vectors)) {
    factor(steps, rows, columns);
    return;
  }
  const reflectBlock = blockApplier(plan, matrix, reflectors, true);
  const width = BLOCK[plan.traits.schedule];
  for (const block of blocksOf(steps, width)) {
    const end = Math.min(block[0] + width, columns);
    factor(block, rows, end);
    reflectBlock(block, [end, columns]);
  }
}

/** Replaces the matrix by Q times it. If it starts out as the identity, each reflector leaves the earlier columns alone. */
export function multiplyByQ(plan: RoutinePlan, matrix: Matrix, reflectors: Reflectors, isIdentity: boolean): void {
  const { rows, columns } = matrix;
  const steps: Span = [0, reflectors.vectors.columns];
  if (isSwept(plan, reflectors.vectors)) {
    const open = (sweeping: Sweeping): Steps => ({ apply: reflecting(sweeping, reflectors, false) });
    const sweep = { name: "times_q", length: rows, isReversed: true, isTriangular: isIdentity, open };
    sweeper(plan, matrix, sweep).apply(steps, [0, rows], [0, columns]);
    return;
  }
  const reflectBlock = blockApplier(plan, matrix, reflectors, false);
  for (const block of blocksOf(steps, BLOCK[plan.traits.schedule]).reverse())
    reflectBlock(block, [isIdentity ? block[0] : 0, columns]);
}
