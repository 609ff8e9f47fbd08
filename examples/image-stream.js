// Filters a stream of frames with several on their way at once, so that decoding, upload, compute and download overlap.
//   node examples/image-stream.js [frames of one size...]
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as cl from "clarray";

const IN_FLIGHT = 3;

/** Decoding runs on Node's thread pool and the rest on the device, so no step holds up another frame's. */
async function edgesOf(path) {
  const frame = await cl.image.read(path, { gray: true });
  const { dx, dy } = cl.image.sobel(cl.image.gaussian(frame, 5));
  return cl.gather(dx.abs().add(dy.abs()).gt(40));
}

/** Gives the results in order, and starts each frame before those ahead of it are done. */
async function* overlapped(paths, process) {
  const pending = [];
  for (const path of paths) {
    const result = cl.scope(() => process(path));
    // A failure is thrown when the frame's turn comes, not before.
    result.catch(() => {});
    if (pending.push(result) === IN_FLIGHT) yield pending.shift();
  }
  yield* pending;
}

/** A disc that moves across 1280×720 frames. */
async function film(folder, count) {
  const [y, x] = cl.ndgrid(...[720, 1280].map((length) => cl.arange(0, length, 1, { dtype: "float32" })));
  const paths = Array.from({ length: count }, (_, k) => join(folder, `${k}.png`));
  for (const [k, path] of paths.entries())
    await cl.image.write(path, cl.hypot(x.sub(200 + 70 * k), y.sub(360)).lt(100 + 5 * k));
  return paths;
}

const folder = await mkdtemp(join(tmpdir(), "frames-"));
try {
  const [first, ...rest] = process.argv.length > 2 ? process.argv.slice(2) : await film(folder, 12);
  const report = ({ data }) => console.log(`${data.reduce((sum, isEdge) => sum + isEdge, 0)} edge pixels`);
  report(await edgesOf(first));
  const { compiles } = cl.stats();
  for await (const edges of overlapped(rest, edgesOf)) report(edges);
  console.log(`${cl.stats().compiles - compiles} kernels were compiled after the first frame.`);
} finally {
  await rm(folder, { recursive: true });
}
