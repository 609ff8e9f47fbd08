// Windows that are no squares, borders of a colour, and masks.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { allDevices, embedded, onDevices } from "../support/devices.js";
import { expectPicture, noise, outer, reference, weighted } from "../support/pictures.js";

const { image } = cl;
const COLOURED = { border: "constant", value: [255, 0, 77] };

const expectFilter = (name, host, ...args) =>
  expectPicture(image[name](cl.array(host), ...args), reference[name](host, ...args));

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
