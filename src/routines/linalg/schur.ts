// Francis's QR iteration with two shifts at a time, for real and complex Hessenberg matrices whose elements are near 1 or
// smaller. It ends with blocks of side 1 or 2 on the diagonal, so a real matrix stays real. One team does each matrix.
import { type Team, teamKernel } from "../../codegen/team-kernel.js";
import { Register } from "../../codegen/variables.js";
import type { Run } from "../../codegen/vector-loops.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import { add, conj, type Element, largestPart, mul, scale, select, squaredLength, sub } from "../../ir/ops/complex.js";
import { unitScale } from "../../ir/ops/exponents.js";
import { extreme } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { multiplyAdd } from "../products/tile.js";
import { asComplex, eigenOfBlock, negligibleOf } from "./blocks.js";
import { blocksOf, type Entries, Matrix, realLike, roundoffOf, subtractProduct } from "./matrix.js";
import { reflectorFor } from "./reflectors.js";

/** Every so many sweeps without progress, made-up shifts break the symmetry that stalls a permutation. */
const STALLED = 10;
/** After so many, what is small beside the whole matrix counts as zero. */
const DESPERATE = 6 * STALLED;
const MAX_SWEEPS = 1000;
const ROWS_PER_LAUNCH = 32;

/** Whether the element left of the diagonal in row `i` can be dropped. The second test is Ahues and Tisseur's. */
function splitsAt(h: Entries, i: Value, sweeps: Value): Value {
  const up = i.minus(1);
  const [first, second] = [h.get(up, up), h.get(i, i)];
  const [below, above, last, gap] = [h.get(i, up), h.get(up, i), second, sub(first, second)].map(largestPart);
  const [ulp, tiny] = [2 * roundoffOf(below), negligibleOf(below)];
  const beside = largestPart(first).add(last);
  const neighbour = largestPart(h.get(up, up.minus(1).max(0)));
  const isSmall = below.le(beside.eq(0).select(neighbour, beside).mul(ulp));
  const unit = unitScale(below.max(above).max(last).max(gap));
  const movesNothing = below.mul(unit).mul(above).le(last.mul(unit).mul(gap).mul(ulp).max(tiny));
  return below.le(sweeps.ge(DESPERATE).select(below.like(ulp), tiny)).or(isSmall.and(movesNothing));
}

/** The first column of `(H - s₁)(H - s₂)`, at some scale, for the rows from `top` to `last`. */
function firstColumn(h: Entries, top: Value, last: Value, sweeps: Value): Element[] {
  const up = last.minus(1);
  const corner = [h.get(up, up), h.get(up, last), h.get(last, up), h.get(last, last)];
  const { values, isPair } = eigenOfBlock(corner);
  const atTop = sweeps.rem(2 * STALLED).eq(0);
  const [row, end] = [atTop.select(top.plus(2), last), atTop.select(top, last)];
  const size = largestPart(h.get(row, row.minus(1))).add(largestPart(h.get(row.minus(1), row.minus(2))));
  // Of two real shifts, the nearer one is taken twice.
  const usual = [corner[0].length > 1 ? values[0] : select(isPair, values[0], values[1]), values[1]];
  const [s1, s2] = usual.map((shift, k) =>
    select(
      sweeps.rem(STALLED).eq(0),
      add(asComplex(h.get(end, end)), [size.mul(0.75), size.mul(k ? -0.66 : 0.66)]),
      shift,
    ),
  );
  const at = (i: number, j: number): Element => asComplex(h.get(top.plus(i), top.plus(j)));
  const unit = unitScale(largestPart([...sub(at(0, 0), s2), ...at(1, 0)]));
  const [lead, below] = [scale(sub(at(0, 0), s2), unit), scale(at(1, 0), unit)];
  return [
    add(mul(lead, sub(at(0, 0), s1)), mul(below, at(0, 1))),
    mul(below, add(sub(at(0, 0), s1), sub(at(1, 1), s2))),
    mul(below, at(2, 1)),
  ].map((z) => z.slice(0, corner[0].length));
}

/** Takes `τ (v · x) w` from three elements, where `v` and `w` are led by 1. The third is written first: it may stand in for none. */
function reflectThree(
  get: (k: number) => Element,
  set: (k: number, z: Element) => void,
  v: Element[],
  w: Element[],
): void {
  const x = [0, 1, 2].map(get);
  const along = multiplyAdd(v[1], x[2], multiplyAdd(v[0], x[1], x[0]));
  for (const k of [2, 1, 0]) set(k, subtractProduct(x[k], w[k], along));
}

interface Work {
  readonly b: Builder;
  readonly team: Team;
  readonly h: Entries;
  /** The product of all reflectors so far, and its side. Without it, only the eigenvalues are kept right. */
  readonly basis?: { readonly z: Entries; readonly side: Value };
}

/** Makes a bulge at `top`, and chases it down and out at `last`. */
function sweep({ b, team, h, basis }: Work, top: Value, last: Value, sweeps: Value): void {
  const start = firstColumn(h, top, last, sweeps);
  const zero = realLike(start[0], 0);
  team.sync();
  b.for(top, last, 1, (j) => {
    const [rows, left] = [[j, j.plus(1), j.plus(2).min(last)], j.minus(1).max(0)];
    const column = rows.map((i, k) => select(j.eq(top), start[k], h.get(i, left)));
    column[2] = select(rows[2].eq(rows[1]), zero, column[2]);
    const shrink = unitScale(largestPart(column.flat()));
    const tail = column.slice(1).map((z) => scale(z, shrink));
    const { stretch, tau, image } = reflectorFor(column[0], squaredLength(tail.flat()), shrink);
    const v = tail.map((z) => mul(z, stretch));
    const [adjoint, factors] = [v.map(conj), [tau, ...v.map((z) => mul(tau, conj(z)))]];
    team.eachSingly(j, basis?.side ?? last.plus(1), (c) =>
      reflectThree(
        (k) => h.get(rows[k], c),
        (k, z) => h.set(rows[k], c, z),
        adjoint,
        factors.map(conj),
      ),
    );
    team.sync();
    const fromRight = (a: Entries) => (run: Run) =>
      reflectThree(
        (k) => a.get(run, rows[k]),
        (k, z) => a.set(run, rows[k], z),
        v,
        factors,
      );
    team.each(basis ? j.like(0) : top, j.plus(3).min(last).plus(1), fromRight(h));
    if (basis) team.each(j.like(0), basis.side, fromRight(basis.z));
    team.once(() =>
      b.if(j.gt(top), () => {
        for (const [k, i] of rows.entries()) h.set(i, left, k === 0 ? image : zero);
      }),
    );
    team.sync();
  });
}

/** Splits blocks off the bottom, from the row before `to` until none from `from` on is left. */
function deflate(k: RoutineKernel, batch: Value, work: Work, [from, to]: readonly Value[]): void {
  const { b, team, h } = work;
  const state = new Register(b, [to.minus(1), to.like(1)]);
  b.loop((done) => {
    const [last, sweeps] = state.get();
    b.breakIf(last.lt(from), done);
    const split = ({ first: i }: Run): Value[] => [splitsAt(h, i, sweeps).select(i, 0)];
    const top = team.withoutVectors.fold(extreme("max", k.indexType), last.like(1), last.plus(1), split)[0].max(0);
    const isStuck = sweeps.gt(MAX_SWEEPS);
    const isFound = top.plus(1).ge(last).or(isStuck);
    team.sync();
    team.once(() => {
      k.fail(isStuck, batch);
      b.if(top.gt(0), () => h.set(top, top.minus(1), realLike(h.get(top, top), 0)));
    });
    team.sync();
    b.if(isFound.not(), () => sweep(work, top, last, sweeps));
    state.set([isFound.select(top.minus(1), last), isFound.select(1, sweeps.plus(1))]);
  });
}

/** Takes Hessenberg matrices, and perhaps bases that the reflectors are to multiply. Gives both. */
export function planSchur(plan: RoutinePlan): void {
  const [matrix, vectors] = plan.inputs.map((_, input) => Matrix.from(plan, input));
  const { rows, dtype } = matrix;
  const launch = teamKernel(plan, "schur", { length: rows, vectorsOf: dtype }, (k, batch, _, team) => {
    const [from, to, side] = [k.varying(), k.varying(), k.varying()];
    const basis = vectors && { z: vectors.open(k, batch, "write"), side };
    deflate(k, batch, { b: k.b, team, h: matrix.open(k, batch, "write"), basis }, [from, to]);
  });
  // Several short launches stay clear of a GPU's watchdog.
  for (const span of blocksOf([0, rows], ROWS_PER_LAUNCH).reverse()) launch(1, [...span, rows]);
  matrix.saveTo(plan, plan.result());
  vectors?.saveTo(plan, plan.result(1));
}
