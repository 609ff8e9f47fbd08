// Errors in units in the last place, the bounds that they must keep, and arguments that put them to the test.

/** OpenCL's bounds for the full profile. It has none for lgamma, so that one is ours. */
// biome-ignore format: a table
export const BOUNDS = {
  exp: 3, exp2: 3, expm1: 3, log: 3, log2: 3, log10: 3, log1p: 2, cbrt: 2, sin: 4, cos: 4, tan: 5, asin: 4, acos: 4,
  atan: 5, sinh: 4, cosh: 4, tanh: 5, asinh: 4, acosh: 4, atanh: 5, erf: 16, erfc: 16, tgamma: 16, lgamma: 16, pow: 16,
  atan2: 6, hypot: 4, fmod: 0,
};

export const FORMATS = {
  float32: { Host: Float32Array, round: Math.fround, mantissa: 23, bias: 127 },
  float64: { Host: Float64Array, round: Number, mantissa: 52, bias: 1023 },
};

/** Within a unit or so of float64, and so exact as far as float32 can tell. */
export const JAVASCRIPT = {
  ...Object.fromEntries(Object.keys(BOUNDS).flatMap((op) => (op in Math ? [[op, Math[op]]] : []))),
  exp2: (x) => 2 ** x,
  pow: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y),
  fmod: (x, y) => x % y,
};

export const arityOf = (op) => (["pow", "atan2", "hypot", "fmod"].includes(op) ? 2 : 1);

const bits = new DataView(new ArrayBuffer(8));

function unitOf(value, { mantissa, bias }) {
  bits.setFloat64(0, Math.abs(value));
  return 2 ** (Math.max((bits.getUint16(0) >> 4) - 1023, 1 - bias) - mantissa);
}

/** lgamma crosses zero between its negative poles, so there its error counts against a result of at least 1. */
export function ulpsOff(op, type, x, found, exact) {
  const format = FORMATS[type];
  if (Object.is(found, format.round(exact)) && !Number.isFinite(found)) return 0;
  const error = (found - exact) / unitOf(op === "lgamma" && x < 0 ? Math.max(1, Math.abs(exact)) : exact, format);
  return Number.isNaN(error) ? Infinity : error;
}

/** Arguments of every exponent, and as many again in the ranges where formulas change. */
export function sampleArguments(op, type, count, random) {
  const { Host, mantissa, bias } = FORMATS[type];
  const overflow = (bias + mantissa) * Math.LN2;
  const sizes = [
    () => (1 + random()) * 2 ** Math.floor(random() * (2 * bias + mantissa) - bias - mantissa + 1),
    () => 2 ** (80 * random() - 40),
    () => 1 + (random() - 0.5) * 2 ** (-20 * random()),
    () => 2 * random(),
    () => 30 * random(),
    () => overflow * random(),
  ];
  const draw = () => (random() < 0.3 ? -1 : 1) * sizes[Math.floor(random() * sizes.length)]();
  const [x, y] = [Host.from({ length: count }, draw), Host.from({ length: count }, draw)];
  // Most pairs overflow, so every other exponent is one that doesn't.
  for (let i = 0; op === "pow" && i < count; i += 2) y[i] = ((2 * random() - 1) * overflow) / Math.log(Math.abs(x[i]));
  return [x, y].slice(0, arityOf(op));
}

/** Seeded numbers from 0 up to 1, with 53 random bits. */
export function seeded(seed) {
  let state = seed;
  const word = () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (again ^ (again >>> 15)) >>> 0;
  };
  return () => (word() * 2 ** 21 + (word() >>> 11)) / 2 ** 53;
}
