// Regions, distances, edges, thresholds and templates.

import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, launched, stored } from "../support/common.js";
import { allDevices, bothSchedules, embedded, fusedDevices, onDevices } from "../support/devices.js";
import { distancesOf, edgesOf, labelsOf, masksOf, speckles, spiral } from "../support/masks.js";
import { expectPicture, noise, picture, reader, reference } from "../support/pictures.js";

const { canny, distanceTransform, label } = cl.image;

function expectLabels(mask, connectivity) {
  const [got, wanted] = [label(cl.array(mask), { connectivity }), labelsOf(mask, connectivity)];
  expectPicture(got.labels, wanted.labels);
  expect(got.count.item()).toBe(wanted.count);
}

const expectEdges = (host, ...args) => expectPicture(canny(cl.array(host), ...args), edgesOf(host, ...args));
const smooth = (shape, dtype) => reference.box(noise(shape, dtype), 3);

onDevices(fusedDevices, () => {
  const MASKS = [
    [23, 70],
    [9, 64],
    [1, 31],
    [33, 1],
    [131, 18],
  ].flatMap((shape) => Object.values(masksOf(shape)));

  test.each([4, 8])("regions of hard masks, with connectivity %i", (connectivity) => {
    for (const mask of MASKS) expectLabels(mask, connectivity);
  });

  test("distances in hard masks", () => {
    for (const mask of MASKS) expectPicture(distanceTransform(cl.array(mask)), distancesOf(mask), 1e-5);
  });

  test("edges", () => expectEdges(smooth([40, 75]), 90, 260.5));

  test("the launches don't depend on the picture", () => {
    const masks = Object.values(masksOf([23, 70])).map((mask) => stored(cl.array(mask)));
    for (const run of [label, distanceTransform, (mask) => canny(mask.astype("uint8"), 1, 4)])
      expect(new Set(masks.map((mask) => counted(() => cl.submit(run(mask))).launches)).size).toBe(1);
  });
});

onDevices(allDevices.slice(1), () => {
  test("many threads find the same regions in every run", EXHAUSTIVE, () => {
    for (const mask of [spiral([700, 4301]), speckles([700, 4301], 42)]) {
      const [source, wanted] = [cl.array(mask), cl.array(labelsOf(mask).labels)];
      for (let run = 0; run < 5; run++) expect(label(source).labels.eq(wanted).all().item()).toBe(true);
    }
  });
});

onDevices([embedded], () => {
  test("a spiral is one region, and any nonzero number is true", () => {
    expect(label(cl.array(spiral([21, 40])).mul(0.5), { connectivity: 4 }).count.item()).toBe(1);
  });

  test("distances whose squares pass 32 bits", () => {
    const mask = picture([2, 50_000], "bool", (y, x) => y > 0 || x !== 3);
    expectPicture(distanceTransform(cl.array(mask), { dtype: "float64" }), distancesOf(mask, "float64"));
  });

  test("new sizes compile nothing", () => {
    const run = (shape) => {
      const mask = cl.array(speckles(shape, 50));
      cl.submit(label(mask), distanceTransform(mask));
    };
    run([70, 90]);
    expect(
      counted(() =>
        [
          [31, 31],
          [64, 128],
          [203, 177],
        ].forEach(run),
      ).compiles,
    ).toBe(0);
  });

  test("integer distances round and saturate", () => {
    const mask = cl.array(picture([3, 300], "bool", (y, x) => y + x > 0));
    expect(distanceTransform(mask, { dtype: "uint8" }).get(2, [0, 2, 299]).toArray()).toEqual([2, 3, 255]);
  });

  test("edges of colours, of floats and by length", EXHAUSTIVE, () => {
    expectEdges(smooth([20, 33, 3]), 120, 300);
    expectEdges(smooth([20, 33], "uint16"), 2e4, 6e4);
    expectEdges(noise([20, 33], "float32"), 50, 200);
    expectEdges(smooth([20, 33]), 70, 200, { norm: "l2" });
  });

  test("one strong pixel keeps all of a weak edge", () => {
    const step = (peak) => cl.array(picture([40, 75], "uint8", (y, x) => (y < 20 ? 0 : x > 72 ? peak : 10)));
    const lengthOf = (peak) => canny(step(peak), 20, 60).gt(0).any({ axis: 0 }).sum().item();
    expect(lengthOf(10)).toBe(0);
    expect(lengthOf(18)).toBeGreaterThan(70);
  });

  test("empty masks, and bad arguments", () => {
    const empty = cl.zeros([0, 4]);
    expect([label(empty).labels.shape, label(empty).count.item()]).toEqual([[0, 4], 0]);
    expect(distanceTransform(empty).shape).toEqual([0, 4]);
    expect(() => label(cl.ones([2, 2, 3]))).toThrow(/^label: a mask is \[height, width\]/);
    expect(() => label(empty, { connectivity: 6 })).toThrow(/4 or 8/);
    expect(() => label(cl.ones([2 ** 17, 2 ** 16], { dtype: "bool" }))).toThrow(/int32/);
    expect(() => distanceTransform(empty, { dtype: "bool" })).toThrow(cl.DTypeError);
    expect(() => canny(cl.ones([2, 2]), 5)).toThrow(/low and high/);
  });
});

const { otsu, threshold } = cl.image;

/** The value that leaves the least variance within the two classes. */
function bestLevel(values) {
  const scatter = (some) => {
    const mean = some.reduce((sum, value) => sum + value, 0) / some.length;
    return some.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  };
  const within = (level) => scatter(values.filter((v) => v <= level)) + scatter(values.filter((v) => v > level));
  return values.reduce((best, level) => (within(level) < within(best) ? level : best));
}

onDevices(bothSchedules.slice(1), () => {
  test.each(["uint8", "int16", "float32"])("the best level of %s", (dtype) => {
    const host = noise([9, 23], dtype);
    const level = otsu(cl.array(host));
    expect([level.dtype, level.shape, level.item()]).toEqual([dtype, [], bestLevel([...host.data])]);
  });
});

onDevices([embedded], () => {
  test("each channel has its level, which threshold takes", () => {
    const img = cl.array(
      [
        [
          [1, 200],
          [3, 90],
          [50, 210],
        ],
      ],
      { dtype: "uint8" },
    );
    expect(otsu(img).toArray()).toEqual([3, 90]);
    expect(threshold(img, otsu(img)).toArray().flat(2)).toEqual([0, 255, 0, 0, 255, 255]);
  });

  test("what is not finite is left out, and a flat image has a level", () => {
    expect(otsu(cl.array([[Number.NaN, -1e308, Infinity, -9e307, 1e308]])).item()).toBe(-9e307);
    expect(otsu(cl.full([1, 5], 0.3)).item()).toBe(0.3);
    expect(() => otsu(cl.zeros([0, 2]))).toThrow(/^otsu: .*empty/);
  });
});

const { matchTemplate } = cl.image;

function scoresOf(img, template) {
  const [height, width, channels = 1] = template.shape;
  const centred = (at) =>
    Array.from({ length: channels }, (_, c) => {
      const values = [...picture([height, width], "float64", (y, x) => at(y, x, c) - at(0, 0, c)).data];
      const mean = values.reduce((sum, value) => sum + value) / values.length;
      return values.map((value) => value - mean);
    }).flat();
  const dot = (a, b) => a.reduce((sum, value, k) => sum + value * b[k], 0);
  const [pattern, at] = [centred(reader(template)), reader(img)];
  return picture([img.shape[0] - height + 1, img.shape[1] - width + 1], "float64", (top, left) => {
    const window = centred((y, x, c) => at(top + y, left + x, c));
    const norms = Math.sqrt(dot(window, window) * dot(pattern, pattern));
    return norms === 0 ? 0 : dot(window, pattern) / norms;
  });
}

const expectScores = (img, template, tolerance) =>
  expectPicture(matchTemplate(cl.array(img), cl.array(template)), scoresOf(img, template), tolerance);

/** Noise with a flat patch, in which one pixel is a step brighter. */
function patched(shape, dtype, level) {
  const at = reader(noise(shape, dtype));
  return picture(shape, dtype, (y, x, c) => (y < 15 && x < 20 ? level + Number(y === 9 && x === 12) : at(y, x, c)));
}

onDevices(allDevices.slice(1), () => {
  test("bytes over several tiles, with a flat patch", () =>
    expectScores(patched([40, 70], "uint8", 250), noise([4, 7]), 1e-3));
});

onDevices([embedded], () => {
  test("floats in colour, with a flat patch, and a NaN that stays in its windows", EXHAUSTIVE, () => {
    const img = patched([25, 40, 3], "float32", 1000.1);
    img.data[2500] = Number.NaN;
    expectScores(img, noise([3, 5, 3]), 1e-6);
  });

  test("scale doesn't matter, and a flat template scores 0", EXHAUSTIVE, () => {
    const [img, template] = [noise([6, 9], "float64"), noise([6, 1], "float64", 2)];
    const scores = matchTemplate(cl.array(img).mul(1e300), cl.array(template).mul(1e-300));
    expectPicture(scores, scoresOf(img, template), 1e-12);
    expect(
      matchTemplate(cl.array(img), cl.full([6, 1], 0.1))
        .any()
        .item(),
    ).toBe(false);
  });

  test("a template of 100 times the area moves little more memory", EXHAUSTIVE, async () => {
    const img = cl.array(noise([500, 500]));
    const bytesFor = async (side) =>
      (await launched(() => cl.submit(matchTemplate(img, img.get(`:${side}`, `:${side}`))))).bytes;
    expect(await bytesFor(120)).toBeLessThan(3 * (await bytesFor(12)));
  });

  test("a template that doesn't fit is refused", () => {
    expect(() => matchTemplate(cl.ones([4, 4]), cl.ones([5, 2]))).toThrow(/^matchTemplate: the template must fit/);
    expect(() => matchTemplate(cl.ones([4, 4, 3]), cl.ones([2, 2]))).toThrow(/its channels/);
  });
});
