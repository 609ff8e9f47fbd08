// A result that fits its dtype comes out, even where a naive step would overflow or underflow.
import { describe, expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, seeded } from "../support/common.js";
import { bothSchedules, onDevices } from "../support/devices.js";

const RANGES = {
  float32: { huge: 2 ** 127, tiny: 2 ** -120, least: 2 ** -149, tolerance: 2e-5, complex: "complex64" },
  float64: { huge: 2 ** 1023, tiny: 2 ** -1016, least: 2 ** -1074, tolerance: 1e-13, complex: "complex128" },
};

const numbersOf = (a) => [a.toArray()].flat(9).flatMap((x) => (typeof x === "object" ? [x.re, x.im] : x));

/** Each element is near its own wanted value, or with `normwise`, near enough beside the largest. */
function expectNear(a, wanted, tolerance, normwise = false) {
  const [got, want] = [numbersOf(a), [wanted].flat(9)];
  const largest = want.reduce((most, x) => Math.max(most, Math.abs(x)), 0);
  const isNear = (x, k) =>
    Object.is(x + 0, want[k] + 0) ||
    (Number.isFinite(want[k]) && Math.abs(x - want[k]) <= tolerance * (normwise ? largest : Math.abs(want[k])));
  const wrong = got.findIndex((x, k) => !isNear(x, k));
  expect(got.length).toBe(want.length);
  expect(wrong, `${got[wrong]} for ${want[wrong]}`).toBe(-1);
}

/** Stored numbers between -1 and 1. */
const noise = (shape, dtype) =>
  cl.array(cl.random.generator(3).uniform(shape, { dtype }).mul(2).sub(1).toArray(), { dtype });

onDevices(bothSchedules, (device) => {
  // Each OpenCL kernel takes a while to build, so what no schedule changes is tried on the embedded device alone.
  const isQuick = device.kind === "embedded";
  describe.each(isQuick ? Object.keys(RANGES) : ["float32"])("in %s", (dtype) => {
    const { huge, tiny, least, tolerance, complex } = RANGES[dtype];
    const of = (values) => cl.array(values, { dtype });
    /** `fn` of a scaled array is its usual result, scaled by that to the `degree`. */
    function expectHomogeneous(fn, a, factors, degree = 1, slack = 1) {
      const usual = numbersOf(fn(a.mul(1)));
      for (const factor of factors) {
        const wanted = usual.map((x) => (degree === 2 ? x * factor * factor : x * factor ** degree));
        expectNear(fn(a.mul(factor)), wanted, slack * tolerance, true);
      }
    }

    it.each(
      [
        [[5], undefined],
        [[300_001], undefined],
        [[3000, 48], 0],
        [[48, 3000], 1],
        [[20_000, 3], 1],
      ].slice(isQuick ? 0 : 1, isQuick ? 5 : 3),
    )("has means, spreads and norms of %j along %s", (shape, axis) => {
      const a = noise(shape, dtype);
      expectHomogeneous((x) => x.abs().mean({ axis }), a, [huge, tiny]);
      expectHomogeneous((x) => x.std({ axis }), a, [huge, tiny]);
      expectHomogeneous((x) => x.var({ axis }), a, [Math.sqrt(huge / 2)], 2);
      expectHomogeneous((x) => cl.linalg.norm(x, { axis }), a, [huge / 1024, tiny]);
    });

    it.runIf(isQuick)("has spreads and norms at the very ends", () => {
      expectNear(of([1.5, -1.5, -1.5]).mul(huge).std(), Math.SQRT2 * huge, tolerance);
      expectNear(cl.linalg.norm(of([3 * least, 4 * least])), 5 * least, 0);
      expectNear(of([least, least]).mean(), least, 0);
      const spiked = noise([100_000], dtype);
      spiked.set([77_777], 8 * Math.sqrt(huge));
      expectNear(spiked.meansq(), 64 * (huge / 100_000), tolerance);
      expectNear(cl.linalg.norm(spiked), 8 * Math.sqrt(huge), tolerance);
      const special = of([
        [1, Infinity],
        [NaN, Infinity],
        [0, 0],
      ]);
      for (const ord of [2, 3]) expectNear(cl.linalg.norm(special, { ord, axis: 1 }), [Infinity, NaN, 0], 0);
      for (const ord of [7.5, -1, -4])
        expectHomogeneous((x) => cl.linalg.norm(x, { ord }), of([0.5, -0.25, 1]), [huge, tiny]);
      expectHomogeneous(cl.linalg.norm, cl.complex(of([0.5, 1]), 0.25), [huge, tiny]);
    });

    it.each(
      [
        [[1000], undefined],
        [[3_000_001], undefined],
        [[7], undefined],
        [[30_000, 24], 0],
        [[24, 30_000], 1],
        [[200_000, 3], 1],
      ].slice(0, isQuick ? 6 : 2),
    )("has no spread in equal elements of %j along %s", (shape, axis) => {
      for (const value of [1e30, 0.1, -7.7e10, 1.9 * huge, Math.sqrt(huge) * 3e7, 1.3 * tiny, 3 * least]) {
        const a = cl.full(shape, value, { dtype });
        cl.submit(a);
        const spreads = [a.var({ axis }), a.std({ axis, ddof: 1 })];
        if (isQuick) spreads.push(cl.complex(a, a.div(3)).var({ axis }));
        for (const spread of spreads) expect(spread.abs().max().item(), `for ${value}`).toBe(0);
      }
    });

    it.runIf(isQuick)("has the spread of elements that differ only in their last bit", () => {
      const epsilon = dtype === "float32" ? 2 ** -23 : 2 ** -52;
      for (const size of [1, (8 * Math.sqrt(huge / 2)) / epsilon]) {
        const a = cl.full(1000, 1.7 * size, { dtype });
        const step = epsilon * size;
        a.set([3], a.get(3).add(step));
        expectNear(a.var(), step * (step * 0.001 * 0.999), 1e-3);
        expectNear(a.std({ ddof: 1 }), step * Math.sqrt(0.001), 1e-3);
      }
      expectNear(of([1.5, -1.5, -1.5]).mul(huge).var(), Infinity, 0);
      expectNear(of([1, Infinity]).var(), NaN, 0);
    });

    it.each([0, 1].slice(isQuick ? 0 : 1))(
      "has long products along axis %i that leave the range and come back",
      (axis) => {
        // Runs of these powers of two overflow or underflow within a block, whichever lanes it takes.
        const [length, lines, step] = [40_960, 16, Math.log2(huge) > 127 ? 300 : 40];
        const below = seeded(11);
        const powers = Array.from({ length }, () => below(3) - 1);
        for (let start = 1000, sign = 1; start < length - 2000; start += 3001, sign = -sign)
          for (let k = 0; k < 200; k++) [powers[start + k], powers[start + 200 + k]] = [sign * step, -sign * step];
        let total = 0;
        const totals = powers.map((_, k) => {
          if (k % 500 === 499 && Math.abs(total) < 100) powers[k] = -total;
          total += powers[k];
          return total;
        });
        const line = of(powers.map((power) => -(2 ** power)));
        const a = axis === 1 ? line.broadcastTo([lines, length]) : line.broadcastTo([lines, length]).transpose();
        cl.submit(a);
        const round = dtype === "float32" ? Math.fround : Number;
        const wanted = totals.map((power, k) => round((-1) ** (k + 1) * 2 ** power));
        expect(Math.abs(total)).toBeLessThan(100);
        expectNear(a.prod({ axis }), Array(lines).fill(wanted.at(-1)), 0);
        expectNear(a.cumprod({ axis }).get(...(axis === 1 ? [5] : [":", 5])), wanted, 0);
      },
    );

    it("has products", () => {
      expect(cl.arange(1000, { dtype }).prod().item()).toBe(0);
      expect(of([2, 0.5]).tile([100_000]).prod().item()).toBe(1);
      expectNear(
        of([huge, huge, 1 / huge, 1 / huge, least, -3]).cumprod(),
        [huge, Infinity, huge, 1, least, -3 * least],
        0,
      );
      expectNear(of([least, least, huge, huge]).prod(), (least * huge) ** 2, 0);
      expectNear(of([0, 1, Infinity]).cumprod(), [0, 0, NaN], 0);
      expectNear(cl.complex(0, of([huge, huge, 1 / huge, 2 / huge])).prod(), [2, 0], 0);
      expect(of([2, 0.5]).repeat(50_000).cumprod().get(-2).item()).toBe(2);
    });

    it.runIf(isQuick)("has order statistics, ramps and histograms", () => {
      expectNear(of([huge, 1.5 * huge]).median(), 1.25 * huge, 0);
      expectNear(of([-huge, huge]).quantile([0.25, 0.5, 0.75]), [-huge / 2, 0, huge / 2], 0);
      expectNear(
        of([-Infinity, -Infinity, 1, Infinity]).quantile([0.1, 0.4, 0.6, 0.7, 0.9]),
        [-Infinity, -Infinity, -Infinity, Infinity, Infinity],
        0,
      );
      const ramp = [-1.5, -0.75, 0, 0.75, 1.5].map((x) => x * huge);
      expectNear(cl.linspace(ramp[0], ramp[4], 5, { dtype }), ramp, 0);
      expectNear(cl.arange(ramp[0], 1.75 * huge, ramp[3], { dtype }), ramp, 0);
      expect(
        cl
          .linspace(0, 10 * least, 101, { dtype })
          .get(50)
          .item(),
      ).toBe(5 * least);
      expect(of([-least, huge]).histogram({ bins: 2 }).counts.toArray()).toEqual([1, 1]);
      expectNear(cl.fft.rfftfreq(4, { d: huge / 2, dtype }), [0, 0.5 / huge, 1 / huge], 0);
      for (const edges of [ramp, [0, 4, 8, 12, 16].map((x) => x * least)]) {
        const histogram = of(edges).histogram({ bins: 4 });
        expectNear(histogram.edges, edges, 0);
        expect(histogram.counts.toArray()).toEqual([1, 1, 1, 2]);
      }
    });

    it("has complex quotients", () => {
      const quotient = (a, b, c, d) => cl.complex(of([a]), of([b])).div(cl.complex(of([c]), of([d])));
      expectNear(quotient(huge, huge, huge, huge), [1, 0], 0);
      expectNear(quotient(huge, huge, 1, 1), [huge, 0], 0);
      expectNear(quotient(1, 1, huge, huge), [1 / huge, 0], 0);
      expectNear(quotient(least, 3 * least, 2 * least, least), [1, 1], tolerance);
      expectNear(quotient(huge, 0, 2 ** 40, 16 * least), [huge / 2 ** 40, (-huge / 2 ** 80) * 16 * least], tolerance);
      expectNear(quotient(1, -1, 0, 0), [Infinity, -Infinity], 0);
      expectNear(quotient(1, 2, Infinity, 0), [0, 0], 0);
    });

    it.each(isQuick ? [2, 15, 34, 1009, 32_768] : [2])("has transforms of length %i", (n) => {
      const flat = cl.ones(n, { dtype }).add(noise([n], dtype).mul(0.25));
      const small = tiny * 2 ** 16;
      expectHomogeneous(cl.fft.fft, flat, [huge / n, small]);
      expectHomogeneous(cl.fft.rfft, flat, [huge / n, small]);
      expectHomogeneous(cl.fft.ifft, flat, [huge, small]);
      expectHomogeneous(cl.fft.irfft, flat, [huge, small]);
      expectHomogeneous((x) => cl.fft.rfft(x, { norm: "forward" }), flat, [huge]);
      // A chirp has a flat spectrum, but Bluestein's method turns it into a spike.
      const j = cl.arange(n);
      const chirp = cl
        .complex(0, j.mul(j).mul(Math.PI / n))
        .exp()
        .astype(complex);
      expectHomogeneous(cl.fft.fft, chirp, [huge / Math.sqrt(n) / 2]);
      expectHomogeneous((x) => cl.fft.fft(x, { norm: "ortho" }), chirp, [huge / 2]);
    });

    it.runIf(isQuick)("factors and solves", () => {
      const { solve, inv, det, qr, svd, eigh, cholesky, lstsq } = cl.linalg;
      const a = of([
        [1, 1],
        [1, -1],
      ]);
      for (const factor of [huge, least]) {
        expectNear(solve(a.mul(factor), of([factor, -factor])), [0, 1], tolerance);
        expectNear(lstsq(a.tile([50, 1]).mul(factor), of([factor, -factor]).tile([50])), [0, 1], tolerance, true);
      }
      expectNear(solve(a.mul(2), of([1.5 * huge, -1.5 * huge])), [0, 0.75 * huge], tolerance);
      expectHomogeneous(inv, a, [huge / 2, tiny], -1);
      for (const fn of [(x) => qr(x).r, (x) => svd(x).s, (x) => eigh(x).values]) expectHomogeneous(fn, a, [huge, tiny]);
      expectHomogeneous(cholesky, a.abs().add(cl.eye(2, { dtype })), [huge / 2, tiny], 0.5);
      const graded = a.mul(of([[huge], [tiny]]));
      expectNear(det(graded), -2 * (huge * tiny), tolerance);
      expectNear(solve(graded, of([huge, -tiny])), [0, 1], tolerance);
    });

    it.runIf(isQuick)("fits what is more than rounding, and shares among collinear columns", () => {
      const fitted = (columns, y) => cl.linalg.lstsq(cl.stack(columns, { axis: 1 }), y);
      const x = cl.linspace(0, 200, 100_000, { dtype });
      const one = cl.ones(x.shape, { dtype });
      expectNear(fitted([one, x], x.mul(2).add(50)), [50, 2], 1e-5);
      expectNear(fitted([one, x.mul(1e9)], x.mul(2).add(50)), [50, 2e-9], 1e-5);
      expectNear(fitted([one, x, x.mul(3)], x.mul(10).add(50)), [50, 1, 3], 1e-5);
      expectNear(fitted([x, x.mul(1000), one.mul(0)], x.mul(1_000_001)), [1, 1000, 0], 1e-6, true);
      const groups = cl.arange(4000).mod(40).reshape([-1, 1]).eq(cl.arange(40)).astype(dtype);
      const design = cl.concat([groups, one.get(":4000").reshape([-1, 1])], { axis: 1 });
      expectNear(cl.linalg.lstsq(design, one.get(":4000").mul(41)), [...Array(40).fill(1), 40], 1e-5);
    });
  });

  it("reads a long array once for a norm, a mean or a product", () => {
    const a = cl.array(new Float64Array(2 ** 20));
    const z = cl.complex(a, a);
    for (const result of [cl.linalg.norm(a), z.mean(), z.prod()]) expect(counted(() => result.item()).launches).toBe(2);
  });

  it("refuses a factorisation that is too large before it plans its steps", () => {
    const a = cl.ones([1e7, 1e7]);
    expect(() => cl.linalg.solve(a, cl.ones(1e7)).toArray()).toThrow(cl.OutOfMemoryError);
  });

  describe("comparisons across types", () => {
    const below = seeded(5);
    const near = [2n ** 53n, 2n ** 62n, 2n ** 63n, 2n ** 64n, -(2n ** 63n), 0n].flatMap((centre) =>
      [-1n, 0n, 1n, BigInt(below(4000) - 2000)].map((offset) => centre + offset),
    );
    const rising = (x, y) => (x < y ? -1 : Number(x > y));
    const values = {
      int64: near.filter((x) => x === BigInt.asIntN(64, x)).sort(rising),
      uint64: near.filter((x) => x === BigInt.asUintN(64, x)).sort(rising),
      float64: [...near.map(Number), 0.5, Infinity].sort(rising),
      float32: [...near.map(Number).map(Math.fround), -Infinity].sort(rising),
    };
    const TESTS = { lt: (x, y) => x < y, ge: (x, y) => x >= y, eq: (x, y) => x <= y && x >= y };

    it.each([
      ["int64", "float64"],
      ["float32", "uint64"],
      ["uint64", "int64"],
    ])("are exact for %s and %s", (first, second) => {
      const [a, b] = [first, second].map((dtype) => cl.array(values[dtype], { dtype }));
      const table = (test) => values[first].map((x) => values[second].map((y) => test(x, y)));
      for (const [name, test] of Object.entries(TESTS))
        expect(a.reshape([-1, 1])[name](b).toArray()).toEqual(table(test));
      const ahead = values[second].map((y) => values[first].filter((x) => x < y).length);
      expect(a.searchsorted(b).toArray()).toEqual(ahead);
      if (second === "float64")
        expect(a.reshape([-1, 1]).eq(b.astype("complex128")).toArray()).toEqual(table(TESTS.eq));
    });

    it("are exact against listed edges", () => {
      const counts = (a, bins) => a.histogram({ bins }).counts.toArray();
      const singles = cl.array([-0.1, 0, 0.1, 0.2, 0.3, 0.7, NaN], { dtype: "float32" });
      expect(counts(singles, [-0.1, 1e-60, 0.1, 0.2, 0.3, 0.7, 1e300])).toEqual([1, 0, 1, 1, 2, 0]);
      expect(counts(singles, [0, 0.1])).toEqual([1]);
      const large = cl.array([2n ** 60n - 1n, 2n ** 60n, 2n ** 61n, 2n ** 61n + 1n]);
      expect(counts(large, [0, 2 ** 60, 2 ** 61])).toEqual([1, 2]);
    });
  });
});
