// Times sparse jobs against SciPy, and against CuPy if that is installed. The results must agree.
// Usage: node bench/sparse.js [--unknowns 1e6] [name-regex]
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { runPeers } from "./peer.js";
import { round, timed } from "./timing.js";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { unknowns: { type: "string", default: "1e6" } },
});
const side = Math.round(Math.sqrt(Number(options.unknowns)));
const n = side * side;
const PRIME = 2 ** 31 - 1;

function poisson() {
  const line = cl.sparse.diags([-1, 2, -1], { offsets: [-1, 0, 1], shape: [side, side] });
  const identity = cl.sparse.eye(side);
  return cl.sparse.kron(line, identity).add(cl.sparse.kron(identity, line));
}

/** One end of each of ten links a page. The higher the power, the more of them go to a few pages. */
function ends(salt, power) {
  const link = cl
    .arange(10 * n, { dtype: "int64" })
    .mul(salt)
    .mod(PRIME);
  const uniform = link.mul(link).mod(PRIME).div(PRIME);
  const skewed = Array(power)
    .fill(uniform)
    .reduce((product, factor) => product.mul(factor));
  return skewed.mul(n).astype("int64").mul(7919).mod(n).astype("int32");
}

const graph = ({ sources, targets }) => cl.sparse.coo({ rows: targets, columns: sources, data: 1, shape: [n, n] });

function pageRank(links) {
  const degree = links.sum({ axis: 0 });
  const isDangling = degree.eq(0);
  const walk = links.mul(cl.div(1, degree.maximum(1)));
  let rank = cl.full([n], 1 / n);
  for (let step = 0; step < 50; step++) {
    const lost = cl.where(isDangling, rank, 0).sum();
    rank = walk.matmul(rank).mul(0.85).add(lost.mul(0.85).add(0.15).div(n));
  }
  return rank;
}

const edges = () => ({ sources: ends(48271, 2), targets: ends(69621, 4) });

/** What each job starts from, and the job. */
const JOBS = {
  "Poisson: assembly": [() => ({}), () => poisson().data],
  "Poisson: cg": [poisson, (a) => cl.sparse.cg(a, cl.ones([n]), { rtol: 1e-6 }).x],
  "graph: coo": [edges, (given) => graph(given).data],
  "graph: PageRank": [() => graph(edges()), pageRank],
};

const ours = Object.entries(JOBS)
  .filter(([name]) => new RegExp(positionals[0] ?? "").test(name))
  .map(([name, [prepare, job]]) =>
    cl.scope(() => {
      const input = cl.scope(prepare);
      cl.submit(input).waitSync();
      let checksum;
      const { median } = timed(() => {
        checksum = cl.scope(() => cl.linalg.norm(job(input)).item());
      });
      return { name, ms: median, checksum };
    }),
  );
cl.defaultDevice().reset();

const theirs = runPeers("sparse.py", [side, ...ours.map(({ name }) => name)], "numpy scipy");
const rows = ours.map(({ name, ms, checksum }) => {
  const row = { name, "clarray, ms": round(ms) };
  for (const peer of theirs.filter((each) => each.name === name)) {
    Object.assign(row, { [`${peer.library}, ms`]: round(peer.ms), [`${peer.library} / clarray`]: round(peer.ms / ms) });
    if (Math.abs(checksum / peer.checksum - 1) <= 1e-6) continue;
    console.error(`${name}: the result's norm is ${checksum}, and ${peer.checksum} in ${peer.library}.`);
    process.exitCode = 1;
  }
  return row;
});
console.log(`${cl.defaultDevice().name}, ${n} unknowns`);
console.table(rows);
