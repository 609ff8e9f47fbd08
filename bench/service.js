// Loads examples/thumbnail-service.js from another process, and watches its memory, compiles and event loop.
// Usage: node bench/service.js [requests]. CLARRAY_DEVICE picks the device.
import { fork } from "node:child_process";
import { once } from "node:events";
import { monitorEventLoopDelay } from "node:perf_hooks";
import * as cl from "clarray";
import { round } from "./timing.js";

const [REQUESTS, AT_ONCE, WARM_UP, ROWS] = [Number(process.argv[2] ?? 2000), 16, 50, 8];

process.env.PORT = "0";
const { server } = await import("../examples/thumbnail-service.js");
const delay = monitorEventLoopDelay({ resolution: 1 });
const table = {};
let [answered, since] = [0, { answered: 0, compiles: 0 }];

function addRow() {
  const [{ compiles, peakBytes }, { rss, heapUsed }] = [cl.stats(), process.memoryUsage()];
  const now = { answered, compiles, time: performance.now() };
  table[`to ${answered}`] = {
    "per second": round((1000 * (answered - since.answered)) / (now.time - since.time)),
    compiles: compiles - since.compiles,
    "longest stall, ms": round(delay.max / 1e6),
    "arrays' peak, MiB": round(peakBytes / 2 ** 20),
    "heap, MiB": round(heapUsed / 2 ** 20),
    "resident, MiB": round(rss / 2 ** 20),
  };
  since = now;
  delay.reset();
}

server.once("request", () => {
  since.time = performance.now();
  delay.enable();
});
const client = fork(new URL("service-client.js", import.meta.url), [server.address().port, REQUESTS, AT_ONCE]);
client.on("message", () => {
  if (++answered === WARM_UP || (answered > WARM_UP && answered % Math.ceil(REQUESTS / ROWS) === 0)) addRow();
});
[process.exitCode] = await once(client, "close");
server.close();
console.table(table);
