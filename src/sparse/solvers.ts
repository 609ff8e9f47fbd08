// `cg`, `bicgstab` and `gmres`: their arguments, and their derivatives.
import { define } from "../array/define.js";
import { describeValue, type NDArray, nodeOf } from "../array/ndarray.js";
import { atLevel, findLevel, transforming } from "../array/transforming.js";
import { named, naming } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { type DType, type Promote, promote, type QuotientOf, quotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, sameShape, showShape } from "../core/shape.js";
import { conformed } from "../numpy/conformed.js";
import { add, sub } from "../numpy/elementwise.js";
import { reshape } from "../numpy/shapes.js";
import { stopGradient } from "../transforms/custom.js";
import { applyLinearMap, type LinearMap } from "../transforms/linear-map.js";
import { minimalResidual } from "./gmres.js";
import type { Method } from "./iterate.js";
import { adjointOf, applying, type LinearOperator, lasting, matrixOf } from "./operator.js";
import { conjugateGradients, stabilisedBiconjugateGradients } from "./recurrences.js";
import { type System, solveSystem } from "./restarts.js";

/** The options of the solvers. */
export interface SolveOptions<D extends DType = DType> {
  /** Where to start. Zeros by default. */
  x0?: NDArray;
  /** It has converged once the residual's length is at most `rtol` times that of `b`, or `atol`. 1e-5 by default. */
  rtol?: number;
  /** 0 by default. */
  atol?: number;
  /** Ten times the number of unknowns by default. */
  maxIterations?: number;
  /** Something close to the inverse of `a`. */
  preconditioner?: LinearOperator<DType, D>;
}

/** What the solvers give. */
export interface Solution<D extends DType = DType> {
  /** It has the shape of `b`. */
  x: NDArray<D>;
  /** NaN under `vmap`, where each row has its own. */
  iterations: number;
}

type Solve<More = unknown> = <B extends DType, A extends DType = B>(
  a: LinearOperator<A, NoInfer<QuotientOf<B>>>,
  b: NDArray<B>,
  options?: SolveOptions<NoInfer<QuotientOf<Promote<A, B>>>> & More,
) => Solution<QuotientOf<Promote<A, B>>>;

const OPTIONS = ["x0", "rtol", "atol", "maxIterations", "preconditioner"];

interface Solver {
  readonly name: string;
  readonly method: Method;
  readonly advice: string;
  readonly isHermitian?: boolean;
}

export function checkTolerance(name: string, value: number): number {
  if (typeof value === "number" && value >= 0) return value;
  throw new RangeError(named(`${name} must be a number, 0 or more; got ${describeValue(value)}.`));
}

/** The matrix, and the preconditioner if there is one. */
type Operators = readonly LinearOperator[];

const applied = ([a, preconditioner]: Operators, shape: Shape): Pick<System, "apply" | "precondition"> => ({
  apply: applying("a", a, shape),
  precondition: preconditioner === undefined ? undefined : applying("the preconditioner", preconditioner, shape),
});

/** Solving for any right side, with the operators as constants. */
function inverseOf(solver: Solver, system: System, operators: Operators, shape: Shape): LinearMap {
  const own = operators.map(lasting);
  const solving = (given: () => Operators) => (b: NDArray) =>
    naming(solver.name, () => solveSystem({ ...system, ...applied(given(), shape) }, b).x);
  return { forward: solving(() => own), adjoint: solving(() => (solver.isHermitian ? own : own.map(adjointOf))) };
}

function solve(solver: Solver, a: LinearOperator, b: NDArray, options: SolveOptions): Solution {
  const { shape, size } = nodeOf(b);
  const { x0, preconditioner } = options;
  if (x0 !== undefined && !sameShape(nodeOf(x0).shape, shape))
    throw new ShapeError(named(`x0 has the shape ${showShape(x0.shape)}, and b has ${showShape(shape)}.`));
  const dtype = quotientOf(promote(matrixOf("a", a)?.dtype ?? b.dtype, b.dtype));
  const operators = preconditioner === undefined ? [a] : [a, preconditioner];
  const system: System = {
    ...solver,
    ...applied(operators, shape),
    rtol: checkTolerance("rtol", options.rtol ?? 1e-5),
    atol: checkTolerance("atol", options.atol ?? 0),
    maxIterations: checkWhole("maxIterations", options.maxIterations ?? 10 * size, 0),
  };
  const side = conformed(b, dtype, [size]);
  const inverse = (atol: number): LinearMap => inverseOf(solver, { ...system, atol }, operators, shape);
  const start = x0 && conformed(stopGradient(x0), dtype, [size]);
  // Under vmap the right side has no values yet. Its rows are solved for later, one by one.
  const isMapped = findLevel((level) => level.kind === "trace" && level.follows(side.node));
  const solution = isMapped ? undefined : atLevel(undefined, () => solveSystem(system, side, start));
  let x = solution?.x ?? applyLinearMap(inverse(system.atol), stopGradient(side));
  // Derivatives don't go through the steps. A Newton step from the solution adds zero, and makes one more order of them right.
  for (let level = transforming.current; level; level = level.outer) {
    if (level.kind !== "derivative") continue;
    const residual = sub(side, system.apply(x));
    x = add(x, applyLinearMap(inverse(0), sub(residual, stopGradient(residual))));
  }
  return { x: reshape(x, shape), iterations: solution?.iterations ?? NaN };
}

/**
 * Solves `a x = b` by conjugate gradients, for a symmetric or Hermitian positive definite `a`. It blocks, and throws a
 * `LinAlgError` if it doesn't converge.
 *
 * @example const { x, iterations } = cl.sparse.cg(a, b, { rtol: 1e-8, preconditioner: (r) => r.div(diagonal) });
 */
export const cg = define(
  "cg",
  ["operand", "array", OPTIONS],
  (a: LinearOperator, b: NDArray, options: SolveOptions = {}): Solution => {
    const advice = "The matrix and the preconditioner must be symmetric and positive definite. Otherwise use gmres.";
    return solve({ name: "cg", method: conjugateGradients, advice, isHermitian: true }, a, b, options);
  },
) as Solve;

/** Solves `a x = b` by BiCGSTAB, for any square `a`, with two products in each iteration. It blocks and throws as `cg` does. */
export const bicgstab = define(
  "bicgstab",
  ["operand", "array", OPTIONS],
  (a: LinearOperator, b: NDArray, options: SolveOptions = {}): Solution => {
    const advice = "The method broke down, or the matrix is singular. Try gmres.";
    return solve({ name: "bicgstab", method: stabilisedBiconjugateGradients, advice }, a, b, options);
  },
) as Solve;

/**
 * Solves `a x = b` by GMRES, for any square `a`. It keeps a vector for each iteration, and starts afresh after `restart`
 * of them, 20 by default. It blocks and throws as `cg` does.
 */
export const gmres = define(
  "gmres",
  ["operand", "array", [...OPTIONS, "restart"]],
  (a: LinearOperator, b: NDArray, options: SolveOptions & { restart?: number } = {}): Solution => {
    const method = minimalResidual(checkWhole("restart", options.restart ?? 20, 1));
    const advice = "It has stalled. Raise restart or give a preconditioner, unless the matrix is singular.";
    return solve({ name: "gmres", method, advice }, a, b, options);
  },
) as Solve<{ restart?: number }>;
