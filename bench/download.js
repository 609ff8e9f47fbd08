// 256 MiB from the device: into a new typed array, into a used one and into a pinned one. CuPy's is `download` in peers.py.
import * as cl from "clarray";
import { random } from "./data.js";
import { runPeers } from "./peer.js";
import { round, timed } from "./timing.js";

const host = random([2 ** 26]);
const a = cl.array(host);
const targets = { new: undefined, used: new Float32Array(a.size), pinned: cl.pinned("float32", a.size) };
const [peer] = process.argv.includes("--no-peers") ? [] : runPeers("peers.py", ["gpu", "download"], "cupy-cuda13x");
const rows = Object.entries(targets).map(([name, into]) => {
  const { median } = timed(() => cl.gatherSync(a, { into }));
  if (!Buffer.from(cl.gatherSync(a, { into }).data.buffer).equals(Buffer.from(host.data.buffer)))
    throw new Error("wrong data");
  return [name, { clarray: round(median), ...(peer && { CuPy: peer.cupy, ratio: round(peer.cupy / median) }) }];
});
console.table(Object.fromEntries(rows));
