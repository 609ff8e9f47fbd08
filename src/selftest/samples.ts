// The operands of the self-test: the values at which operations go wrong, and ordinary ones between them.
import { type DType, integerRange, isComplex, isFloat, isInexact } from "../core/dtype.js";
import { range } from "../core/shape.js";
import { convert, formatOf, type Pair, type Value } from "./values.js";

/** Odd, so that a vector loop has a tail. */
const LINE_LENGTH = 67;
/** Enough for a reduction to be split among tasks or groups. */
const LONG_LENGTH = 70_001;

const withSigns = (sizes: readonly number[]): number[] => [...sizes.flatMap((x) => [x, -x]), NaN];
const pairsOf = <A, B>(xs: readonly A[], ys: readonly B[]): [A, B][] =>
  xs.flatMap((x) => ys.map((y): [A, B] => [x, y]));

function integerEdges(dtype: DType): Value[] {
  const [least, greatest] = integerRange(dtype);
  const small = [0n, 1n, 2n, 3n, 7n, 8n, 15n, 16n, 31n, 32n, 45n, 63n, 64n, 90n, 100n, -1n, -2n, -7n, -90n];
  return [...small, least, least + 1n, greatest, greatest - 1n, greatest / 2n + 1n, greatest / 3n];
}

function edgesOf(dtype: DType): Value[] {
  if (!isInexact(dtype)) return integerEdges(dtype);
  const { smallest, largest, epsilon } = formatOf(dtype);
  // Just past where `exp` overflows, though its product with a cosine may not.
  const extremes = [0, smallest, 1e-20, 1e-4, 0.5, 1, 2, Math.log(largest) + 0.25, 1e20, largest, Infinity];
  if (isComplex(dtype)) return pairsOf(withSigns([...extremes, 0.9, 25]), withSigns([...extremes, 0.4, 3]));
  const wholes = [3, 30, 90, 128, 180, 270, 2 ** 31, 2 ** 32, 2 ** 63, 2 ** 64, 1 / epsilon + 1];
  return withSigns([
    ...extremes,
    ...wholes,
    0.1,
    0.5 - epsilon / 4,
    0.75,
    1.5,
    2.5,
    Math.PI,
    5.3,
    17.25,
    255.5,
    1e4 / 3,
  ]);
}

// biome-ignore format: a table
const COMPLEX_PARTNERS: Pair[] = [
  [0, 0], [1, 0], [-2, 0], [3, 0], [0, 1], [0.5, -3], [-0.9, 0.4], [1e-20, 1e20], [Infinity, 0], [2, -Infinity], [NaN, 1], [1, NaN],
];

/** The two operands of a binary op, in which every edge meets every other. A unary op takes the first. */
export function operandsOf(dtype: DType): [Value[], Value[]] {
  const edges = edgesOf(dtype);
  const pairs = pairsOf(edges, isComplex(dtype) ? COMPLEX_PARTNERS : edges);
  return [pairs.map(([x]) => convert(x, dtype)), pairs.map(([, y]) => convert(y, dtype))];
}

/** Scattered between -1 and 1. */
const scattered = (k: number): number => 2 * ((k * k * Math.SQRT2 + k * Math.E) % 1) - 1;

/** Floats are near 1, and integers odd, so that a product is neither zero nor infinite in any order. */
function ordinary(dtype: DType, length: number, seed: number): Value[] {
  return range(length).map((k) => {
    const [u, v] = [scattered(k + seed), scattered(k + seed + length)];
    if (!isInexact(dtype)) return dtype === "bool" ? BigInt(u > 0) : BigInt(Math.round(100 * u) | 1);
    return [Math.exp(u / 20), v / 200];
  });
}

/** Lines of one length to reduce: ordinary ones, and ones with ties, zeros, extremes and NaN. */
export function linesOf(dtype: DType): Value[][] {
  const line = (seed: number): Value[] => ordinary(dtype, LINE_LENGTH, seed);
  const filled = (value: Value): Value[] => Array(LINE_LENGTH).fill(value);
  const lines = [
    ...range(5).map(line),
    filled(0n),
    filled(-1n),
    filled(0n).with(0, 2n),
    filled(0n).with(-1, 2n),
    filled(1n).with(17, 3n).with(40, 3n).with(18, -2n).with(65, -2n),
    line(5).with(33, 0n),
  ];
  if (isInexact(dtype)) lines.push(line(6).with(20, NaN).with(50, NaN), line(7).with(-1, NaN));
  else lines.push(...integerRange(dtype).map(filled));
  if (isFloat(dtype)) lines.push(filled(-Infinity), filled(Infinity), line(8).with(9, Infinity).with(30, -Infinity));
  return lines.map((values) => values.map((x) => convert(x, dtype)));
}

export const longLineOf = (dtype: DType): Value[] => ordinary(dtype, LONG_LENGTH, 0).map((x) => convert(x, dtype));
