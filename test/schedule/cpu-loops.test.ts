// The ends of the CPU schedule's loops: the tails of rows, and the blocks in which an extreme is looked for.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, fusedEmbedded, onDevices } from "../support/devices.js";

const read = (a) => Array.from(cl.gatherSync(a).data, Number);
const upTo = (length) => Array.from({ length }, (_, i) => i);

/** Row k has `peak` at `places[k]`, and again at its end if `twice`. All else is between 1 and 7. */
function planted(dtype, width, places, peak, twice) {
  const data = Float64Array.from({ length: places.length * width }, (_, i) => 1 + (i % 7));
  for (const [row, place] of places.entries()) {
    data[row * width + place] = peak;
    if (twice) data[(row + 1) * width - 1] = peak;
  }
  return cl.array(data, { shape: [places.length, width], dtype });
}

onDevices([fusedEmbedded], () => {
  test.each([
    ["uint8", 200, 205],
    ["int32", 9, 1039],
    ["float32", 9, 2051],
    ["float32", NaN, 1029],
    ["float64", NaN, 1031],
    ["complex64", 9, 1027],
  ])("in %s, a peak of %d is found at every place of a row of %i", (dtype, peak, width) => {
    const places = upTo(width);
    for (const twice of [false, true]) {
      const a = planted(dtype, width, places, peak, twice);
      expect(read(a.argmax({ axis: 1 }))).toEqual(places);
      expect(read(a.max({ axis: 1 }).real())).toEqual(places.map(() => peak));
    }
  });

  test("a row's last vector may lie across a border", () => {
    const places = upTo(203);
    const rolled = planted("float32", 203, places, 9, false).roll(-3, { axis: 1 });
    const moved = places.map((place) => (place + 200) % 203);
    expect(read(rolled.argmax({ axis: 1 }))).toEqual(moved);
    expect(read(rolled.gt(8).findLast({ axis: 1 }))).toEqual(moved);
  });

  test("the first of equal extremes wins across the parts of a long reduction", () => {
    for (const place of [0, 1023, 1024, 8191, 8192, 299_990, 300_002]) {
      const a = planted("float32", 300_003, [place], 9, true);
      expect([read(a.argmax()), read(a.neg().argmin())]).toEqual([[place], [place]]);
    }
    expect(read(cl.array(new Float32Array(300_003).fill(-Infinity)).argmax())).toEqual([0]);
  });

  test.each([20, 28, 31])("rows of %i are updated once in every place", (width) => {
    const a = planted("float32", width, Array(2000).fill(0), 9, false);
    const expected = read(a).map((x, i) => x + (i % width));
    expect(read(a.add(cl.array(Float32Array.from(upTo(width)))))).toEqual(expected);
  });
});

test("a split argmax folds its values once, although its state has two parts", () => {
  const a = cl.array(new Int32Array(2 ** 20), { device: embedded });
  const compares = (result) =>
    cl
      .explain(result)
      .split("Launch 2")[0]
      .match(/i32x4\.max_s/g).length;
  expect(compares(a.argmax())).toBe(compares(a.max()));
});
