// Masks that are hard to label, and the regions, distances and edges of a picture in plain JavaScript.
import { seeded } from "./common.js";
import { picture, reader, reference } from "./pictures.js";

export function speckles(shape, percent, seed = 1) {
  const next = seeded(seed);
  return picture(shape, "bool", () => next(100) < percent);
}

/** One line that winds from the top left corner to the middle. */
export const spiral = ([height, width]) =>
  picture([height, width], "bool", (y, x) => {
    const ring = Math.min(y, x, height - 1 - y, width - 1 - x);
    return (ring % 2 === 0) !== (x === ring && y === ring + 1);
  });

export const masksOf = (shape) => ({
  "all true": picture(shape, "bool", () => true),
  "all false": picture(shape, "bool", () => false),
  checkerboard: picture(shape, "bool", (y, x) => (y + x + 1) % 2),
  comb: picture(shape, "bool", (y, x) => x % 2 === 0 || y === shape[0] - 1),
  "one hole": picture(shape, "bool", (y, x) => y > 0 || x < shape[1] - 1),
  spiral: spiral(shape),
  sparse: speckles(shape, 40),
  dense: speckles(shape, 62),
  "few holes": speckles(shape, 99),
});

const SIDES = [
  [0, 1],
  [1, 0],
  [0, -1],
  [-1, 0],
];
const CORNERS = [
  [1, 1],
  [1, -1],
  [-1, 1],
  [-1, -1],
];

/** By flooding. */
export function labelsOf({ data: mask, shape: [height, width] }, connectivity = 8) {
  const data = new Int32Array(mask.length);
  const steps = connectivity === 8 ? [...SIDES, ...CORNERS] : SIDES;
  let count = 0;
  for (let first = 0; first < mask.length; first++) {
    if (!mask[first] || data[first]) continue;
    data[first] = ++count;
    const reached = [first];
    for (const at of reached) {
      for (const [down, right] of steps) {
        const [y, x] = [Math.floor(at / width) + down, (at % width) + right];
        if (x < 0 || x >= width || !mask[y * width + x] || data[y * width + x]) continue;
        data[y * width + x] = count;
        reached.push(y * width + x);
      }
    }
  }
  return { labels: { data, shape: [height, width], dtype: "int32" }, count };
}

/** By trying every false pixel. */
export function distancesOf({ data, shape }, dtype = "float32") {
  const holes = [...data.keys()].filter((at) => !data[at]).map((at) => [Math.floor(at / shape[1]), at % shape[1]]);
  const nearest = (y, x) => holes.reduce((least, [j, i]) => Math.min(least, (y - j) ** 2 + (x - i) ** 2), Infinity);
  return picture(shape, dtype, (y, x) => (data[y * shape[1] + x] ? Math.sqrt(nearest(y, x)) : 0));
}

/** By the gradient's angle. */
export function edgesOf(img, low, high, { norm = "l1" } = {}) {
  const shape = img.shape.slice(0, 2);
  const [dx, dy] = Object.values(reference.sobel(img)).map((part) => reader(part, { border: "constant" }));
  const lengthOf = ([x, y]) => (norm === "l1" ? Math.abs(x) + Math.abs(y) : Math.sqrt(x * x + y * y));
  const gradient = (y, x) =>
    Array.from({ length: img.shape[2] ?? 1 }, (_, c) => [dx(y, x, c), dy(y, x, c)]).reduce((best, next) =>
      lengthOf(next) > lengthOf(best) ? next : best,
    );
  const crests = picture(shape, "float64", (y, x) => {
    const [across, along] = gradient(y, x);
    const sector = (Math.round((4 * Math.atan2(along, across)) / Math.PI) + 4) % 4;
    const [down, right] = [
      [0, 1],
      [1, 1],
      [1, 0],
      [1, -1],
    ][sector];
    const [before, own, after] = [-1, 0, 1].map((step) => lengthOf(gradient(y + step * down, x + step * right)));
    return own > before && (own > after || (own === after && sector % 2 === 0)) ? own : 0;
  }).data;
  const { data } = labelsOf({ data: crests.map((crest) => crest > low), shape }).labels;
  const kept = new Set(data.filter((_, at) => crests[at] > high));
  return picture(shape, "uint8", (y, x) => (kept.has(data[y * shape[1] + x]) ? 255 : 0));
}
