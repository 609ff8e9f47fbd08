// float16 and bfloat16: their rounding, their memory, and what treats them in a way of its own.
import { describe, expect, test } from "vitest";
import { nearestHalf } from "../../src/core/half.js";
import * as cl from "../../src/index.js";
import { launched, runScript, stored } from "../support/common.js";
import { bothSchedules, bothTiers, embedded, fusedDevices, onDevices } from "../support/devices.js";

const HALVES = ["float16", "bfloat16"];
const INFINITY = { float16: 0x7c00, bfloat16: 0x7f80 };

/** By the definition of the format. The bits of infinity give the power of two that comes after the largest number. */
function sizeOfBits(bits, dtype) {
  const [digits, bias] = dtype === "float16" ? [10, 15] : [7, 127];
  const [exponent, fraction] = [bits >> digits, (bits % 2 ** digits) / 2 ** digits];
  return exponent === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (exponent - bias);
}

/** Every finite half, the tie above it, and that tie's two neighbours at a relative `distance`, with the bits that each rounds to. */
function roundings(dtype, distance) {
  const [values, bits] = [[], []];
  for (let k = 0; k < INFINITY[dtype]; k++) {
    const [own, sign] = [sizeOfBits(k, dtype), k % 3 ? 1 : -1];
    const tie = (own + sizeOfBits(k + 1, dtype)) / 2;
    const step = Math.max(tie * distance, distance > 2 ** -24 ? 2 ** -149 : 0);
    values.push(sign * own, sign * (tie - step), sign * tie, sign * (tie + step));
    bits.push(...[k, k, k + (k % 2), k + 1].map((each) => each + (sign < 0 ? 0x8000 : 0)));
  }
  return { values, bits: Uint16Array.from(bits) };
}

const bitsOf = (a) => cl.gatherSync(a.view("uint16")).data;
const firstDifference = (got, want) => got.findIndex((value, k) => !Object.is(value, want[k]));

describe.each(HALVES)("%s", (dtype) => {
  const half = (values) => cl.array(values, { dtype });
  const round = (value) => nearestHalf(value, dtype);
  const [singles, doubles] = [2 ** -23, 2 ** -52].map((distance) => roundings(dtype, distance));
  const everyHalf = () => cl.array(Uint16Array.from({ length: 65536 }, (_, k) => k)).view(dtype);

  // Each driver's build takes seconds, so each dtype takes one of the two schedules there.
  const fused = fusedDevices.filter((_, k) => k !== 1 + HALVES.indexOf(dtype));

  onDevices([embedded, ...fused], () => {
    test("conversion rounds to the nearest with ties to even, and only once", () => {
      for (const [Source, { values, bits }] of [
        [Float32Array, singles],
        [Float64Array, doubles],
      ]) {
        const x = cl.array(Source.from(values));
        expect(firstDifference(bitsOf(stored(x.astype(dtype))), bits)).toBe(-1);
        const passing = cl.gatherSync(x.astype(dtype).astype("float32")).data;
        expect(firstDifference(passing, values.map(round))).toBe(-1);
      }
    });

    test("every bit pattern has its value, and survives being moved", () => {
      const x = stored(everyHalf());
      const want = Array.from({ length: 65536 }, (_, k) => {
        const size = k % 0x8000;
        const value =
          size < INFINITY[dtype] ? sizeOfBits(size, dtype) : size === INFINITY[dtype] ? Infinity : Number.NaN;
        return k < 0x8000 ? value : -value;
      });
      expect(firstDifference(cl.gatherSync(x).data, want)).toBe(-1);
      expect(firstDifference(cl.gatherSync(x.astype("float32")).data, want)).toBe(-1);
      const moved = stored(cl.concat([x.get("1:"), x.get(":1")]));
      expect(bitsOf(moved).every((bits, k) => bits === (k + 1) % 65536)).toBe(true);
    });

    test("each operation of a chain rounds", () => {
      const values = Array.from({ length: 1001 }, (_, k) => round((k - 500) * 0.731));
      const got = half(values).mul(half(values)).add(0.1).div(3).sqrt();
      const want = values.map((x) => round(Math.sqrt(round(round(round(x * x) + round(0.1)) / 3))));
      expect(got.toArray()).toEqual(want);
    });

    test("sums, scans and products accumulate in float32", () => {
      const ones = stored(cl.ones([64, 4096], { dtype }));
      const results = [ones.sum({ axis: 1 }), ones.cumsum({ axis: 1 }).get(":", -1), ones.matmul(ones.T).get(0)];
      for (const result of results) expect([result.dtype, result.toArray()]).toEqual([dtype, Array(64).fill(4096)]);
      expect(ones.mul(1024).mean().item()).toBe(1024);
      expect(
        half([1024, 1024, 2 ** -12])
          .prod()
          .item(),
      ).toBe(256);
    });

    test("a stencil and a traced loop keep halves between their steps", () => {
      const step = (u) =>
        u
          .roll(1, { axis: 0 })
          .add(u.roll(-1, { axis: 1 }))
          .mul(0.51);
      const blur = (u) => u.get("2:", "1:-1").add(u.get(":-2", "1:-1")).add(u.get("1:-1", "2:")).div(3).sqrt();
      const small = half(cl.arange(35).reshape([5, 7]));
      const { carry } = cl.scan((u) => [step(u)], small, null, { length: 3 });
      expect(bitsOf(carry)).toEqual(bitsOf(step(stored(step(stored(step(small)))))));
      const large = stored(
        half(
          cl
            .arange(300 * 400)
            .mod(97)
            .reshape([300, 400]),
        ),
      );
      expect(firstDifference(bitsOf(blur(blur(large))), bitsOf(blur(stored(blur(large)))))).toBe(-1);
    });

    test("a kernel sees float32 elements, and its stores round", async () => {
      const twice = cl.kernel((t, out, x) => {
        out[t.x] = x[t.x] / 3;
        out[t.x] = out[t.x] * 5;
      });
      const [values, out] = [[1, 7, -100, 0.015625, Infinity], cl.zeros([5], { dtype })];
      await twice.run(5, out, half(values));
      expect(out.toArray()).toEqual(values.map((x) => round(round(x / 3) * 5)));
      const table = half([0.5, 3]);
      const mapped = cl.map({ fn: (x) => (x * x * x * table[1]) / (x * x), uses: () => [table] }, half([1024]));
      expect([mapped.dtype, mapped.item()]).toEqual([dtype, 3072]);
    });
  });

  onDevices(fused, () => {
    test("a chain is one kernel that moves 2 bytes for each element, and so is a product with a vector", async () => {
      const [x, v] = [stored(cl.ones([256, 256], { dtype })), stored(cl.ones([256], { dtype }))];
      const chain = await launched(() => cl.submit(cl.nn.gelu(x.mul(2)).add(x)));
      expect([chain.names.length, chain.bytes]).toEqual([1, 2 * 2 * x.size]);
      expect((await launched(() => cl.submit(x.matmul(v)))).bytes).toBeLessThan(3 * x.size);
    });
  });

  onDevices(bothTiers, () => {
    test("host data rounds as the device does", () => {
      expect(firstDifference(bitsOf(half(Float32Array.from(singles.values))), singles.bits)).toBe(-1);
      expect(firstDifference(bitsOf(half(doubles.values)), doubles.bits)).toBe(-1);
      expect(cl.full([1], doubles.values[4003], { dtype }).item()).toBe(round(doubles.values[4003]));
    });

    test("a NaN stays one, whatever its bits, and an integer rounds once", () => {
      const nans = cl.array([0x7f800001, 0xffffffff, 0x7fc00000], { dtype: "uint32" }).view("float32");
      for (const a of [nans.astype(dtype), stored(nans.astype(dtype)), half(cl.gatherSync(nans).data)])
        expect(a.isNaN().all().item()).toBe(true);
      const wholes = [2 ** 30 + 2 ** 22 + 1, -(2 ** 30) - 2 ** 22 - 1, 2 ** 31 - 1, 2049, 0];
      for (const from of ["int32", "int64"])
        expect(cl.array(wholes, { dtype: from }).astype(dtype).toArray()).toEqual(wholes.map(round));
    });
  });

  onDevices([embedded], () => {
    test("promotion", () => {
      const others = ["bool", "int8", "uint8", "int16", "int32", "float32", "float64", "complex64", ...HALVES];
      const mixed = HALVES.map((other) => (other === dtype ? dtype : "float32"));
      const want = [dtype, dtype, dtype, "float32", "float64", "float32", "float64", "complex64", ...mixed];
      for (const name of ["add", "matmul"])
        expect(others.map((other) => half([1])[name](cl.ones([1], { dtype: other })).dtype)).toEqual(want);
      expect(cl.ones([1], { dtype: "uint8" }).sqrt().dtype).toBe("float32");
      expect(half([1]).scatterAdd([0], cl.ones([1], { dtype: "float32" })).dtype).toBe(dtype);
      expect(half([1]).matmul(half([1]), { dtype: "float32" }).dtype).toBe("float32");
    });

    test("a number takes the dtype, unless it is beyond its range", () => {
      expect(half([0.1]).eq(0.1).item()).toBe(true);
      expect(
        half([49152])
          .div(2 ** 17)
          .item(),
      ).toBe(0.375);
      expect(
        half([49152])
          .mul(2 ** -30)
          .item(),
      ).toBe(49152 * 2 ** -30);
    });

    test("finfo, and the functions that go by it", () => {
      const { bits, eps, max, smallestSubnormal } = cl.finfo(dtype);
      const want = dtype === "float16" ? [2 ** -10, 65504, 2 ** -24] : [2 ** -7, 3.3895313892515355e38, 2 ** -133];
      expect([bits, eps, max, smallestSubnormal]).toEqual([16, ...want]);
      expect(half([Infinity]).nanToNum().item()).toBe(max);
      const next = half([1, 0, Infinity, 2]).nextafter(half([2, -1, 0, 2]));
      expect(next.toArray()).toEqual([1 + eps, -smallestSubnormal, max, 2]);
    });

    test("printing shows the fewest digits that name the number", () => {
      expect(String(half([0.1, -2.5, Number.NaN]))).toBe("[ 0.1 -2.5  nan]");
      const large = { float16: "[9.9976e-02 1.0005e+03]", bfloat16: "[1.e-01 1.e+03]" };
      expect(String(half([0.1, 1000.5]))).toBe(large[dtype]);
      expect(String(cl.arange(2000, { dtype }).mod(8).get(":1003"))).toMatch(/^\[0\. 1\. 2\. \.\.\. /);
    });

    test("an element takes 2 bytes, gather fills a Float32Array, and a small set stays small", async () => {
      const data = new Float32Array(2 ** 20).fill(1.5);
      const a = half(data);
      expect(a.node.storage.bytes).toBe(2 * data.length);
      a.set([5], 2);
      expect((await launched(() => cl.submit(a))).bytes).toBeLessThan(1000);
      const into = cl.pinned(dtype, data.length);
      expect((await cl.gather(a, { into })).data.subarray(4, 7)).toEqual(Float32Array.of(1.5, 2, 1.5));
    });

    test("uniform draws stay below 1, and normal ones are float32's, rounded", () => {
      const u = cl.random.generator(1).uniform([100_000], { dtype });
      expect([u.dtype, u.min().item(), u.max().item()]).toEqual([dtype, 0, 1 - cl.finfo(dtype).eps / 2]);
      const normal = (type) => cl.random.generator(1).normal([9], { dtype: type });
      expect(bitsOf(normal(dtype))).toEqual(bitsOf(normal("float32").astype(dtype)));
    });

    test("gradients have their argument's dtype, and are near float32's", () => {
      const loss = (w) =>
        cl.nn
          .logSoftmax(w.take([2, 0, 2], { axis: 0 }).matmul(w.T).tanh())
          .mul(w.get(0, 0).lgamma())
          .sum();
      const w = half(cl.linspace(0.5, -1, 6).reshape([3, 2]));
      const [got, want] = [
        cl
          .vmap(cl.grad(loss))(cl.stack([w, w]))
          .get(1),
        cl.grad(loss)(w.astype("float32")),
      ];
      expect(got.dtype).toBe(dtype);
      cl.testing.assertClose(got, want, { atol: 8 * cl.finfo(dtype).eps });
    });

    test("an optimiser keeps float32 state, where a small gradient's square is not 0", () => {
      const [adam, params] = [cl.optim.adam({ learningRate: 0.25 }), { w: half([1, 2]) }];
      const next = adam.update(params, { w: half([1e-4, -1e-4]) }, adam.init(params));
      expect(next.state.moments.map(({ w }) => w.dtype)).toEqual(["float32", "float32"]);
      expect([next.params.w.dtype, next.params.w.toArray()]).toEqual([dtype, [0.75, 2.25]]);
    });

    test("the sequential device rounds a kernel's stores too", async () => {
      const fn = (t, out) => {
        out[t.x] /= 3;
        out[t.x] *= 5;
      };
      const out = half([1, 7]);
      await cl.kernel(fn, { device: "sequential" }).run(2, out);
      expect(out.toArray()).toEqual([1, 7].map((x) => round(round(x / 3) * 5)));
    });
  });
});

test("a program's first half may be asked for by an option", () => {
  const source = 'console.log(cl.signal.getWindow("hann", 4, { dtype: "float16", device: "embedded" }))';
  expect(runScript(source).stdout).toBe("array([0. , 0.5, 1. , 0.5], dtype=float16)\n");
});

onDevices(bothSchedules, () => {
  test("matmul adds int8 up in the dtype that it is given", () => {
    const a = stored(cl.full([70, 300], -128, { dtype: "int8" }));
    const products = [a.matmul(a.T, { dtype: "int32" }), a.matmul(a.get(0), { dtype: "int32" })];
    for (const each of products) expect([each.dtype, each.unique().toArray()]).toEqual(["int32", [300 * 128 * 128]]);
  });
});
