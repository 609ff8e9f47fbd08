// Regions, distances and edges.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, stored } from "../support/common.js";
import { allDevices, embedded, fusedDevices, onDevices } from "../support/devices.js";
import { distancesOf, edgesOf, labelsOf, masksOf, speckles, spiral } from "../support/masks.js";
import { expectPicture, noise, picture, reference } from "../support/pictures.js";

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
