// Runs a Krylov method until the true residual is small. The one that the method keeps drifts from that by rounding.
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { LinAlgError } from "../core/errors.js";
import { norm } from "../linalg/norm.js";
import { where } from "../numpy/choosing.js";
import { item } from "../numpy/download.js";
import { finfo } from "../numpy/dtypes.js";
import { add, div, isFinite as finite, lt, mul, neg, sub } from "../numpy/elementwise.js";
import { zerosLike } from "../numpy/like.js";
import { all } from "../numpy/reductions.js";
import { generator } from "../random/generator.js";
import { type Method, stepper } from "./iterate.js";
import type { Apply } from "./operator.js";

/** After this many cycles in a row that gain nothing, no more are tried. */
const MAX_STALLS = 3;

/** A right side whose length overflows is divided by this. */
const SHRINK = 2 ** 32;

export interface System {
  readonly method: Method;
  readonly apply: Apply;
  readonly precondition: Apply | undefined;
  readonly rtol: number;
  readonly atol: number;
  readonly maxIterations: number;
  /** What to try if the method stalls. */
  readonly advice: string;
}

const lengthOf = (a: NDArray): number => item(norm(a)) as number;

/** The residual that rounding alone leaves: each step changes the last bit of each element, up or down. */
function roundingFloor({ apply }: System, x: NDArray, steps: number): number {
  const isUp = lt(generator(0).uniform([x.size], { dtype: "float32", device: x.device }), 0.5);
  return lengthOf(apply(where(isUp, x, neg(x)))) * finfo(x.dtype).eps * (2 + Math.sqrt(steps));
}

/** `b` and `x0` are vectors of one dtype. */
export function solveSystem(system: System, b: NDArray, x0?: NDArray): { x: NDArray; iterations: number } {
  const { method, apply, precondition, maxIterations } = system;
  const size = b.size === 0 ? 0 : lengthOf(b);
  if (size === 0) return { x: zerosLike(b), iterations: 0 };
  if (size === Infinity && item(all(finite(b)))) {
    const { x, iterations } = solveSystem(
      { ...system, atol: system.atol / SHRINK },
      div(b, SHRINK),
      x0 && div(x0, SHRINK),
    );
    return { x: mul(x, SHRINK), iterations };
  }
  const goal = Math.max(system.rtol * size, system.atol);
  const settle = stepper();
  let { x, r } = settle({ x: x0 ?? zerosLike(b), r: x0 ? sub(b, apply(x0)) : b });
  for (let [iterations, stalls, best, seemsDone] = [0, 0, Infinity, false]; ; ) {
    const length = lengthOf(r);
    if (!Number.isFinite(length))
      throw new LinAlgError(
        named(`after ${iterations} iterations, the residual is ${length}. Look for NaN and infinities in the system.`),
      );
    stalls = length < best ? 0 : stalls + 1;
    best = Math.min(best, length);
    const mayBeRounding = (seemsDone || stalls > 0) && length < size / 2;
    if (length <= goal || (mayBeRounding && length <= goal + roundingFloor(system, x, iterations)))
      return { x, iterations };
    if (iterations >= maxIterations || stalls >= MAX_STALLS) {
      const advice =
        iterations < maxIterations ? system.advice : "Raise maxIterations or rtol, or give a preconditioner.";
      const [got, wanted] = [length, goal].map((each) => (each / size).toPrecision(2));
      throw new LinAlgError(
        named(
          `it did not converge: after ${iterations} iterations the relative residual is ${got}, not ${wanted}. ${advice}`,
        ),
      );
    }
    // No cycle can see further than the dtype's precision, and its squares would underflow if it tried.
    const target = Math.max(goal / length, finfo(b.dtype).eps / 16);
    const cycle = { apply, precondition, target, limit: maxIterations - iterations, taken: iterations };
    ({ x, r } = settle({ x, r: div(r, length) }));
    const result = method(cycle, r);
    iterations += item(result.count) as number;
    seemsDone = (item(result.residual) as number) <= target;
    x = add(x, mul(result.x, length));
    ({ x, r } = settle({ x, r: sub(b, apply(x)) }));
  }
}
