// What the host pays: to import, to get a first result, to record an operation, and to read one back.
import { spawnSync } from "node:child_process";
import * as cl from "clarray";
import { round, timed } from "./timing.js";

function processMs(source) {
  const env = { ...process.env, CLARRAY_DEVICE: "embedded" };
  return timed(() => spawnSync(process.execPath, ["--input-type=module", "-e", source], { env })).median;
}

/** In microseconds, once V8 has compiled it. */
function each(count, call) {
  const many = () => {
    for (let i = 0; i < count; i++) call();
  };
  return (1000 * timed(many).median) / count;
}

const x = cl.array(new Float32Array(100));
const empty = processMs("");
console.table({
  "an empty Node process, ms": round(empty),
  "import, ms more than that": round(processMs('import "clarray"') - empty),
  "first result on the embedded device, ms": round(
    processMs('import * as cl from "clarray"; cl.array([1, 2]).mul(2).sum().item()'),
  ),
  "recording one operation, µs": round(each(20_000, () => x.mul(2).add(x)) / 2),
  "recording a slice, µs": round(each(20_000, () => x.get("1:"))),
  [`one operation on 100 elements, read back from ${x.device.name}, µs`]: round(
    each(2000, () => cl.gatherSync(x.add(1))),
  ),
});
