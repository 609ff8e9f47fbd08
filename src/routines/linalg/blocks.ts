// From the Schur form to eigenvalues and eigenvectors: its blocks of side 2, and substitution in its triangle.
import { teamKernel } from "../../codegen/team-kernel.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Coords } from "../../graph/symbolic.js";
import { formatOf, smallestNormal } from "../../ir/maths/floats.js";
import {
  add,
  conj,
  div,
  type Element,
  isNonZero,
  largestPart,
  mul,
  neg,
  scale,
  select,
  sqrt,
  squaredLength,
  sub,
} from "../../ir/ops/complex.js";
import { unitScale } from "../../ir/ops/exponents.js";
import type { Value } from "../../ir/value.js";
import { Matrix, realLike, roundoffOf, subtractProduct } from "./matrix.js";

export const asComplex = ([re, im]: Element): Element => [re, im ?? re.like(0)];

/** So small that it counts as zero in any matrix whose elements are near 1. */
export const negligibleOf = (x: Value): number => smallestNormal(x) / roundoffOf(x);

/**
 * The eigenvalues of `[a, b, c, d]`, the one nearer to `d` last, and a multiple of the first one's vector. Those of a real
 * block may be a pair of conjugates.
 */
export function eigenOfBlock(block: readonly Element[]): { values: Element[]; vector: Element[]; isPair: Value } {
  const unit = unitScale(largestPart(block.flat()));
  const [a, b, c, d] = block.map((z) => asComplex(scale(z, unit)));
  const [half, product] = [scale(sub(a, d), 0.5), mul(b, c)];
  const square = add(mul(half, half), product);
  const root = block[0].length > 1 ? sqrt(square) : [square[0], square[0].neg()].map((x) => x.max(0).sqrt());
  const far = add(half, select(mul(conj(half), root)[0].lt(0), neg(root), root));
  const shift = select(isNonZero(far), div(product, far), far);
  const isPair = block[0].length > 1 ? unit.emitter.constant("bool", 0) : square[0].lt(0);
  const upper = [a[0].add(d[0]).mul(0.5), root[1]];
  const values = [select(isPair, upper, add(a, shift)), select(isPair, conj(upper), sub(d, shift))];
  // Adding zero drops the sign of a zero.
  return { values: values.map((z) => z.map((part) => part.div(unit).add(0))), vector: [far, c], isPair };
}

/**
 * Gives the eigenvalues, and the unitary matrix that makes each block triangular. Its column `j` has one element on the
 * diagonal, and another in the row of `j`'s partner in its block.
 */
export function planBlocks(plan: RoutinePlan): void {
  const [batches, side] = plan.inputs[0].shape;
  const each = (k: RoutineKernel, at: Coords): void => {
    const [j, last] = [k.valueAt(at[1]), k.sizes(side - 1)[0]];
    const get = (row: Value, column: Value): Element =>
      k.load(plan.input(0), [at[0], k.index(row, side), k.index(column, side)]);
    const [before, after] = [j.minus(1).max(0), j.plus(1).min(last)];
    const [isSecond, isFirst] = [j.gt(0).and(isNonZero(get(j, before))), j.lt(last).and(isNonZero(get(after, j)))];
    const [top, bottom] = [isSecond.select(before, j), isSecond.select(j, after)];
    const { values, vector } = eigenOfBlock([get(top, top), get(top, bottom), get(bottom, top), get(bottom, bottom)]);
    const near = vector.map((z) => scale(z, unitScale(largestPart(vector.flat()))));
    const [cos, sin] = near.map((z) => z.map((part) => part.div(squaredLength(near.flat()).sqrt())));
    const pick = (first: Element, second: Element, alone: Element): Element =>
      select(isFirst, first, select(isSecond, second, alone));
    k.store(plan.result(0), at, pick(values[0], values[1], asComplex(get(j, j))));
    k.store(plan.result(1), at, pick(cos, conj(cos), realLike(cos, 1)));
    k.store(plan.result(2), at, pick(sin, neg(conj(sin)), realLike(cos, 0)));
    k.store(plan.result(3), at, [isFirst.select(after, top).cast("int32")]);
  };
  plan.forEach("blocks", [batches, side], each, 1);
}

/**
 * The eigenvectors of triangular matrices, given with their diagonals. A gap between eigenvalues that rounding could hide is
 * widened to that size, so a defective matrix gets vectors that are nearly parallel.
 */
export function planEigenvectors(plan: RoutinePlan): void {
  const triangle = Matrix.from(plan, 0);
  const { rows, dtype } = triangle;
  const vectors = Matrix.zeros(plan, plan.inputs[0]);
  teamKernel(plan, "eigenvectors", { length: rows, vectorsOf: dtype }, (k, batch, own, team) => {
    const [t, x, zero] = [triangle.open(k, batch), vectors.open(k, batch, "write"), own.like(0)];
    const valueAt = (j: Value): Element => k.load(plan.input(1), [k.index(batch, triangle.batches), k.index(j, rows)]);
    const value = valueAt(own);
    const least = largestPart(value)
      .mul(2 * roundoffOf(value[0]))
      .max(negligibleOf(value[0]));
    team.each(zero, own, (run) => x.set(run, own, neg(t.get(run, own))));
    team.once(() => x.set(own, own, realLike(value, 1)));
    team.sync();
    k.b.for(zero, own, 1, (done) => {
      const j = own.minus(done).minus(1);
      const [rest, given] = [x.get(j, own), sub(valueAt(j), value)];
      const gap = select(largestPart(given).lt(least), realLike(value, least), given);
      // The whole vector shrinks before an element can overflow.
      const isHuge = largestPart(rest).gt(largestPart(gap).mul(2 ** (formatOf(least).bias / 4)));
      const [ofRest, ofGap] = [rest, gap].map((z) => isHuge.select(unitScale(largestPart(z)), 1));
      const solved = div(scale(rest, ofRest), scale(gap, ofGap));
      team.sync();
      team.each(zero, isHuge.select(own.plus(1), 0), (run) =>
        x.set(run, own, scale(x.get(run, own), ofRest.div(ofGap))),
      );
      team.sync();
      team.each(zero, j, (run) => x.set(run, own, subtractProduct(x.get(run, own), t.get(run, j), solved)));
      team.once(() => x.set(j, own, solved));
      team.sync();
    });
  })(rows);
  vectors.saveTo(plan, plan.result());
}
