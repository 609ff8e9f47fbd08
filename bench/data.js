// Seeded inputs for the workloads, and the means to check a result against plain JavaScript.

let state = 0x9e3779b9;

/** From 0 up to 1, by xorshift. */
export function uniform() {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 8) / 2 ** 24;
}

/** A host array of values from 0.5 to 1.5. */
export function random(shape, dtype = "float32") {
  const data = new (dtype === "float32" ? Float32Array : Float64Array)(shape.reduce((size, length) => size * length));
  for (let i = 0; i < data.length; i++) data[i] = uniform() + 0.5;
  return { data, shape, dtype };
}

/** Both ends of a range, and some positions between. */
export const samples = (length, count = 200) => [
  0,
  length - 1,
  ...Array.from({ length: count }, () => Math.floor(uniform() * length)),
];

export function total(length, term) {
  let sum = 0;
  for (let i = 0; i < length; i++) sum += term(i);
  return sum;
}

/** Throws unless `got` is within `tolerance` of `wanted`, relative to `scale`. */
export function expectClose(got, wanted, tolerance, scale = Math.abs(wanted)) {
  if (!(Math.abs(Number(got) - wanted) <= tolerance * scale)) throw new Error(`got ${got}, wanted ${wanted}`);
}

/** By its Taylor series, which is enough for the moderate arguments here. */
export function erf(x) {
  if (Math.abs(x) > 4.5) return Math.sign(x);
  let term = x;
  return (
    (2 / Math.sqrt(Math.PI)) *
    total(120, (n) => {
      const own = term / (2 * n + 1);
      term *= (-x * x) / (n + 1);
      return own;
    })
  );
}
