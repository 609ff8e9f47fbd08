import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { EXHAUSTIVE, launched } from "../support/common.js";
import { allDevices, embedded, onDevices } from "../support/devices.js";
import { expectPicture, noise, picture, reader } from "../support/pictures.js";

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
