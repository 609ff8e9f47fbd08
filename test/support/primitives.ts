// Tests every primitive of the IR, on every type and at every width, against a model in plain JavaScript.
import { describe, expect, test } from "vitest";
import { seeded } from "../../scripts/ulps.js";
import {
  ALL_DTYPES,
  bytesOf,
  hostArrayOf,
  integerRange,
  isComplex,
  isFloat,
  isHalf,
  isInteger,
  isSigned,
} from "../../src/core/dtype.js";
import { range } from "../../src/core/shape.js";
import { atomicAdd } from "../../src/ir/atomics.js";
import { Builder } from "../../src/ir/builder.js";
import { runKernel as runOn } from "./embedded.js";

const TYPES = ALL_DTYPES.filter((type) => !isComplex(type) && !isHalf(type));
const NUMBERS = TYPES.filter((type) => type !== "bool");
const LANES = [1, 2, 4, 8, 16];
const COUNT = 256;

/** In the model, floats are numbers, and integers and bools are bigints. */
function asType(type, value) {
  if (isFloat(type)) return type === "float32" ? Math.fround(value) : value;
  if (type === "bool") return BigInt(value) & 1n;
  return (isSigned(type) ? BigInt.asIntN : BigInt.asUintN)(8 * bytesOf(type), BigInt(value));
}

function toHost(type, values) {
  const host = hostArrayOf(type, values.length);
  host.set(values.map((value) => (typeof host[0] === "bigint" ? value : Number(value))));
  return host;
}

const fromHost = (type, host) => [...host].map((value) => (isFloat(type) ? value : BigInt(value)));

function sampleWith(tiny, type, seed) {
  const random = seeded(seed);
  const edges = isFloat(type)
    ? [
        0,
        -0,
        0.5,
        1.5,
        -2.5,
        type === "float32" ? tiny : 1e-40,
        255.5,
        -129,
        7e4,
        2 ** 31,
        2 ** 32,
        -(2 ** 63),
        2 ** 64,
        Infinity,
        -Infinity,
        NaN,
      ]
    : [0n, 1n, -1n, 2n, 127n, 128n, ...integerRange(type)];
  const any = () => {
    const number = (random() - 0.5) * 2 ** (random() * 66);
    return isFloat(type) ? number : BigInt(Math.trunc(number)) + BigInt(Math.floor(random() * 4096));
  };
  return range(COUNT).map(() => asType(type, random() < 0.5 ? edges[Math.floor(random() * edges.length)] : any()));
}

function convert(from, to, x) {
  if (isFloat(to) && isFloat(from)) return asType(to, x);
  // Low bits fold into one, so that the model rounds only once on the way to float32.
  if (to === "float32" && (x >= 2n ** 53n || x <= -(2n ** 53n)))
    return asType(to, Number(x & 4095n ? (x & ~4095n) | 2048n : x));
  if (isFloat(to)) return asType(to, Number(x));
  if (!isFloat(from)) return asType(to, x);
  const [least, most] = integerRange(to);
  return Number.isNaN(x) ? 0n : x <= least ? least : x >= most ? most : BigInt(Math.trunc(x));
}

const rint = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
const binary = (type, x) =>
  BigInt.asUintN(8 * bytesOf(type), x)
    .toString(2)
    .padStart(8 * bytesOf(type), "0");

function modelsOf(type) {
  const common = {
    min: (x, y) => (y < x ? y : x),
    max: (x, y) => (x < y ? y : x),
    eq: (x, y) => x === y,
    ne: (x, y) => x !== y,
    lt: (x, y) => x < y,
    le: (x, y) => x <= y,
  };
  const bitwise = { and: (x, y) => x & y, or: (x, y) => x | y, xor: (x, y) => x ^ y, not: (x) => ~x };
  if (type === "bool") return { ...common, ...bitwise };
  const arithmetic = { ...common, add: (x, y) => x + y, sub: (x, y) => x - y, mul: (x, y) => x * y, neg: (x) => -x };
  if (isFloat(type)) {
    const { abs, sqrt, floor, ceil, trunc } = Math;
    return { ...arithmetic, abs, sqrt, floor, ceil, trunc, rint, div: (x, y) => x / y };
  }
  return {
    ...arithmetic,
    ...bitwise,
    abs: (x) => (x < 0n ? -x : x),
    clz: (x) => `${binary(type, x)}1`.indexOf("1"),
    popcount: (x) => binary(type, x).replaceAll("0", "").length,
    ...(type === "uint32" && { mulhi: (x, y) => (x * y) >> 32n }),
  };
}

/** `tiny` is a float32 among the operands: a subnormal one, unless the device flushes those. */
export function testPrimitives(backend, { widths = LANES, tiny = 1e-40 } = {}) {
  const runKernel = (...args) => runOn(...args, backend);
  const sample = (type, seed) => sampleWith(tiny, type, seed);
  const hasAtomics = (type) => bytesOf(type) === 4 || backend.facts.traits.atomics64;

  /** Runs one kernel with an output for each case. A case builds a value, and models lane `i` of the whole array. */
  function check(lanes, inputs, cases) {
    const b = new Builder("cases");
    const index = b.groupId().times(lanes);
    const operands = inputs.map(([type]) => b.load(b.buffer(type, "read"), index, { lanes }).cast(type));
    const results = Object.values(cases).map(([build]) => build(b, ...operands).splat(lanes));
    for (const result of results) b.store(b.buffer(result.type, "write"), index, result);
    const outputs = results.map(({ type }) => hostArrayOf(type, COUNT));
    runKernel(b.finish(), [COUNT / lanes], [...inputs.map(([type, values]) => toHost(type, values)), ...outputs]);
    Object.entries(cases).forEach(([name, [, model]], position) => {
      const { type } = results[position];
      const expected = range(COUNT).map((i) => asType(type, model(...inputs.map(([, values]) => values[i]), i)));
      expect(fromHost(type, outputs[position]), `${name} at ${lanes} lanes`).toEqual(expected);
    });
  }

  describe.each(TYPES)("%s", (type) => {
    const [xs, ys] = [sample(type, 1), sample(type, 2)];
    const inputs = [
      [type, xs],
      [type, ys],
    ];

    test("lane-wise operations", () => {
      const cases = {};
      for (const [op, model] of Object.entries(modelsOf(type))) {
        cases[op] = [(b, ...operands) => b.apply(op, ...operands.slice(0, model.length)), model];
      }
      for (const lanes of widths) check(lanes, inputs, cases);
    });

    test("casts", () => {
      const cases = Object.fromEntries(NUMBERS.map((to) => [to, [(_, x) => x.cast(to), (x) => convert(type, to, x)]]));
      for (const lanes of widths) check(lanes, inputs, cases);
    });

    test("masks of every width select, combine and live in variables", () => {
      const zero = asType(type, 0);
      for (const other of ["int8", "uint16", "float32", "float64"]) {
        const throughVariable = (b, x, y, z) => {
          const mask = b.variable(x.lt(y));
          b.set(mask, b.get(mask).xor(z.gt(9)));
          return b.get(mask);
        };
        const cases = {
          select: [(_, x, y, z) => z.gt(9).select(x, y), (x, y, z) => (z > 9 ? x : y)],
          orZero: [(_, x, _y, z) => z.gt(9).select(x, 0), (x, _, z) => (z > 9 ? x : zero)],
          zeroOr: [(_, x, _y, z) => z.gt(9).select(0, x), (x, _, z) => (z > 9 ? zero : x)],
          uniform: [(b, x, y) => b.groupCount().gt(0).select(x, y), (x) => x],
          and: [(_, x, y, z) => x.lt(y).and(z.gt(9)), (x, y, z) => x < y && z > 9],
          variable: [throughVariable, (x, y, z) => x < y !== z > 9],
        };
        for (const lanes of widths) check(lanes, [...inputs, [other, sample(other, 3)]], cases);
      }
    });

    test("lanes move", () => {
      const random = seeded(4);
      for (const lanes of widths) {
        const picks = range(lanes).map(() => Math.floor(random() * 2 * lanes));
        const first = (i) => i - (i % lanes);
        const picked = (_x, _y, i) => (picks[i % lanes] < lanes ? xs : ys)[first(i) + (picks[i % lanes] % lanes)];
        const half = range(Math.ceil(lanes / 2));
        const [low, high] = [half, half.map((lane) => lanes - half.length + lane)];
        check(lanes, inputs, {
          shuffle: [(_, x, y) => x.shuffle(picks, y), picked],
          halves: [(_, x) => x.shuffle(low).shuffle(range(lanes), x.shuffle(high)), (x) => x],
          pack: [(b, x, y) => b.pack(picks.map((pick) => (pick < lanes ? x : y).lane(pick % lanes))), picked],
          splat: [(_, x) => x.lane(lanes - 1), (_x, _y, i) => xs[first(i) + lanes - 1]],
          loadedSplat: [(b) => b.load(b.parameters[0], 5).cast(type), () => xs[5]],
          ramp: [(b) => b.ramp(type, lanes), (_x, _y, i) => (type === "bool" ? i % lanes > 0 : i % lanes)],
          notAll: [
            (_, x, y) => x.le(y).not().anyLane(),
            (_x, _y, i) => !range(lanes).every((k) => xs[first(i) + k] <= ys[first(i) + k]),
          ],
          anyLane: [
            (_, x, y) => x.eq(y).anyLane(),
            (_x, _y, i) => range(lanes).some((k) => xs[first(i) + k] === ys[first(i) + k]),
          ],
        });
      }
    });

    const testIntegers = isInteger(type) ? test : () => {};
    const testNumbers = type !== "bool" ? test : () => {};

    testIntegers("shifts and divisions", () => {
      const bits = BigInt(8 * bytesOf(type));
      const counts = ys.map((y) => y & (bits - 1n));
      const divisors = ys.map((y) => (y === 0n || y === -1n ? 3n : y));
      const cases = {
        shl: [(_, x, count) => x.shl(count), (x, count) => x << count],
        shr: [(_, x, count) => x.shr(count), (x, count) => x >> count],
        uniformShl: [(_, x) => x.shl(3), (x) => x << 3n],
        uniformShr: [(b, x) => x.shr(b.groupCount(1).cast(type)), (x) => x >> 1n],
        div: [(_, x, _count, y) => x.div(y), (x, _, y) => x / y],
        rem: [(_, x, _count, y) => x.rem(y), (x, _, y) => x % y],
      };
      for (const divisor of [2n, 3n, 7n, 16n, 100n, integerRange(type)[1]]) {
        cases[`div ${divisor}`] = [(_, x) => x.div(divisor), (x) => x / divisor];
        cases[`rem ${divisor}`] = [(_, x) => x.rem(divisor), (x) => x % divisor];
      }
      for (const lanes of widths)
        check(
          lanes,
          [
            [type, xs],
            [type, counts],
            [type, divisors],
          ],
          cases,
        );
    });

    testNumbers("bitcasts keep the bytes", () => {
      const data = toHost(
        type,
        xs.map((x) => (Number.isNaN(x) ? 1 : x)),
      );
      for (const lanes of widths) {
        const targets = NUMBERS.filter((to) => LANES.includes((lanes * bytesOf(type)) / bytesOf(to)));
        const b = new Builder("bitcasts");
        const x = b.load(b.buffer(type, "read"), b.groupId().times(lanes), { lanes });
        for (const to of targets) b.store(b.buffer(to, "write"), b.groupId().times(x.bitcast(to).lanes), x.bitcast(to));
        const outputs = targets.map(() => data.map((value) => value - value));
        runKernel(b.finish(), [COUNT / lanes], [data, ...outputs]);
        for (const output of outputs) expect(output).toEqual(data);
      }
    });

    testNumbers("gathers and scatters", () => {
      const places = range(COUNT).map((i) => BigInt((i * 37 + 5) % COUNT));
      for (const [lanes, indexType] of widths.flatMap((lanes) => [
        [lanes, "int32"],
        [lanes, "int64"],
      ])) {
        const b = new Builder("permute");
        const [data, index] = [b.buffer(type, "constant"), b.groupId().cast(indexType).times(lanes)];
        const place = b.load(b.buffer(indexType, "read"), index, { lanes });
        b.store(b.buffer(type, "write"), index, b.load(data, place));
        b.store(b.buffer(type, "write"), place, b.load(data, index.minus(3).plus(3), { lanes }));
        const [gathered, scattered] = [hostArrayOf(type, COUNT), hostArrayOf(type, COUNT)];
        runKernel(b.finish(), [COUNT / lanes], [toHost(type, xs), toHost(indexType, places), gathered, scattered]);
        expect(fromHost(type, gathered)).toEqual(places.map((place) => xs[place]));
        expect(places.map((place) => fromHost(type, scattered)[place])).toEqual(xs);
      }
    });

    testNumbers("scalar arguments", () => {
      const b = new Builder("arguments");
      const out = b.buffer(type, "write");
      for (const i of range(COUNT)) b.store(out, i, b.scalar(type));
      const result = hostArrayOf(type, COUNT);
      runKernel(b.finish(), [1], [result, ...toHost(type, xs)]);
      expect(fromHost(type, result)).toEqual(xs);
    });
  });

  test.each(["int32", "uint32", "int64", "uint64"].filter(hasAtomics))("atomics on %s lose no update", (type) => {
    const values = range(200).flatMap((seed) => sample(type, seed));
    const models = { ...modelsOf(type) };
    const updates = ["add", "sub", "min", "max", "and", "or", "xor"];
    const b = new Builder("atomics");
    const [x, totals] = [b.load(b.buffer(type, "read"), b.groupId()), b.buffer(type, "write")];
    for (const [slot, update] of updates.entries()) b.atomic(update, totals, slot, x);
    b.atomic("add", totals, 8, b.atomic("exchange", totals, 7, x));
    const result = toHost(type, Array(9).fill(5n));
    runKernel(b.finish(), [values.length], [toHost(type, values), result]);
    const found = fromHost(type, result);
    expect(found.slice(0, 7)).toEqual(updates.map((update) => asType(type, values.reduce(models[update], 5n))));
    expect(asType(type, found[7] + found[8])).toBe(asType(type, found[0] + 5n));
  });

  test.each(["float32", "float64"].filter(hasAtomics))("atomic addition of %s", (type) => {
    const b = new Builder("count");
    atomicAdd(b, b.buffer(type, "write"), b.int(0), b.constant(type, 0.5));
    const total = hostArrayOf(type, 1);
    runKernel(b.finish(), [100_000], [total]);
    expect(total[0]).toBe(50_000);
  });

  test("each item of each group runs once, with its own ids and scratch", () => {
    const b = new Builder("ids", [3, 2, 2]);
    const [out, table] = [b.buffer("int32", "write"), b.scratch("private", "int32", 100)];
    const width = (dimension) => b.groupCount(dimension).times(b.groupSize[dimension]);
    const id = b.globalId(2).times(width(1)).plus(b.globalId(1)).times(width(0)).plus(b.globalId(0));
    b.for(0, 100, 1, (i) => b.store(table, i, id.add(i)));
    b.for(0, 100, 1, (i, loop) => {
      b.block((turn) => {
        b.breakIf(i.and(1).eq(1), turn);
        b.if(
          i.lt(90),
          () => b.store(out, id, b.load(out, id).add(b.load(table, i))),
          () => b.break(loop),
        );
      });
    });
    const result = new Int32Array(3 * 37 * 2 * 11 * 2 * 7);
    runKernel(b.finish(), [37, 11, 7], [result]);
    expect(result).toEqual(result.map((_, id) => 45 * id + 44 * 45));
  });
}
