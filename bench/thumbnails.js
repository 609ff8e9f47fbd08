// JPEG bytes to a thumbnail's JPEG bytes, beside sharp. Usage: node bench/thumbnails.js. CLARRAY_DEVICE picks the device.
import { deepStrictEqual } from "node:assert";
import * as cl from "clarray";
import sharp from "sharp";
import { photo } from "./photos.js";
import { round } from "./timing.js";

const [SIDE, QUALITY, WARM_UP, RUNS] = [256, 80, 20, 41];
const box = [SIDE, SIDE];

const ours = (bytes, fit) =>
  cl.scope(async () => {
    const picture = await cl.image.read(bytes, { size: box, fit });
    const small = cl.image.resize(picture, box, { fit, interpolation: "lanczos" });
    return cl.image.encode(small, "jpeg", { quality: QUALITY });
  });

const theirs = (bytes, fit) =>
  sharp(bytes, { autoOrient: true })
    .resize(SIDE, SIDE, { fit: fit === "contain" ? "inside" : fit })
    .jpeg({ quality: QUALITY })
    .toBuffer();

/** The median milliseconds of each. They take turns, so that a busy machine slows both alike. */
async function race(calls) {
  const times = calls.map(() => []);
  for (let run = -WARM_UP; run < RUNS; run++) {
    for (const [k, call] of calls.entries()) {
      const start = performance.now();
      await call();
      if (run >= 0) times[k].push(performance.now() - start);
    }
  }
  return times.map((each) => each.sort((a, b) => a - b)[RUNS >> 1]);
}

const table = {};
for (const [width, height] of [
  [4000, 3000],
  [1920, 1080],
  [800, 600],
]) {
  const bytes = await photo(width, height);
  for (const fit of ["contain", "cover"]) {
    const [a, b] = await Promise.all([ours, theirs].map(async (make) => cl.image.read(await make(bytes, fit))));
    deepStrictEqual(a.shape, b.shape);
    const [clarray, peer] = await race([() => ours(bytes, fit), () => theirs(bytes, fit)]);
    const row = { clarray, sharp: peer, ratio: peer / clarray };
    table[`${width}×${height}, ${fit}`] = Object.fromEntries(Object.entries(row).map(([name, x]) => [name, round(x)]));
  }
}
console.log(`${cl.defaultDevice().name}. Times are in milliseconds.`);
console.table(table);
