import { describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, runScript } from "../support/common.js";
import { allDevices, bothTiers, embedded, onDevices } from "../support/devices.js";
import { binomials, expectPicture, noise, outer, picture, reader, reference, weighted } from "../support/pictures.js";

const { image } = cl;
const BORDERS = [{}, { border: "reflect" }, { border: "constant", value: 7 }];
const DOWN = { rounding: "down" };
const NEAREST = { interpolation: "nearest" };

const expectFilter = (name, host, ...args) =>
  expectPicture(image[name](cl.array(host), ...args), reference[name](host, ...args));

onDevices(allDevices, () => {
  test.each([[[120, 400]], [[203, 331, 3]]])(
    "the pipeline on %j is exact, in one launch, with no image between",
    (shape) => {
      const host = noise(shape);
      const half = [shape[0] >> 1, shape[1] >> 1];
      const source = cl.array(host);
      const result = image.gaussian(image.median(image.resize(image.toGray(source), half, NEAREST), 3), 5);
      expect(counted(() => cl.submit(result).waitSync()).launches).toBe(1);
      const gray = shape.length === 3 ? reference.toGray(host) : host;
      expectPicture(result, reference.gaussian(reference.median(reference.nearest(gray, half), 3), 5));
    },
  );

  test("each stage of a fused chain has the border of its own input", () => {
    const host = noise([131, 150, 3]);
    const chain = (f, img) => f.sobel(f.erode(f.gaussian(img, 5, BORDERS[1]), 3, BORDERS[2]));
    const [got, wanted] = [chain(image, cl.array(host)), chain(reference, host)];
    expect(counted(() => cl.submit(got.dx, got.dy)).launches).toBe(1);
    expectPicture(got.dx, wanted.dx);
    expectPicture(got.dy, wanted.dy);
  });

  test("windows too large to unroll", () => {
    expectFilter("box", noise([40, 50], "uint16"), 41);
    expectFilter("median", noise([70, 19, 2]), 9);
  });
});

onDevices(bothTiers, () => {
  const SHAPES = [
    [1, 1],
    [1, 9],
    [7, 1, 2],
    [2, 3, 4],
    [23, 45],
    [17, 22, 3],
  ];

  describe.each(["median", "gaussian", "box", "erode", "dilate"])("%s", (name) => {
    test.each(["uint8", "uint16", "int16", "float32"])("of %s, in all shapes, sizes and borders", (dtype) => {
      const sizes = name === "gaussian" ? [1, 3, 5, 7] : [1, 3, 5, 7, 11];
      for (const [i, shape] of SHAPES.entries()) {
        for (const [j, size] of sizes.entries()) expectFilter(name, noise(shape, dtype, j), size, BORDERS[(i + j) % 3]);
      }
    });
  });

  test.each(["uint8", "int16"])("means of %s round down when asked", (dtype) => {
    for (const name of ["box", "gaussian"])
      for (const size of [3, 5, 9]) expectFilter(name, noise([9, 30], dtype), size, DOWN);
  });

  test("the greatest floats don't overflow on the way", () => {
    const huge = cl.full([4, 5], -3e38, { dtype: "float32" });
    const results = [
      image.box(huge, 11),
      image.gaussian(huge, 5),
      image.convolve(huge, [[1, 2, 1]]),
      image.resize(huge, [3, 9]),
    ];
    for (const result of results) expect(result.div(-3e38).sub(1).abs().max().item()).toBeLessThan(1e-6);
    expect(image.resize(cl.array([[-1e308, 1e308]]), [1, 1], { interpolation: "bilinear" }).item()).toBe(0);
    expect(
      image
        .colormap(cl.array([[-1e308, 0, 1e308]]), { name: "gray" })
        .get(0, ":", 0)
        .toArray(),
    ).toEqual([0, 128, 255]);
  });

  test("a NaN pixel stays NaN in every filter", () => {
    const img = cl.array([[1, Number.NaN, 3, 2, Infinity]], { dtype: "float32" });
    expect(image.threshold(img, 2).toArray()).toEqual([[0, Number.NaN, 1, 0, 1]]);
    expect(image.equalize(img.get(":", ":4")).toArray()).toEqual([[0, Number.NaN, 1, 0.5]]);
    const results = [
      image.box(img, 3),
      image.gaussian(img, 3),
      image.convolve(img, [[1, 0, 1]]),
      image.toGray(cl.stack([img, img, img], { axis: 2 })),
      image.resize(img, [2, 5]),
      image.warpAffine(img, [1, 0, 0, 1, 0.5, 0]),
      ...Object.values(image.sobel(img)),
    ];
    expect(results.map((result) => result.get(0, 1).item())).toEqual(results.map(() => Number.NaN));
  });

  test("window filters weight colours by alpha when asked", () => {
    const img = cl.array(
      [
        [
          [200, 100, 50, 255],
          [0, 255, 0, 0],
        ],
      ],
      { dtype: "uint8" },
    );
    const first = (result) => result.get(0, 0).toArray();
    expect(first(image.box(img, 3))).toEqual([133, 152, 33, 170]);
    expect(first(image.box(img, 3, { alpha: true }))).toEqual([200, 100, 50, 170]);
    expect(first(image.gaussian(img, 3, { alpha: true }))).toEqual([200, 100, 50, 191]);
    expect(first(image.convolve(img, [[0, 1, 1]], { alpha: true }))).toEqual([200, 100, 50, 128]);
    expect(first(image.dilate(img, 3, { alpha: true }))).toEqual([200, 100, 50, 255]);
    expect(() => image.box(img.get("...", ":3"), 3, { alpha: true })).toThrow(/2 or 4 channels/);
  });

  test("a long window takes few steps", () => {
    const host = noise([9, 30]);
    for (const name of ["box", "erode"]) expectFilter(name, host, 151, BORDERS[1]);
    expect(counted(() => cl.submit(image.box(cl.array(host), 1001))).launches).toBeLessThanOrEqual(10);
  });

  test("NaN spreads over its windows, and infinities sort", () => {
    const host = noise([15, 20], "float32");
    Object.assign(host.data, { 44: Number.NaN, 250: Infinity, 251: -Infinity });
    for (const name of ["median", "erode", "dilate"]) for (const size of [3, 9, 11]) expectFilter(name, host, size);
  });

  test.each([
    [9, 1.5],
    [15, undefined],
    [171, 20],
  ])("gaussian of size %i and sigma %s", (size, sigma) => {
    const host = noise([21, 34]);
    const bell = binomials(size).map((weight, k) =>
      sigma ? Math.exp(-(((k - (size >> 1)) / sigma) ** 2) / 2) : weight,
    );
    const area = bell.reduce((sum, weight) => sum + weight) ** 2;
    const wanted = weighted(host, outer(bell, bell), {}, (sum) => sum / area, "float64");
    expectPicture(image.gaussian(cl.array(host), size, { sigma }), wanted, 0.501);
  });

  test.each([3, 5, 7])("sobel of size %i", (size) => {
    const edge = picture([12, 20], "uint8", (_, x) => (x > 9 ? 255 : 0));
    for (const host of [edge, noise([12, 21, 3], "uint16"), noise([3, 2], "float32")]) {
      const [got, wanted] = [image.sobel(cl.array(host), { size }), reference.sobel(host, { size })];
      expectPicture(got.dx, wanted.dx);
      expectPicture(got.dy, wanted.dy);
    }
  });

  test("convolve rounds, saturates and does not flip", () => {
    const host = noise([19, 33, 3]);
    const saturated = (value) => Math.min(Math.max(value, 0), 255);
    const large = outer([1, -2, 3, 4, 5, 6, 7, 8, 9, 1, 1, 0, 0, 0, 0, 1, -1, 0, 0], [3, 1, 4, 1, -5, 9, 2, 6, 5]);
    for (const [weights, scale] of [
      [[[1, 2, -7]], 4],
      [
        [
          [0, -1, 0],
          [-1, 5, -1],
          [0, -1, 0],
        ],
        1,
      ],
      [large, 43 * 26],
    ]) {
      const wanted = weighted(host, weights, {}, (sum) => saturated(Math.trunc(sum / scale)));
      expectPicture(image.convolve(cl.array(host), weights, DOWN), wanted);
      const nearest = (sum) => Math.floor(sum / -scale + 0.5);
      expectPicture(
        image.convolve(cl.array(host), weights, { scale: -scale, dtype: "int16" }),
        weighted(host, weights, {}, nearest, "int16"),
      );
      expectPicture(
        image.convolve(cl.array(host), weights),
        weighted(host, weights, {}, (sum) => saturated(Math.round(sum / scale))),
      );
    }
    const halves = [[0.5], [0.25], [-1]];
    const wanted = weighted(host, halves, BORDERS[2], (sum) => saturated(sum / -0.5), "float64");
    expectPicture(image.convolve(cl.array(host), cl.array(halves), { ...BORDERS[2], scale: -0.5 }), wanted, 0.5);
  });

  test("nearest works out its places in float32", () => {
    const row = cl.arange(0, 3281, 1, { dtype: "uint16" }).reshape([1, -1]);
    expect(image.resize(row, [1, 1640], NEAREST).get(0, 1639).item()).toBe(3280);
    const host = noise([12, 18, 3]);
    for (const size of [
      [4, 6],
      [12, 9],
      [5, 40],
      [1, 1],
    ])
      expectPicture(image.resize(cl.array(host), size, NEAREST), reference.nearest(host, size));
  });

  test.each(BORDERS)("bilinear resize and warp with %j", (options) => {
    const host = noise([11, 14, 3]);
    const middles = (y, x) => [((y + 0.5) * 11) / 25 - 0.5, ((x + 0.5) * 14) / 9 - 0.5];
    expectPicture(
      image.resize(cl.array(host), [25, 9], { ...options, interpolation: "bilinear" }),
      reference.bilinear(host, [25, 9], middles, options),
      0.501,
    );
    const moved = (y, x) => [-0.25 * x + 1.5 * y - 4, 0.75 * x + 0.5 * y - 3.25];
    const warped = image.warpAffine(
      cl.array(host),
      [
        [0.75, 0.5, -3.25],
        [-0.25, 1.5, -4],
      ],
      { ...options, size: [30, 40] },
    );
    expectPicture(warped, reference.bilinear(host, [30, 40], moved, options), 0.501);
    const at = reader(host, options);
    expectPicture(
      image.warpAffine(cl.array(host), [0.75, -0.25, 0.5, 1.5, -3.25, -4], { ...options, ...NEAREST }),
      picture(host.shape, "uint8", (y, x, c) => at(...moved(y, x).map(Math.floor), c)),
    );
  });

  test("a flat picture stays flat", () => {
    const white = cl.full([13, 17], 255, { dtype: "uint8" });
    const results = [
      image.resize(white, [31, 7]),
      image.resize(white, [5, 7], { interpolation: "area" }),
      image.gaussian(white, 21),
      image.gaussian(white, 21, DOWN),
      image.resize(white, [5, 7], { interpolation: "lanczos", ...DOWN }),
    ];
    for (const result of results) expect(result.min().item()).toBe(255);
  });

  test("area is the mean of what a pixel covers", () => {
    const host = noise([6, 10, 2], "float32");
    for (const [height, width] of [
      [3, 5],
      [4, 3],
      [9, 7],
    ]) {
      const fine = cl.array(host).repeat(height, { axis: 0 }).repeat(width, { axis: 1 });
      const wanted = cl.gatherSync(fine.reshape([height, 6, width, 10, 2]).mean({ axis: [1, 3] }));
      expectPicture(image.resize(cl.array(host), [height, width], { interpolation: "area" }), wanted, 1e-4);
    }
  });

  test("toGray", () => {
    expectPicture(image.toGray(cl.array(noise([5, 40, 4]))), reference.toGray(noise([5, 40, 4])));
    const grays = picture([1, 3, 3], "uint8", (_, x) => [13, 14, 255][x]);
    expect(image.toGray(cl.array(grays)).toArray()).toEqual([[13, 14, 255]]);
    expect(image.toGray(cl.array(grays), DOWN).toArray()).toEqual([[12, 14, 255]]);
    expect(
      image
        .toGray(
          cl.array([
            [
              [1, 9],
              [2, 9],
            ],
          ]),
        )
        .toArray(),
    ).toEqual([[1, 2]]);
    expectPicture(image.toGray(cl.array(noise([4, 5]))), noise([4, 5]));
  });

  test("threshold", () => {
    const img = cl.array([[9, 10, 11, 12]], { dtype: "uint8" });
    expectPicture(
      image.threshold(img, 10),
      picture([1, 4], "uint8", (_, x) => (x > 1 ? 255 : 0)),
    );
    expect(image.threshold(img, 10, { upper: 11, pass: 1, fail: 2 }).toArray()).toEqual([[2, 1, 1, 2]]);
    expect(image.threshold(img.astype("float32"), 10.5).toArray()).toEqual([[0, 0, 1, 1]]);
  });

  test.each(["uint8", "uint16", "float32"])("equalize of %s", (dtype) => {
    const source = reader(noise([13, 21, 2], dtype));
    const host = picture([13, 21, 2], dtype, (y, x, c) => (c === 0 ? Math.floor(source(y, x, c) / 9) + 20 : 77));
    const at = reader(host);
    const values = host.data.filter((_, i) => i % 2 === 0);
    const rank = (level) => values.filter((value) => value <= level).length;
    const darkest = rank(Math.min(...values));
    const white = { uint8: 255, uint16: 65535, float32: 1 }[dtype];
    const wanted = picture(host.shape, dtype, (y, x, c) => {
      const level = Math.fround(Math.fround((rank(at(y, x, c)) - darkest) / (values.length - darkest)) * white);
      return c === 1 ? 77 : white > 1 ? Math.round(level) : level;
    });
    expectPicture(image.equalize(cl.array(host)), wanted);
  });

  test("integral includes the pixel, and wraps only when asked to", () => {
    const sums = image.integral(
      cl.array(
        [
          [1, 2, 3],
          [4, 5, 255],
        ],
        { dtype: "uint8" },
      ),
    );
    expect([sums.dtype, sums.toArray()]).toEqual([
      "uint32",
      [
        [1, 3, 6],
        [5, 12, 270],
      ],
    ]);
    const white = cl.full([300, 300, 2], 65535, { dtype: "uint16" });
    expect(image.integral(white).get(-1, -1, 1).item()).toBe(300 * 300 * 65535);
    expect(image.integral(white, { dtype: "uint32" }).get(-1, -1, 1).item()).toBe((300 * 300 * 65535) % 2 ** 32);
    const typeFor = (dtype, side) => image.integral(cl.zeros([side, side], { dtype })).dtype;
    expect([typeFor("uint8", 4100), typeFor("uint8", 4200), typeFor("int8", 4000), typeFor("int32", 2000)]).toEqual([
      "uint32",
      "float64",
      "int32",
      "int64",
    ]);
  });

  test("integral gives whole sums in a wider dtype", () => {
    const last = (value, from, dtype) =>
      image
        .integral(cl.full([300, 300], value, { dtype: from }), { dtype })
        .get(-1, -1)
        .item();
    expect(last(65535, "uint16", "int64")).toBe(300 * 300 * 65535);
    expect(last(-(2 ** 31), "int32", "float64")).toBe(300 * 300 * -(2 ** 31));
    expect(last(2 ** 24 - 1, "float32", "float64")).toBe(300 * 300 * (2 ** 24 - 1));
  });

  test("a dtype that can't be filtered is refused, with the way out", () => {
    const [img, complex] = [cl.ones([3, 3]), cl.ones([3, 3], { dtype: "complex64" })];
    expect(() => image.integral(complex)).toThrow(/^integral: .*not complex64. Pass abs/);
    expect(() => image.box(img.astype("int64"), 3)).toThrow(/^box: .*not int64.*float64/);
    expect(() => image.convolve(img, complex)).toThrow(/^convolve: the weights must be real/);
    expect(() => image.convolve(img, [[1]], { dtype: "complex64" })).toThrow(/^convolve: dtype must be/);
    expect(() => image.integral(img, { dtype: "int32" })).toThrow(/^integral: .*need a float dtype/);
  });

  test("a filter that changes nothing still gives an array of its own", () => {
    const img = cl.ones([3, 3]);
    for (const result of [image.toGray(img), image.resize(img, [3, 3]), image.box(img, 1)]) result.set([0, 0], 5);
    expect(img.sum().item()).toBe(9);
  });

  test("colormap spans the finite values, or a given range", () => {
    const field = cl.array([[2, 4, 3, Number.NaN, Infinity, -Infinity]]);
    const grays = (options) =>
      image
        .colormap(field, { name: "gray", ...options })
        .get(0, ":", 0)
        .toArray();
    expect(grays()).toEqual([0, 255, 128, 0, 255, 0]);
    expect(grays({ range: [3, 8] })).toEqual([0, 51, 0, 0, 255, 0]);
    expect(image.colormap(cl.array([[-128, 127]], { dtype: "int8" })).toArray()).toEqual([
      [
        [68, 1, 84],
        [253, 231, 37],
      ],
    ]);
    expect(image.colormap(cl.ones([1, 1])).toArray()).toEqual([[[68, 1, 84]]]);
    expect(() => image.colormap(field, { name: "jet" })).toThrow(/viridis, inferno/);
  });

  test("a filter's steps don't keep a disposed source alive", () => {
    const { bytesInUse } = counted(() => {
      const source = cl.array(noise([300, 300]));
      const result = image.gaussian(source, 5);
      source.dispose();
      cl.submit(result).waitSync();
      result.dispose();
    });
    expect(bytesInUse).toBeLessThanOrEqual(0);
  });

  test("bad arguments are named", () => {
    const img = cl.array(noise([4, 4]));
    expect(() => image.median(img, 4)).toThrow(/median: .*odd.*got 4/);
    expect(() => image.median(img, 257)).toThrow(/from 1 to 255/);
    expect(() => image.box(img, -1)).toThrow(RangeError);
    expect(() => image.gaussian(img, 3, { sigma: 0 })).toThrow(/sigma/);
    expect(() => image.erode(img, 3, { border: "wrap" })).toThrow(/replicate, constant, reflect/);
    expect(() => image.resize(img, [2, 2], { interpolation: "nearest", border: "wrap" })).toThrow(/replicate/);
    expect(() => image.erode(img, 3, { border: "constant", value: 300 })).toThrow(cl.DTypeError);
    expect(() => image.dilate(img.flatten(), 3)).toThrow(/\[height, width\].*\[16\]/);
    expect(() => image.sobel(img.gt(1))).toThrow(/bool.*astype/);
    expect(() => image.resize(img, [2])).toThrow(cl.ShapeError);
    expect(() => image.resize(cl.zeros([0, 4]), [2, 2])).toThrow(/empty/);
    expect(() => image.convolve(img, [1, 2, 1])).toThrow(/rows of numbers/);
    expect(() => image.warpAffine(img, [1, 0, 0])).toThrow(/2 rows of 3/);
  });
});

test("convolve warns once that it clips the negative half of a gradient, unless it is given a dtype", () => {
  const { stdout } = runScript(
    `process.on("warning", ({ code }) => console.log(code));
     const img = cl.ones([4, 4], { dtype: "uint8" });
     cl.image.convolve(img, [[-1, 3, -1]]);
     cl.image.convolve(img, [[-1, 0, 1]], { dtype: "uint8" });
     await new Promise(setImmediate);
     console.log("quiet");
     for (let k = 0; k < 2; k++) cl.image.convolve(img, [[-1, 0, 1]]);`,
    { CLARRAY_DEVICE: "embedded" },
  );
  expect(stdout).toBe("quiet\nCLARRAY_CLIPPED\n");
});

// Windows that are no squares, borders of a colour, and masks.
const COLOURED = { border: "constant", value: [255, 0, 77] };

onDevices(allDevices.slice(1), () => {
  test("rectangles with a border of a colour", () => {
    expectFilter("box", noise([9, 40, 3]), [3, 11], COLOURED);
    expectFilter("median", noise([9, 40, 3]), [3, 19], COLOURED);
  });
});

onDevices([embedded], () => {
  test.each([
    ["median", "uint8", [1, 5]],
    ["median", "float32", [7, 3]],
    ["median", "int8", [29, 3]],
    ["gaussian", "uint8", [5, 1]],
    ["erode", "uint8", [13, 3]],
    ["box", "float64", [1, 3]],
  ])("%s of %s over %j", (name, dtype, size) => expectFilter(name, noise([11, 19], dtype), size));

  test("even weights have the later of their middles on the pixel", () => {
    const [host, weights] = [noise([5, 6], "float64"), outer([1, 2], [1, 3, 5, 7])];
    expectPicture(
      image.convolve(cl.array(host), weights, { scale: 1 }),
      weighted(host, weights, {}, (sum) => sum),
    );
  });

  test("sigma alone sets the size", () => {
    const host = noise([12, 14], "float64");
    const bell = (sigma, reach) =>
      Array.from({ length: 2 * reach + 1 }, (_, k) => Math.exp(-(((k - reach) / sigma) ** 2) / 2));
    const weights = outer(bell(0.6, 2), bell(1.4, 6));
    const area = weights.flat().reduce((sum, weight) => sum + weight);
    const wanted = weighted(host, weights, { border: "reflect" }, (sum) => sum / area);
    expectPicture(image.gaussian(cl.array(host), { sigma: [0.6, 1.4], border: "reflect" }), wanted, 1e-12);
  });

  test("masks stay masks", () => {
    const mask = cl.array([[false, true, true, true, false, true]]);
    expect(image.erode(mask, 3).toArray()).toEqual([[false, false, true, false, false, false]]);
    expect(image.dilate(mask.not(), [3, 1], { border: "constant", value: true }).all().item()).toBe(true);
  });

  test("bad sizes are named", () => {
    const img = cl.array(noise([4, 4, 3]));
    expect(() => image.box(img, [3, 4])).toThrow(/^box: .*odd.*got 3,4/);
    expect(() => image.erode(img, [3, 3, 3])).toThrow(/\[height, width\]/);
    expect(() => image.gaussian(img, {})).toThrow(/size, or \{ sigma \}/);
    expect(() => image.gaussian(img, { sigma: 1, sigm: 2 })).toThrow(/no option "sigm"/);
    expect(() => image.gaussian(img, { sigma: 600 })).toThrow(/more than 4095/);
    expect(() => image.convolve(img, [[]])).toThrow(/1 to 4095 rows and columns/);
    expect(() => image.box(img, 3, { border: "constant", value: [1, 2] })).toThrow(/each of 3 channels/);
  });
});
