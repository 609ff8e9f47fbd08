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
  add,
  and,
  eq,
  exp,
  floor,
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
  sub,
} from "../numpy/elementwise.js";
import { sum } from "../numpy/reductions.js";
import { expandDims } from "../numpy/shapes.js";
import { LARGE_MEAN } from "./ops/rejection.js";
import { type Parameter, parameter, type Source, shapeFor } from "./source.js";

/** With a mean that is not large, the chance of a greater count is below 10^-17. */
const TABLE_LENGTH = 48;
/** Past this, the logarithms of the factorials are too coarse to compare. */
const MAX_COUNT = 1e12;

const logFactorial = (k: NDArray): NDArray => lgamma(add(k, 1));
/** `k log(x)`, which is 0 if `k` is. */
const logPower = (x: NDArray, k: NDArray): NDArray => where(eq(k, 0), 0, mul(k, log(x)));

/** `logChance` gets the counts along a last axis. */
function byTable(source: Source, shape: Shape, logChance: (k: NDArray) => NDArray): NDArray {
  const counts = astype(positions([TABLE_LENGTH], source.placement), source.dtype);
  const upTo = cumsum(exp(logChance(counts)), { axis: -1 });
  return sum(le(upTo, source.uniform([...shape, 1])), { axis: -1 });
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
  const large = (): NDArray => source.accepted("poisson", shape, mean);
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
  const large = (): NDArray => source.accepted("binomial", shape, count, rare);
  const small = (): NDArray => byTable(source, shape, logChance(expandDims(count, -1), expandDims(rare, -1)));
  const known = typeof n === "number" && typeof p === "number" ? n * Math.min(p, 1 - p) : undefined;
  const rarer = minimum(byMean(mean, known, small, large), count);
  const isValid = and(eq(mean, mean), eq(count, floor(count)));
  return astype(where(isValid, where(gt(chance, 0.5), sub(count, rarer), rarer), -1), "int64");
}
