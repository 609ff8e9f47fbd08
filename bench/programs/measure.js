// Times one program and checks every call. Usage: node bench/programs/measure.js LINE, where LINE is from peers.py.
// It prints all that it knows after each call, so that a timeout still leaves what was measured.
import * as cl from "clarray";
import { disagreement } from "./checksums.js";
import { reseed } from "./inputs.js";
import { programs } from "./suites.js";

const { name, size, mutated, check } = JSON.parse(process.argv[2]);
const program = programs[name];

/** The first `count` inputs, computed. */
function makeInputs(count) {
  reseed(0);
  const list = program.inputs(...size).slice(0, count);
  for (const a of list) if (a instanceof cl.NDArray) cl.submit(a).waitSync();
  return list;
}

const device = cl.defaultDevice().name;
console.log(JSON.stringify({ device }));
const inputs = makeInputs(Infinity);
const calls = [];
let wrong;
// As in peers.py: four calls, or two if the second takes over 500 ms.
while (calls.length < 4 && !(calls.length === 2 && calls[1].ms > 500)) {
  const args = [...makeInputs(mutated), ...inputs.slice(mutated)];
  const [before, start] = [cl.stats(), performance.now()];
  const outs = program.run(...args);
  cl.submit(...outs).waitSync();
  const [ms, after] = [performance.now() - start, cl.stats()];
  calls.push({ ms, launches: after.launches - before.launches, compiles: after.compiles - before.compiles });
  wrong = disagreement(outs, check) ?? wrong;
  console.log(JSON.stringify({ device, calls, wrong }));
  for (const a of [...outs, ...args.slice(0, mutated)]) a.dispose();
}
