// Times the vision operations on a 12-megapixel picture beside OpenCV, and CuPy where there is one. vision.py checks
// each result against OpenCV's.
// Usage: node bench/vision.js [--picture FILE] [--json FILE] [name-regex]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { runPeers } from "./peer.js";
import { geometricMean, round, timed } from "./timing.js";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { picture: { type: "string" }, json: { type: "string" } },
});

const { image } = cl;
const SIZE = [3000, 4000];
const random = cl.random.generator(1);

/** Noise with detail at every scale, as a photograph has. */
function clouds() {
  const octave = (rows) =>
    image
      .resize(random.normal([rows, (4 * rows) / 3, 3], { dtype: "float32" }), SIZE, { interpolation: "bicubic" })
      .mul(70 / Math.sqrt(rows));
  return [6, 24, 96, 384, 1500].map(octave).reduce(cl.add).add(128).astype("uint8");
}

async function makeInputs() {
  const rgb = options.picture ? image.resize(image.flatten(await image.read(options.picture)), SIZE) : clouds();
  const gray = image.toGray(rgb);
  const [rows, columns] = cl.ndgrid(...SIZE.map((length) => cl.arange(length, { dtype: "float32" })));
  const ripple = (own, other) => own.add(other.div(90).sin().mul(25));
  const spaces = ["hsv", "lab", "ycbcr"].map((space) => [space, image.convertColor(rgb, "rgb", space)]);
  return {
    rgb,
    gray,
    rgba: cl.concat([cl.flip(rgb, { axis: 0 }), gray.get("...", null)], { axis: 2 }),
    x: ripple(columns, rows),
    y: ripple(rows, columns),
    mask: gray.gt(image.otsu(gray)),
    speckles: random.uniform(SIZE).gt(0.5),
    template: gray.get("1000:1064", "2000:2064"),
    perspective: cl.array([
      [0.9, 0.1, 20],
      [-0.05, 1.1, 10],
      [0.00002, 0.00003, 1],
    ]),
    ...Object.fromEntries(spaces),
  };
}

const inputs = await makeInputs();
cl.submit(inputs).waitSync();
const { rgb, gray, rgba, x, y, mask, speckles, template } = inputs;
const perspective = inputs.perspective.toArray();

const CASES = {
  contain: () => image.resize(rgb, [400, 400], { fit: "contain", interpolation: "area" }),
  cover: () => image.resize(rgb, [400, 400], { fit: "cover", interpolation: "area" }),
  composite: () => image.composite(rgb, rgba),
  flatten: () => image.flatten(rgba, 255),
  "gaussian of sigma 2": () => image.gaussian(rgb, { sigma: 2 }),
  "box 5 by 21": () => image.box(gray, [5, 21]),
  "dilate a mask 3 by 15": () => image.dilate(mask, [3, 15]),
  remap: () => image.remap(rgb, x, y),
  warpPerspective: () => image.warpPerspective(rgb, perspective),
  rotate: () => image.rotate(rgb, 20),
  ...Object.fromEntries(
    ["hsv", "lab", "ycbcr"].flatMap((space) => [
      [`rgb to ${space}`, () => image.convertColor(rgb, "rgb", space)],
      [`${space} to rgb`, () => image.convertColor(inputs[space], space, "rgb")],
    ]),
  ),
  otsu: () => image.threshold(gray, image.otsu(gray)),
  matchTemplate: () => image.matchTemplate(gray, template),
  distanceTransform: () => image.distanceTransform(mask),
  label: () => image.label(mask).labels,
  "label of speckles": () => image.label(speckles).labels,
  canny: () => image.canny(gray, 20, 50),
};

/** OpenCV needs several calls for these, so they stay out of the mean. */
const UNMATCHED = ["composite", "flatten"];

const folder = mkdtempSync(join(tmpdir(), "clarray-vision-"));
const times = {};
let peers;
try {
  await cl.save(join(folder, "inputs.npz"), inputs);
  for (const [name, run] of Object.entries(CASES)) {
    if (!new RegExp(positionals[0] ?? "").test(name)) continue;
    times[name] = timed(() => cl.scope(() => void cl.submit(run()).waitSync())).median;
    await cl.save(join(folder, `${name}.npy`), run());
  }
  cl.defaultDevice().reset();
  peers = runPeers("vision.py", [folder, ...Object.keys(times)], "numpy opencv-python-headless");
} finally {
  rmSync(folder, { recursive: true });
}

const rows = Object.entries(times).map(([name, ms]) => {
  const { opencv, cupy, agrees = false } = peers.find((peer) => peer.name === name) ?? {};
  const beside = (peer, time) => time && { [peer]: round(time), [`${peer} / clarray`]: round(time / ms) };
  return { name, clarray: round(ms), ...beside("OpenCV", opencv), ...beside("CuPy", cupy), agrees };
});
console.table(rows);
for (const peer of ["OpenCV", "CuPy"]) {
  const ratios = rows.flatMap((row) => (UNMATCHED.includes(row.name) ? [] : (row[`${peer} / clarray`] ?? [])));
  if (ratios.length === 0) continue;
  const summary = `geometric mean ${round(geometricMean(ratios))}, least ${Math.min(...ratios)}`;
  console.log(`${cl.defaultDevice().name}, speed beside ${peer}: ${summary}. Times are in ms.`);
}
if (options.json) writeFileSync(options.json, JSON.stringify(rows));
if (rows.some(({ agrees }) => !agrees)) process.exitCode = 1;
