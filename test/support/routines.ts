// Inputs, devices and plain JavaScript references for the tests of scans, sorts and transforms.
import { expect } from "vitest";
import { hostArrayOf, is64BitInteger, isInexact, isUnsigned } from "../../src/core/dtype.js";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

/** Whole numbers below `spread`, about 0 if the dtype has a sign, so that sums are exact and ties are many. */
export function wholeNumbers(shape, dtype, spread = 100, seed = 1) {
  const next = seeded(seed);
  const data = hostArrayOf(
    dtype,
    shape.reduce((size, length) => size * length, 1),
  );
  const centre = dtype === "bool" || isUnsigned(dtype) ? 0 : Math.floor(spread / 2);
  for (let i = 0; i < data.length; i++) {
    const value = next(dtype === "bool" ? 2 : spread) - centre;
    data[i] = is64BitInteger(dtype) ? BigInt(value) : value;
  }
  return { data, shape, dtype };
}

/** Any bits at all, so floats take in NaN, subnormals and both signs. */
export function anyBits(shape, dtype, seed = 1) {
  const host = wholeNumbers(shape, dtype, 2, seed);
  if (dtype === "bool") return host;
  const [next, bytes] = [seeded(seed), new Uint8Array(host.data.buffer)];
  for (let i = 0; i < bytes.length; i++) bytes[i] = next(256);
  if (isInexact(dtype)) {
    const special = [0, -0, NaN, Infinity, -Infinity, 1, 1];
    for (let i = 0; i < host.data.length; i += 1 + next(8)) host.data[i] = special[next(special.length)];
  }
  return host;
}

/** Applies `fn` to each line of a real array along an axis, and gives the flat result. */
export function mapLines({ data, shape }, axis, fn) {
  const length = shape[axis];
  const inner = shape.slice(axis + 1).reduce((size, own) => size * own, 1);
  const result = [];
  for (let line = 0; line < data.length / length; line++) {
    const [outer, column] = [Math.floor(line / inner), line % inner];
    const mapped = fn(Array.from({ length }, (_, j) => data[(outer * length + j) * inner + column]));
    if (line === 0) result.length = (data.length / length) * mapped.length;
    for (let j = 0; j < mapped.length; j++) result[(outer * mapped.length + j) * inner + column] = mapped[j];
  }
  return result;
}

/** Quicker than `toEqual` on long arrays. It tells -0 from 0, and takes a bigint for the equal number. */
export function expectElements(a, wanted, label = "") {
  const { data } = cl.gatherSync(a);
  const same = (x, y) => (typeof x === "bigint" ? x === BigInt(y) : Object.is(x, y));
  const odd = data.findIndex((value, i) => !same(value, wanted[i]));
  expect(data.length, label).toBe(wanted.length);
  expect(odd < 0 ? "" : `${label}: element ${odd} is ${data[odd]}, not ${wanted[odd]}`).toBe("");
}

export function running(line, step) {
  const result = [line[0]];
  for (let j = 1; j < line.length; j++) result.push(step(result[j - 1], line[j], j));
  return result;
}

/** NumPy's order, with NaN last. */
export const ascending = (x, y) => (x < y ? -1 : x > y ? 1 : Number(Number.isNaN(x)) - Number(Number.isNaN(y)));

export const stableOrder = (line, compare = ascending) =>
  line.map((_, j) => j).sort((i, j) => compare(line[i], line[j]));

/** Element `k` of the transform of interleaved complex data, straight from its definition. */
export function fourierAt(data, { first = 0, stride = 1, n }, k) {
  let [re, im] = [0, 0];
  for (let j = 0; j < n; j++) {
    const angle = (-2 * Math.PI * ((j * k) % n)) / n;
    const [x, y] = [data[2 * (first + j * stride)], data[2 * (first + j * stride) + 1]];
    re += x * Math.cos(angle) - y * Math.sin(angle);
    im += x * Math.sin(angle) + y * Math.cos(angle);
  }
  return [re, im];
}

/** Checks some elements of `fft` along an axis against the definition, and all of them by the way back. */
export function checkTransform(shape, axis, dtype) {
  const host = wholeNumbers(shape, dtype, 200);
  const spectrum = cl.fft.fft(cl.array(host), { axis });
  const { data } = cl.gatherSync(spectrum);
  const [n, stride] = [shape[axis], shape.slice(axis + 1).reduce((size, own) => size * own, 1)];
  const epsilon = dtype === "complex64" ? 2 ** -23 : 2 ** -52;
  const next = seeded(n);
  const label = `${dtype}[${shape}] along ${axis}`;
  for (const position of [0, data.length / 2 - 1, ...Array.from({ length: 10 }, () => next(data.length / 2))]) {
    const k = Math.floor(position / stride) % n;
    const [re, im] = fourierAt(host.data, { first: position - k * stride, stride, n }, k);
    const error = Math.hypot(data[2 * position] - re, data[2 * position + 1] - im) / (100 * Math.sqrt(n));
    // The reference itself adds up in float64, one term at a time.
    expect(error, label).toBeLessThan(8 * epsilon + 2 ** -52 * Math.sqrt(n));
  }
  const back = cl.gatherSync(cl.fft.ifft(spectrum, { axis })).data;
  const worst = back.reduce((most, value, i) => Math.max(most, Math.abs(value - host.data[i])), 0);
  expect(worst / 100, label).toBeLessThan(24 * epsilon);
}
