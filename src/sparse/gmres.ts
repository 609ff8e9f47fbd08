// One cycle of Saad and Schultz's GMRES (1986), preconditioned from the right.
import { diagonals, positions } from "../array/fill.js";
import { solveTriangular } from "../linalg/factors.js";
import { norm } from "../linalg/norm.js";
import { set } from "../numpy/assign.js";
import { astype, where } from "../numpy/choosing.js";
import { abs, add, and, eq, gt, hypot, lt, mul, sub } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { matmul } from "../numpy/products.js";
import { copy, reshape } from "../numpy/shapes.js";
import { basisFrom, over, projectOut } from "./basis.js";
import { iterate, type Method } from "./iterate.js";
import { conjugated } from "./operator.js";
import { noProgress, progressed } from "./recurrences.js";

/**
 * Arnoldi's steps give the columns of a Hessenberg matrix, and Givens rotations make that a `triangle`. Their product is
 * kept as a small matrix, so that a step applies all the earlier ones at once.
 */
export const minimalResidual =
  (restart: number): Method =>
  (cycle, r) => {
    const { apply, precondition = (x) => x, target } = cycle;
    const { dtype, placement, size } = r.node;
    const length = Math.min(restart, size) + 1;
    const place = positions([length], placement);
    const column = reshape(place, [length, 1]);
    const identity = astype(eq(diagonals([length, length], placement), 0), dtype);
    const start = () => ({
      ...noProgress(r),
      v: r,
      basis: basisFrom(r, length),
      rotations: identity,
      triangle: identity,
    });

    const last = iterate({ ...cycle, limit: Math.min(cycle.limit, length - 1) }, start, (state, j) => {
      const first = projectOut(state.basis, j + 1, apply(precondition(state.v)));
      const second = projectOut(state.basis, j + 1, first.rest);
      const below = norm(second.rest);
      const rotated = matmul(state.rotations, add(first.coefficients, second.coefficients));
      const diagonal = hypot(abs(get(rotated, j)), below);
      const [cosine, sine] = [get(rotated, j), below].map((side) => over(side, diagonal));
      const [upper, lower] = [j, j + 1].map((row) => get(state.rotations, row));
      const turned = sub(mul(cosine, lower), mul(sine, upper));
      const rotations = where(
        eq(column, j),
        add(mul(conjugated(cosine), upper), mul(sine, lower)),
        where(eq(column, j + 1), turned, state.rotations),
      );
      const isDue = gt(state.residual, target);
      const counts = and(isDue, gt(diagonal, 0));
      const entries = reshape(where(eq(place, j), diagonal, rotated), [length, 1]);
      const v = over(second.rest, below);
      const basis = copy(state.basis);
      set(basis, [j + 1], v);
      return {
        ...progressed(state, isDue, counts, abs(get(turned, 0))),
        v,
        basis,
        rotations,
        triangle: where(and(counts, eq(place, j)), entries, state.triangle),
      };
    });

    const weights = solveTriangular(last.triangle, where(lt(place, last.count), get(last.rotations, ":", 0), 0));
    return { residual: last.residual, count: last.count, x: precondition(matmul(weights, last.basis)) };
  };
