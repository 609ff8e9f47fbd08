// The cost of each exchange, from arrays on the device to arrays on the device: mpiexec -n 2 node bench/mpi.js
import * as cl from "clarray";
import { world } from "clarray/mpi";

const w = world();
/** The bytes that each rank gives, and how often to repeat. */
const SIZES = [
  [8, 300],
  [1 << 16, 200],
  [1 << 24, 5],
];

const next = (w.rank + 1) % w.size;
const before = (w.rank + w.size - 1) % w.size;
const EXCHANGES = {
  barrier: () => w.barrier(),
  broadcast: (a) => w.broadcast(a),
  scatter: (a) => w.scatter(a.flatten()),
  gather: (a) => w.gather(a),
  allgather: (a) => w.allgather(a),
  "allreduce sum": (a) => w.allreduce(a, "sum"),
  "allreduce max": (a) => w.allreduce(a, "max"),
  "send and receive": async (a) => (await Promise.all([w.send(a, next), w.receive(before)]))[1],
  exchangeHalo: (a) => w.exchangeHalo(a, 1),
};

/** The slowest rank's median, in microseconds. */
async function time(exchange, a, repeats) {
  const times = [];
  for (let k = 0; k < repeats; k++) {
    await w.barrier();
    const start = performance.now();
    await cl.scope(async () => {
      const result = await exchange(a);
      if (result) await cl.submit(result);
    });
    times.push(1000 * (performance.now() - start));
  }
  const median = times.sort((x, y) => x - y)[repeats >> 1];
  return Math.round((await w.allreduce(cl.array(median), "max")).item());
}

const table = {};
for (const [name, exchange] of Object.entries(EXCHANGES)) {
  table[name] = {};
  for (const [bytes, repeats] of name === "barrier" ? SIZES.slice(0, 1) : SIZES) {
    const a = cl.array(new Float32Array(bytes / 4), { shape: [1, -1] });
    table[name][`${bytes} B`] = await time(exchange, a, repeats);
  }
}
if (w.rank === 0) {
  console.log(`Microseconds, on ${w.size} × ${cl.defaultDevice().name}`);
  console.table(table);
}
