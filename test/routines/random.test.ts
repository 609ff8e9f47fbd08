import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted } from "../support/common.js";
import { allDevices, bothTiers, embedded, onDevices } from "../support/devices.js";
import { expectElements } from "../support/routines.js";

const { generator } = cl.random;

/** Philox4x32-10 of a zero counter and key, from Random123's known answers. */
const FIRST_BLOCK = [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8];

function draws(device) {
  const random = generator(2n ** 40n + 5n);
  return [
    random.uniform([140_001], { dtype: "float32", device }),
    random.uniform([7, 9], { device }),
    random.integers(-5, 1e6, [1000], { dtype: "int32", device }),
    random.integers(-(2n ** 63n), 2n ** 62n, [1000], { device }),
  ].map((a) => cl.gatherSync(a).data);
}

onDevices(allDevices, (device) => {
  it("starts with Philox's published block", () => {
    expectElements(
      generator(0).uniform([4], { dtype: "float32" }),
      FIRST_BLOCK.map((word) => (word >>> 8) / 2 ** 24),
    );
  });

  it("has the same bits as the embedded device", () => {
    const [own, wanted] = [device, embedded].map((each) => draws(each).map((data) => Buffer.from(data.buffer)));
    expect(own.map((bytes, k) => bytes.equals(wanted[k]))).toEqual([true, true, true, true]);
  });
});

onDevices(bothTiers, () => {
  it("stores none of a billion samples, even to go over them twice", () => {
    const payoffs = generator(1).normal([1e9], { dtype: "float32" }).exp();
    expect(cl.explain(payoffs.mean(), payoffs.std())).not.toContain("[1000000000]");
  });

  it("draws normals", () => {
    const z = generator(1).normal([2 ** 22], { dtype: "float32" });
    const moments = [z.mean(), z.meansq(), z.pow(4).mean()];
    const [mean, variance, kurtosis] = cl.gatherSync(moments).map(({ data }) => data[0]);
    expect(Math.abs(mean)).toBeLessThan(0.002);
    expect(Math.abs(variance - 1)).toBeLessThan(0.003);
    expect(Math.abs(kurtosis - 3)).toBeLessThan(0.02);
  });

  it("gives an element the same value however it is read", () => {
    for (const kind of ["uniform", "normal"]) {
      for (const dtype of ["float32", "float64"]) {
        const draw = () => generator(3)[kind]([201, 203], { dtype });
        const stored = draw();
        cl.submit(stored);
        for (const view of [(a) => a.transpose(), (a) => a.get("::-1", "1:"), (a) => a.get(5, 6)])
          expectElements(view(draw()), cl.gatherSync(view(stored)).data);
      }
    }
  });

  it("makes a new draw at each call, without compiling", () => {
    const random = generator(0);
    const first = random.uniform([100]).toArray();
    const later = [];
    expect(
      counted(() => later.push(random.uniform([100]).toArray(), generator(1).uniform([100]).toArray())).compiles,
    ).toBe(0);
    expect(new Set([first, ...later].flat()).size).toBe(300);
    expect(generator().seed).not.toBe(generator().seed);
  });

  it("scales random bits to the range of integers exactly", () => {
    const fraction = (words) => words.reduceRight((sum, word) => (sum << 32n) + BigInt(word), 0n);
    for (const count of [1n, 6n, 2n ** 32n, 2n ** 32n + 1n, 3n * 2n ** 62n + 12345n, 2n ** 64n]) {
      const words = count > 2n ** 32n ? 4 : 2;
      const wanted = (fraction(FIRST_BLOCK.slice(0, words)) * count) >> BigInt(32 * words);
      expect(generator(0).integers(0, count, [], { dtype: "uint64" }).item({ bigint: true })).toBe(wanted);
    }
    const counts = generator(4).integers(-3, 3, [60_000], { dtype: "int8" }).add(3).bincount().toArray();
    expect(counts.map((count) => Math.round(count / 1000))).toEqual(Array(6).fill(10));
  });

  it("permutes", () => {
    const order = generator(5).permutation(1000).toArray();
    expect(order.toSorted((x, y) => x - y)).toEqual([...order.keys()]);
    expect(order.filter((value, position) => value === position).length).toBeLessThan(8);
    expect(generator(5).permutation(0).shape).toEqual([0]);
  });

  it("refuses bad arguments, and then has drawn nothing", () => {
    const random = generator(6);
    expect(() => generator(-1)).toThrow(/from 0 to 2\^64 - 1/);
    expect(() => generator(0.5)).toThrow(/whole number/);
    expect(() => random.uniform([2], { dtype: "int32" })).toThrow(cl.DTypeError);
    expect(() => random.integers(3, 3, [2])).toThrow(/less than high/);
    expect(() => random.integers(0, 257, [2], { dtype: "uint8" })).toThrow(/wider dtype/);
    expect(random.normal([3]).toArray()).toEqual(generator(6).normal([3]).toArray());
  });
});
