import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, stored } from "../support/common.js";
import { bothSchedules, bothTiers, onDevices } from "../support/devices.js";
import { checkTransform, wholeNumbers } from "../support/routines.js";

const { fft, ifft, rfft, irfft, fft2, ifft2, fftn, ifftn, rfftn, irfftn, fftshift, ifftshift } = cl.fft;

function expectNear(got, wanted) {
  expect([got.shape, got.dtype]).toEqual([wanted.shape, wanted.dtype]);
  expect(got.sub(wanted).abs().max().item()).toBeLessThan(1e-10);
}

const signal = (...shape) => cl.array(wholeNumbers(shape, "float64"));

onDevices(bothSchedules, () => {
  it("transforms short lines", () => {
    for (const length of [8, 7, 64]) checkTransform([3, length], 1, "complex64");
  });

  it("transforms small planes, whose lines fill no whole vectors, in one pass for each axis", () => {
    for (const shape of [
      [64, 33],
      [30, 35],
      [3, 2, 175],
      [175, 3],
      [13, 7, 6],
    ])
      for (const dtype of ["complex64", "complex128"])
        for (const axis of shape.keys()) if (shape[axis] !== 33) checkTransform(shape, axis, dtype);
    const plane = cl.array(wholeNumbers([64, 64], "complex128"));
    // All four passes share one table of roots, which the device then keeps.
    const launches = () => counted(() => ifft2(fft2(plane)).toArray()).launches;
    expect(launches()).toBeLessThanOrEqual(5);
    expect(launches()).toBe(4);
  });

  it("takes one launch for real lines and for lines of prime length, with the work before and after them", () => {
    const launchesOf = (fn) => [0, 1].map(() => counted(() => fn().toArray()).launches)[1];
    for (const n of [256, 45, 97]) {
      const x = signal(13, n);
      const half = stored(rfft(x));
      expect([() => rfft(x.mul(3)).abs(), () => irfft(half.mul(3), { n }).add(1)].map(launchesOf)).toEqual([1, 1]);
      expectNear(half, fft(x).get(":", `:${Math.floor(n / 2) + 1}`));
      expectNear(irfft(half, { n }), x);
    }
  });

  it("transforms many lines, one long line, and columns", () => {
    checkTransform([9, 4096], 1, "complex64");
    checkTransform([101, 360], 1, "complex64");
    checkTransform([2 ** 17], 0, "complex64");
    checkTransform([1024, 33], 0, "complex128");
  });
});

onDevices(bothTiers, () => {
  it("transforms every length up to 70, and longer ones with few more kernels", () => {
    for (let length = 1; length <= 70; length++) checkTransform([2, length], 1, "complex128");
    const lengths = Array.from({ length: 100 }, (_, k) => 71 + k);
    const { compiles } = counted(() => lengths.map((n) => fft(cl.array(wholeNumbers([2, n], "complex128"))).toArray()));
    expect(compiles).toBeLessThan(30);
  });

  it("transforms long lines of any factors", () => {
    for (const length of [3 ** 10, 11 * 13 * 7 * 5 * 9, 65_537, 2 ** 20]) checkTransform([length], 0, "complex64");
    for (const shape of [
      [5, 8192, 1],
      [2, 1000, 20],
      [3, 4097, 3],
      [4000, 5, 2],
    ])
      checkTransform(shape, 1, "complex128");
  });

  it("gives the closed form for a ramp of prime length", () => {
    const [total, first] = fft(cl.arange(17)).toArray();
    expect(total.re).toBeCloseTo(136, 11);
    expect(first.re).toBeCloseTo(-8.5, 11);
    expect(first.im).toBeCloseTo(8.5 / Math.tan(Math.PI / 17), 11);
  });

  it("transforms real signals of even and odd length, and back", () => {
    for (const n of [1, 2, 3, 4, 9, 34, 97, 1000]) {
      const x = signal(3, n, 2);
      const half = rfft(x, { axis: 1 });
      expectNear(half, fft(x, { axis: 1 }).get(":", `:${Math.floor(n / 2) + 1}`));
      expectNear(irfft(half, { axis: 1, n }), x);
    }
    expectNear(irfft(cl.complex(cl.array([4, 0, 0]), cl.array([7, 0, 7]))), cl.ones([4]));
  });

  it("transforms real signals whose lines are long, have large factors or lie across the array", () => {
    for (const shape of [
      [1, 20_000, 1],
      [5, 2 * 1009, 1],
      [2, 5003, 2],
      [3, 202, 13],
      [1, 300, 40],
      [700, 6, 1],
    ]) {
      const [x, n] = [signal(...shape).div(100), shape[1]];
      const half = rfft(x, { axis: 1 });
      expectNear(half, fft(x, { axis: 1 }).get(":", `:${Math.floor(n / 2) + 1}`));
      expectNear(irfft(half, { axis: 1, n }), x);
    }
    expect([rfft(cl.zeros([0, 34])).toArray(), irfft(cl.zeros([0, 18])).toArray()]).toEqual([[], []]);
  });

  it("makes its tables again once they have been put out", EXHAUSTIVE, () => {
    const x = signal(6, 101);
    const run = () => cl.gatherSync(fft(x)).data;
    const first = run();
    for (let n = 1; n <= 140; n++) fft(signal(2, 17 * n)).toArray();
    expect(counted(() => expect(run()).toEqual(first)).launches).toBeGreaterThan(counted(run).launches);
  });

  it("cuts, pads and scales", () => {
    const x = signal(2, 10);
    expectNear(fft(x, { n: 6 }), fft(x.get(":", ":6")));
    expectNear(
      rfft(x, { n: 14 }),
      rfft(
        x.pad([
          [0, 0],
          [0, 4],
        ]),
      ),
    );
    expectNear(fft(x, { norm: "ortho" }), fft(x).div(Math.sqrt(10)));
    expectNear(fft(x, { norm: "forward" }), fft(x).div(10));
    for (const norm of ["ortho", "forward"]) expectNear(irfft(rfft(x, { norm }), { norm }), x);
    expectNear(fft(cl.zeros([2, 0]), { n: 3 }), cl.zeros([2, 3], { dtype: "complex128" }));
  });

  it("transforms several axes", () => {
    const x = signal(4, 6, 5);
    expectNear(fft2(x), fft(fft(x), { axis: 1 }));
    expectNear(fftn(x, { axes: [2, 0], s: [8, 3] }), fft(fft(x, { n: 8 }), { axis: 0, n: 3 }));
    expectNear(ifft2(fft2(x)).real(), x);
    expectNear(ifftn(fftn(x)).real(), x);
    expectNear(rfftn(x), fftn(x).get("...", ":3"));
    expectNear(irfftn(rfftn(x), { s: x.shape }), x);
  });

  it("keeps single precision, and takes all else to double", () => {
    const dtypes = ["float32", "complex64", "int16", "bool"].map((dtype) => ifft(cl.ones([2], { dtype })).dtype);
    expect(dtypes).toEqual(["complex64", "complex64", "complex128", "complex128"]);
  });

  it("shifts and names frequencies", () => {
    expect(cl.fft.fftfreq(5, { d: 0.1 }).toArray()).toEqual([0, 2, 4, -4, -2]);
    expect(cl.fft.rfftfreq(4).toArray()).toEqual([0, 0.25, 0.5]);
    expect(fftshift(cl.fft.fftfreq(4)).toArray()).toEqual([-0.5, -0.25, 0, 0.25]);
    expectNear(ifftshift(fftshift(signal(3, 5), { axes: 1 }), { axis: -1 }), signal(3, 5));
  });

  it("refuses bad arguments", () => {
    expect(() => fft(cl.zeros([0]))).toThrow(/no elements/);
    expect(() => fft(signal(4), { n: -2 })).toThrow(RangeError);
    expect(() => fft(signal(4), { norm: "unit" })).toThrow(/backward, ortho, forward/);
    expect(() => fft2(signal(4))).toThrow(cl.ShapeError);
    expect(() => rfft(fft(signal(4)))).toThrow(/must be real.*Use fft/);
  });
});
