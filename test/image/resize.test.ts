// Resizing with windows that widen, alpha, and float64 positions.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted } from "../support/common.js";
import { allDevices, bothTiers, onDevices } from "../support/devices.js";
import { noise, picture, reader } from "../support/pictures.js";

const { resize, warpAffine } = cl.image;

const sinc = (x) => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));
const CURVES = {
  linear: (x) => Math.max(0, 1 - x),
  bicubic: (x) => (x < 1 ? 1.5 * x ** 3 - 2.5 * x ** 2 + 1 : x < 2 ? -0.5 * x ** 3 + 2.5 * x ** 2 - 4 * x + 2 : 0),
  lanczos: (x) => (x < 3 ? sinc(x) * sinc(x / 3) : 0),
};

/** For each new pixel, pairs of a source pixel and its weight. */
function windowsOf(from, to, { interpolation = "linear", border }) {
  const margin = border ? 4 * from : 0;
  return Array.from({ length: to }, (_, i) => {
    const weightOf = (j) =>
      interpolation === "area"
        ? Math.max(0, Math.min((j + 1) * to, (i + 1) * from) - Math.max(j * to, i * from))
        : CURVES[interpolation](Math.abs((j + 0.5) * to - (i + 0.5) * from) / Math.max(from, to));
    const pairs = Array.from({ length: from + 2 * margin }, (_, j) => [j - margin, weightOf(j - margin)]);
    const total = pairs.reduce((sum, [, weight]) => sum + weight, 0);
    return pairs.filter(([, weight]) => weight !== 0).map(([j, weight]) => [j, weight / total]);
  });
}

function expectResized(host, size, options = {}) {
  const [rows, columns] = size.map((to, axis) => windowsOf(host.shape[axis], to, options));
  const [at, last] = [reader(host, options), host.shape[2] - 1];
  const [least, greatest] = { uint8: [0, 255], uint16: [0, 65535], int16: [-32768, 32767] }[host.dtype] ?? [
    -Infinity,
    Infinity,
  ];
  const clip = (value, scale = 1) => Math.min(Math.max(value, least), greatest * scale);
  const clipsRows = host.dtype.startsWith("uint") && size[0] !== host.shape[0];
  const mix = (y, x, value, scale) =>
    rows[y].reduce((sum, [j, u]) => {
      const row = columns[x].reduce((more, [i, v]) => more + v * value(j, i), 0);
      return sum + u * (clipsRows ? clip(row, scale) : row);
    }, 0);
  const wanted = picture([...size, ...host.shape.slice(2)], "float64", (y, x, c) => {
    const isWeighted = options.alpha && c !== last;
    const opacity = (j, i) => (isWeighted ? at(j, i, last) : 1);
    const total = mix(y, x, opacity);
    return clip(total > 0 ? mix(y, x, (j, i) => at(j, i, c) * opacity(j, i), isWeighted ? greatest : 1) / total : 0);
  });
  const got = cl.gatherSync(resize(cl.array(host), size, options));
  expect([got.dtype, got.shape]).toEqual([host.dtype, wanted.shape]);
  const error = wanted.data.reduce((most, value, i) => Math.max(most, Math.abs(value - got.data[i])), 0);
  const tolerance = { uint8: 0.501, float32: 1e-4, float64: 1e-12 }[host.dtype] ?? 0.55;
  expect(error, `${host.shape} to ${size}`).toBeLessThan(tolerance);
}

onDevices(allDevices, () => {
  test("thumbnails and enlargements", () => {
    expectResized(noise([130, 171, 3]), [3, 20]);
    expectResized(noise([9, 11, 4]), [20, 300], { alpha: true });
    expectResized(noise([31, 18], "float32"), [7, 41], { interpolation: "lanczos" });
  });
});

onDevices(bothTiers, () => {
  const CASES = [
    [
      [1, 1],
      [3, 2],
    ],
    [
      [23, 45],
      [1, 1],
    ],
    [
      [7, 1, 2],
      [3, 5],
    ],
    [
      [17, 22, 3],
      [17, 9],
    ],
    [
      [17, 5, 5],
      [40, 5],
    ],
    [
      [6, 7, 19],
      [5, 21],
    ],
    [
      [2, 5000],
      [3, 700],
    ],
  ];

  test.each([...Object.keys(CURVES), "area"])("%s, in all shapes and types", (interpolation) => {
    for (const dtype of ["uint8", "int16", "float64"]) {
      for (const [shape, size] of CASES) expectResized(noise(shape, dtype), size, { interpolation });
    }
  });

  test("overshoot is clipped between the passes, as in Pillow", () => {
    const board = cl.indices([7, 8]).floorDiv(3).sum({ axis: 0 }).mod(2).mul(255).astype("uint8");
    const fromPillow = {
      bicubic: [0, 29, 255, 196, 0, 70, 87, 185, 156, 70, 255, 233, 0, 54, 255, 114, 118, 141, 134, 114],
      lanczos: [0, 18, 255, 197, 0, 66, 81, 189, 157, 66, 255, 251, 0, 49, 255, 110, 114, 145, 136, 110],
    };
    for (const [interpolation, wanted] of Object.entries(fromPillow))
      cl.testing.assertClose(resize(board, [4, 5], { interpolation }).flatten(), wanted, { atol: 1 });
    expectResized(noise([9, 11, 4]), [7, 20], { interpolation: "lanczos", alpha: true });
  });

  test.each(["replicate", "reflect", "constant"])("a %s border takes the place of the cut", (border) => {
    for (const size of [
      [4, 30],
      [11, 5],
    ])
      expectResized(noise([11, 14, 3]), size, { interpolation: "bicubic", border, value: 7 });
  });

  test.each(["linear", "bilinear", "nearest"])("%s keeps the proportions with fit", (interpolation) => {
    const img = cl.array(noise([20, 50, 3]));
    const to = (size, options = {}) => resize(img, size, { interpolation, ...options });
    const expectSame = (a, b) => expect(cl.gatherSync(a)).toEqual(cl.gatherSync(b));
    expectSame(to([9, 9], { fit: "contain" }), to([4, 9]));
    expectSame(to([8, 9], { fit: "cover" }), to([8, 20]).get(":", "5:14"));
    expectSame(to([7, 100], { fit: "cover" }), to([40, 100]).get("16:23"));
    expectSame(to([20, 20], { fit: "cover" }), img.get(":", "15:35"));
    const boxed = to([8, 10], { fit: "contain", background: [1, 2, 3] });
    expectSame(boxed.get("2:6"), to([4, 10]));
    expect(boxed.get([0, 1, 6, 7]).toArray().flat()).toEqual(Array(40).fill([1, 2, 3]));
  });

  test("covering a box compiles nothing for a crop of a few pixels", () => {
    const covered = (width) => {
      const square = resize(cl.array(noise([20, width])), [20, 20], { fit: "cover" });
      cl.gatherSync(cl.image.composite(square, square));
    };
    covered(50);
    expect(counted(() => [22, 23, 24].map(covered)).compiles).toBe(0);
  });

  test("a strip keeps a row, and covers a box without being scaled whole", () => {
    const strip = cl.ones([1, 100_000], { dtype: "uint8" });
    expect(resize(strip, [50, 50], { fit: "contain" }).shape).toEqual([1, 50]);
    expect(resize(strip, [300, 300], { fit: "cover" }).sum().item()).toBe(90_000);
    expect(() => resize(strip, [2, 2], { fit: "inside" })).toThrow(/fill, contain, cover/);
    expect(() => resize(strip, [2, 2], { background: 0 })).toThrow(/contain/);
  });

  test("halves go up, though thirds are inexact", () => {
    const img = cl.array(noise([60, 60]));
    const sums = img.reshape([20, 3, 30, 2]).sum({ axis: [1, 3] });
    expect(resize(img, [20, 30], { interpolation: "area" }).toArray()).toEqual(
      sums.add(3).floorDiv(6).astype("uint8").toArray(),
    );
  });

  test("a very long window keeps its digits", () => {
    expect(resize(cl.full([1, 300_000], 65533, { dtype: "uint16" }), [1, 1]).item()).toBe(65533);
  });

  test("what is transparent has no colour", () => {
    const img = cl.array(
      [
        [
          [255, 255, 255, 255],
          [0, 0, 0, 0],
        ],
      ],
      { dtype: "uint8" },
    );
    const mixes = (source, options) =>
      [
        resize(source, [1, 1], options),
        resize(source, [1, 1], { ...options, interpolation: "bilinear" }),
        warpAffine(source, [1, 0, 0, 1, 0.5, 0], options),
      ].map((result) => result.get(0, 0).toArray());
    expect(mixes(img)).toEqual(Array(3).fill([255, 255, 255, 128]));
    expect(mixes(img, { alpha: false })).toEqual(Array(3).fill([128, 128, 128, 128]));
    expect(mixes(img.astype("float32"))).toEqual(Array(3).fill([127.5, 127.5, 127.5, 127.5]));
    expect(mixes(img.astype("float32"), { alpha: true })).toEqual(Array(3).fill([255, 255, 255, 127.5]));
    for (const channels of [2, 4]) expectResized(noise([30, 21, channels], "uint16"), [7, 9], { alpha: true });
  });

  test("float64 is sampled at float64 positions", () => {
    const ramp = cl.array([[0, 1]]);
    expect(resize(ramp, [1, 7], { interpolation: "bilinear" }).get(0, 2).item()).toBeCloseTo(3 / 14, 15);
    expect(warpAffine(ramp, [1, 0, 0, 1, 0.1, 0]).get(0, 0).item()).toBe(0.1);
    expect(resize(ramp, [1, 49], { interpolation: "nearest" }).get(0, 24).item()).toBe(1);
  });

  test.each([...Object.keys(CURVES), "area"])("new sizes compile nothing with %s", (interpolation) => {
    const img = cl.array(noise([90, 120, 3]));
    const to = (width) => cl.submit(resize(img, [width >> 1, width], { interpolation })).waitSync();
    [100, 333].forEach(to);
    expect(counted(() => [2, 16, 31, 64, 200, 640].forEach(to)).compiles).toBe(0);
  });
});
