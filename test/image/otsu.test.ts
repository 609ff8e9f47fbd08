import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { bothSchedules, embedded, onDevices } from "../support/devices.js";
import { noise } from "../support/pictures.js";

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
