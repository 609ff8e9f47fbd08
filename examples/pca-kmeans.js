// Finds the clusters in noisy 64-dimensional points: principal components keep the signal, and k-means groups it.
// Usage: node examples/pca-kmeans.js
import * as cl from "clarray";

const [count, dimensions, clusters] = [20_000, 64, 5];
const dtype = "float32";
const random = cl.random.generator(1);
const truth = random.integers(0, clusters, [count]);
const points = random
  .normal([clusters, dimensions], { dtype })
  .mul(2)
  .take(truth, { axis: 0 })
  .add(random.normal([count, dimensions], { dtype }));

// Five centres span four directions. The eigenvalues come in rising order, so those are the last four.
const centred = points.sub(points.mean({ axis: 0 }));
const { values, vectors } = cl.linalg.eigh(
  centred
    .transpose()
    .matmul(centred)
    .div(count - 1),
);
const leading = `${1 - clusters}:`;
const projected = centred.matmul(vectors.get(":", leading));
const explained = values.get(leading).sum().div(values.sum());

const distancesTo = (centres) => projected.expandDims(1).sub(centres).sumsq({ axis: 2 });

// Each starting centre is the point farthest from the earlier ones.
let centres = projected.get(":1");
while (centres.shape[0] < clusters) {
  const farthest = distancesTo(centres).min({ axis: 1 }).argmax({ keepDims: true });
  centres = cl.concat([centres, projected.take(farthest, { axis: 0 })]);
}

const oneHot = (labels) =>
  labels
    .expandDims(1)
    .eq(cl.arange(clusters, { dtype: "int64" }))
    .astype(dtype);
let members;
for (let step = 0; step < 10; step++) {
  members = oneHot(distancesTo(centres).argmin({ axis: 1 }));
  centres = members
    .transpose()
    .matmul(projected)
    .div(members.sum({ axis: 0 }).expandDims(1));
}

const agreement = members.transpose().matmul(oneHot(truth)).max({ axis: 1 }).sum().div(count);
const percent = (share) => `${(100 * share.item()).toFixed(1)}%`;
console.log(`${clusters - 1} of ${dimensions} components hold ${percent(explained)} of the variance.`);
console.log(`${percent(agreement)} of the points are grouped with their own kind.`);
