// Submits a picture's scaling and then its filters, and takes the scaled picture while the filters still run.
//   node examples/image-events.js [picture]
import * as cl from "clarray";

const [path] = process.argv.slice(2);
const stripes = () =>
  cl
    .arange(0, 2160 * 3840, 1, { dtype: "int32" })
    .mod(251)
    .astype("uint8")
    .reshape([2160, 3840]);
const picture = path ? await cl.image.read(path, { gray: true }) : stripes();
await cl.submit(picture);

function start() {
  const scaled = cl.image.resize(
    picture,
    picture.shape.map((length) => Math.ceil(length / 2)),
  );
  const scaling = cl.submit(scaled);
  const filtering = cl.submit(cl.image.gaussian(cl.image.median(scaled, 7), 15));
  return { scaled, scaling, filtering };
}

// The first run builds the kernels, which takes longer than running them.
await start().filtering;

const { scaled, scaling, filtering } = start();
await scaling;
const state = filtering.done ? "are done too" : "still run";
console.log(
  `Scaled to ${scaled.shape.toReversed().join("×")} in ${scaling.elapsedMs.toFixed(2)} ms; the filters ${state}.`,
);
await filtering;
console.log(`The filters took ${filtering.elapsedMs.toFixed(2)} ms.`);
