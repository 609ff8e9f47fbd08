// The checks of the reductions for one dtype: along rows, down columns, and over one long line.
import { type DType, isInexact, isUnsigned } from "../core/dtype.js";
import { range } from "../core/shape.js";
import * as cl from "../index.js";
import type { Check } from "./check.js";
import { mul, scale } from "./complex-functions.js";
import { compare } from "./reference.js";
import { linesOf, longLineOf } from "./samples.js";
import { asPair, hasNaN, isNonZero, type Pair, realOf, toHost, type Value } from "./values.js";

const SUM_ULPS = 16;
/** Each layout costs kernels to build, and differs little between dtypes. The others are reduced along rows only. */
const IN_EVERY_LAYOUT: readonly DType[] = ["uint8", "int64", "float32", "complex64"];

type Combine = (x: Value, y: Value) => Value;

function pairwise(line: readonly Value[], combine: Combine, start = 0, end = line.length): Value {
  const middle = (start + end) >> 1;
  if (middle === start) return line[start];
  return combine(pairwise(line, combine, start, middle), pairwise(line, combine, middle, end));
}

const plus: Combine = (x, y) => {
  if (typeof x === "object") return [x[0] + (y as Pair)[0], x[1] + (y as Pair)[1]];
  return typeof x === "bigint" ? x + (y as bigint) : x + (y as number);
};

const times: Combine = (x, y) => {
  if (typeof x === "object") return mul(x, y as Pair, Number);
  return typeof x === "bigint" ? BigInt.asUintN(64, x * (y as bigint)) : x * (y as number);
};

const squaredSize = (x: Value): Value => (typeof x === "object" ? x[0] ** 2 + x[1] ** 2 : times(x, x));

function mean(line: readonly Value[]): Pair {
  const [re, im] = asPair(pairwise(line, plus));
  // A complex quotient with one NaN in it has two.
  return [re / line.length, typeof line[0] === "object" ? (im - 0 * re) / line.length : 0];
}

const meanSquare = (line: readonly Value[]): number => mean(line.map((x) => squaredSize(asPair(x))))[0];

function variance(line: readonly Value[]): number {
  const negatedMean = scale(mean(line), -1);
  return meanSquare(line.map((x) => plus(asPair(x), negatedMean)));
}

function positionOfExtreme(line: readonly Value[], direction: 1 | -1): number {
  const firstNaN = line.findIndex(hasNaN);
  return firstNaN >= 0
    ? firstNaN
    : line.reduce<number>((best, x, k) => (direction * compare(x, line[best]) > 0 ? k : best), 0);
}

const total = (dtype: DType): DType => (isInexact(dtype) ? dtype : isUnsigned(dtype) ? "uint64" : "int64");
const average = (dtype: DType): DType => (isInexact(dtype) ? dtype : "float64");
const realAverage = (dtype: DType): DType => realOf(average(dtype));

type Reduction = [result: (dtype: DType) => DType, reduce: (line: readonly Value[]) => Value];

const REDUCTIONS = {
  sum: [total, (line) => pairwise(line, plus)],
  prod: [total, (line) => pairwise(line, times)],
  mean: [average, mean],
  min: [(dtype) => dtype, (line) => line[positionOfExtreme(line, -1)]],
  max: [(dtype) => dtype, (line) => line[positionOfExtreme(line, 1)]],
  argmin: [() => "int64", (line) => BigInt(positionOfExtreme(line, -1))],
  argmax: [() => "int64", (line) => BigInt(positionOfExtreme(line, 1))],
  any: [() => "bool", (line) => BigInt(line.some(isNonZero))],
  all: [() => "bool", (line) => BigInt(line.every(isNonZero))],
  findFirst: [() => "int64", (line) => BigInt(line.findIndex(isNonZero))],
  findLast: [() => "int64", (line) => BigInt(line.findLastIndex(isNonZero))],
  sumsq: [(dtype) => realOf(total(dtype)), (line) => pairwise(line.map(squaredSize), plus)],
  meansq: [realAverage, meanSquare],
  variance: [realAverage, variance],
  std: [realAverage, (line) => Math.sqrt(variance(line))],
} satisfies Record<string, Reduction>;

function checksOf(layout: string, lines: Value[][], array: cl.NDArray, axis: number): Check[] {
  return Object.entries(REDUCTIONS).map(([name, [result, reduce]]) => {
    const ulps = name === "prod" ? lines[0].length : name === "min" || name === "max" ? 0 : SUM_ULPS;
    return {
      name: `${name} ${layout}`,
      compute: () => array[name as keyof typeof REDUCTIONS]({ axis }),
      outcome: {
        dtype: result(array.dtype),
        cases: () =>
          lines.map((line, k) => ({ inputs: [`line ${k}`], expected: reduce(line), ulps, eitherZero: true })),
      },
    };
  });
}

export function reductionChecks(dtype: DType, device: cl.Device): Check[] {
  const upload = (rows: Value[][]): cl.NDArray =>
    cl.array(toHost(rows.flat(), dtype, [rows.length, rows[0].length]), { device });
  const lines = linesOf(dtype);
  const alongRows = checksOf("along rows", lines, upload(lines), 1);
  if (!IN_EVERY_LAYOUT.includes(dtype)) return alongRows;
  const columns = range(lines[0].length).map((k) => lines.map((line) => line[k]));
  const long = [longLineOf(dtype)];
  return [
    ...alongRows,
    ...checksOf("down columns", lines, upload(columns), 0),
    ...checksOf("of a long line", long, upload(long), 1),
  ];
}
