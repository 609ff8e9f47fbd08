// k-means on points that are dealt out to the ranks. Each round adds up the ranks' sums and counts with allreduce.
//   mpiexec -n 3 node examples/mpi-kmeans.js [points] [rounds]
import * as cl from "clarray";
import { world } from "clarray/mpi";

const [count = 100_001, rounds = 10] = process.argv.slice(2).map(Number);
const k = 4;
const w = world();

/** Points in four overlapping clouds. */
function samplePoints() {
  const n = cl.arange(0, count).expandDims(1);
  const scatter = n
    .mul(cl.array([12.9898, 78.233]))
    .sin()
    .mul(43758.5453)
    .mod(1)
    .sub(0.5);
  return n
    .mod(k)
    .mul(cl.array([1, 2.2]))
    .sin()
    .add(scatter);
}

/** `combine` turns this process's totals into everybody's. */
async function cluster(points, centres, combine) {
  for (let round = 0; round < rounds; round++) {
    const nearest = points.expandDims(1).sub(centres).sumsq({ axis: 2 }).argmin({ axis: 1 });
    const belongs = nearest.expandDims(1).eq(cl.arange(0, k)).expandDims(2);
    const [sums, counts] = await Promise.all([
      combine(cl.where(belongs, points.expandDims(1), 0).sum({ axis: 0 })),
      combine(belongs.sum({ axis: 0 })),
    ]);
    centres = cl.where(counts.gt(0), sums.div(counts), centres);
  }
  return centres;
}

const all = w.rank === 0 ? samplePoints() : null;
const first = await w.broadcast(all?.get(cl.slice(0, k)), 0);
const centres = await cluster(await w.scatter(all, 0), first, (totals) => w.allreduce(totals, "sum"));

if (w.rank === 0) {
  const alone = await cluster(all, first, (totals) => totals);
  console.log(`${w.size} × ${centres.device.name}: centres\n${centres}`);
  console.log(`largest difference from one process: ${centres.sub(alone).abs().max().item()}`);
}
