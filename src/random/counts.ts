// The Poisson and binomial distributions. A small mean inverts a table of the chances, and a large one takes Hörmann's
// transformed rejection. Parameters that are out of range give -1.
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import type { Sizes } from "../array/sizes.js";
import { checkWhole } from "../core/check.js";
import type { Shape } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { cumsum } from "../numpy/cumulative.js";
import {
  abs,
  add,
  and,
  div,
  eq,
  exp,
  floor,
  ge,
  gt,
  isNaN as isNan,
  le,
  lgamma,
  log,
  log1p,
  lt,
  minimum,
  mul,
  neg,
  sqrt,
  square,
  sub,
} from "../numpy/elementwise.js";
import { sum } from "../numpy/reductions.js";
import { expandDims } from "../numpy/shapes.js";
import { firstAccepted, type Parameter, parameter, type Source, shapeFor } from "./source.js";

const LARGE_MEAN = 10;
/** With a mean that is not large, the chance of a greater count is below 10^-17. */
const TABLE_LENGTH = 48;
/** Each succeeds at least 7 times in 10, so all fail less than once in 10^8. */
const TRIALS = 16;
/** Past this, the logarithms of the factorials are too coarse to compare. */
const MAX_COUNT = 1e12;

const line = (x: NDArray, slope: number, offset: number): NDArray => add(mul(x, slope), offset);
const logFactorial = (k: NDArray): NDArray => lgamma(add(k, 1));
/** `k log(x)`, which is 0 if `k` is. */
const logPower = (x: NDArray, k: NDArray): NDArray => where(eq(k, 0), 0, mul(k, log(x)));

/** `logChance` gets the counts along a last axis. */
function byTable(source: Source, shape: Shape, logChance: (k: NDArray) => NDArray): NDArray {
  const counts = astype(positions([TABLE_LENGTH], source.placement), source.dtype);
  const upTo = cumsum(exp(logChance(counts)), { axis: -1 });
  return sum(le(upTo, source.uniform([...shape, 1])), { axis: -1 });
}

/** The constants of a hat function that lies above the chances. */
interface Hat {
  readonly a: NDArray;
  readonly b: NDArray;
  readonly centre: NDArray;
  readonly height: NDArray;
}

function byRejection(
  source: Source,
  shape: Shape,
  { a, b, centre, height }: Hat,
  logChance: (k: NDArray) => NDArray,
): NDArray {
  const trials = [TRIALS, ...shape];
  const u = sub(source.uniform(trials), 0.5);
  const margin = sub(0.5, abs(u));
  const k = floor(add(mul(add(div(mul(a, 2), margin), b), u), centre));
  const level = div(mul(source.uniform(trials), height), add(div(a, square(margin)), b));
  return firstAccepted(k, and(ge(k, 0), lt(log(level), logChance(k))), floor(centre));
}

/** Takes only the method that is needed, if the host knows the mean. */
function byMean(mean: NDArray, known: number | undefined, small: () => NDArray, large: () => NDArray): NDArray {
  return known === undefined ? where(lt(mean, LARGE_MEAN), small(), large()) : known < LARGE_MEAN ? small() : large();
}

export function poisson(source: Source, lam: Parameter, given: Sizes | undefined): NDArray<"int64"> {
  const mean = parameter(source, "lam", lam, MAX_COUNT);
  const shape = shapeFor(given, mean.shape);
  const logChance =
    (m: NDArray) =>
    (k: NDArray): NDArray =>
      sub(sub(logPower(m, k), m), logFactorial(k));
  const large = (): NDArray => {
    const b = line(sqrt(mean), 2.53, 0.931);
    const hat = {
      a: line(b, 0.02483, -0.059),
      b,
      centre: add(mean, 0.43),
      height: add(div(1.1328, sub(b, 3.4)), 1.1239),
    };
    return byRejection(source, shape, hat, logChance(mean));
  };
  const small = (): NDArray => byTable(source, shape, logChance(expandDims(mean, -1)));
  return astype(where(isNan(mean), -1, byMean(mean, typeof lam === "number" ? lam : undefined, small, large)), "int64");
}

export function binomial(source: Source, n: Parameter, p: Parameter, given: Sizes | undefined): NDArray<"int64"> {
  const count = parameter(source, "n", typeof n === "number" ? checkWhole("n", n, 0) : n, MAX_COUNT);
  const chance = parameter(source, "p", p, 1);
  const shape = shapeFor(given, count.shape, chance.shape);
  // It counts whichever is rarer, successes or failures.
  const rare = minimum(chance, sub(1, chance));
  const mean = mul(count, rare);
  const logChance =
    (all: NDArray, each: NDArray) =>
    (k: NDArray): NDArray => {
      const ways = sub(sub(logFactorial(all), logFactorial(sub(all, k))), logFactorial(k));
      return where(gt(k, all), -Infinity, add(add(ways, logPower(each, k)), mul(sub(all, k), log1p(neg(each)))));
    };
  const large = (): NDArray => {
    const deviation = sqrt(mul(mean, sub(1, rare)));
    const b = line(deviation, 2.53, 1.15);
    const peak = exp(logChance(count, rare)(floor(add(mean, rare))));
    const height = mul(mul(add(div(5.1, b), 2.83), deviation), peak);
    const hat = { a: add(line(b, 0.0248, -0.0873), mul(rare, 0.01)), b, centre: add(mean, 0.5), height };
    return byRejection(source, shape, hat, logChance(count, rare));
  };
  const small = (): NDArray => byTable(source, shape, logChance(expandDims(count, -1), expandDims(rare, -1)));
  const known = typeof n === "number" && typeof p === "number" ? n * Math.min(p, 1 - p) : undefined;
  const rarer = minimum(byMean(mean, known, small, large), count);
  const isValid = and(eq(mean, mean), eq(count, floor(count)));
  return astype(where(isValid, where(gt(chance, 0.5), sub(count, rarer), rarer), -1), "int64");
}
