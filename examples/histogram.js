// Counts the bytes of a file with atomics: each group in its local memory first, and then all into one array.
// Usage: node examples/histogram.js [file]
import { readFileSync } from "node:fs";
import * as cl from "clarray";

const [path = new URL(import.meta.url)] = process.argv.slice(2);
const [GROUPS, BINS] = [64, 256];

const histogram = cl.kernel(
  (t, counts, bytes) => {
    const own = t.local(Uint32Array, BINS);
    for (let i = t.x; i < bytes.length; i += t.globalSize()) t.atomicAdd(own, bytes[i], 1);
    t.barrier();
    t.atomicAdd(counts, t.localId(), own[t.localId()]);
  },
  { name: "histogram", uses: () => [BINS] },
);

const counts = new Uint32Array(BINS);
histogram.run({ global: GROUPS * BINS, local: BINS }, counts, readFileSync(path));

console.log(`${counts.reduce((sum, count) => sum + count)} bytes. The commonest:`);
for (const [byte, count] of [...counts.entries()].sort((a, b) => b[1] - a[1]).slice(0, 5)) {
  console.log(`${JSON.stringify(String.fromCharCode(byte))} ${count}`);
}
