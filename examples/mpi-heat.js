// Heat flows through a plate whose rows are dealt out to the ranks. Each step swaps one row with each neighbour.
//   mpiexec -n 3 node examples/mpi-heat.js [rows] [steps]
import * as cl from "clarray";
import { world } from "clarray/mpi";

const [rows = 250, steps = 200] = process.argv.slice(2).map(Number);
const columns = 300;
const w = world();

/** One step for all but the outermost rows and columns, which stay as they are. */
function diffuse(plate) {
  const around = plate
    .get(":-2", "1:-1")
    .add(plate.get("2:", "1:-1"))
    .add(plate.get("1:-1", ":-2"))
    .add(plate.get("1:-1", "2:"));
  const next = cl.array(plate);
  next.set(["1:-1", "1:-1"], around.mul(0.25));
  return next;
}

/** Hot along the left edge and in a bar that crosses every rank's part. */
function start() {
  const plate = cl.zeros([rows, columns], { dtype: "float32" });
  plate.set([":", 0], 100);
  plate.set(["5:-5", "140:160"], cl.linspace(0, 80, rows - 10, { dtype: "float32" }).expandDims(1));
  return plate;
}

const withoutHalo = cl.slice(w.rank > 0 ? 1 : 0, w.rank < w.size - 1 ? -1 : null);
let part = await w.scatter(w.rank === 0 ? start() : null, 0);
for (let step = 0; step < steps; step++) part = diffuse(await w.exchangeHalo(part, 1)).get(withoutHalo);
const plate = await w.gather(part, 0);

if (w.rank === 0) {
  let alone = start();
  for (let step = 0; step < steps; step++) alone = diffuse(alone);
  console.log(`${w.size} × ${plate.device.name}: mean temperature ${plate.mean().item().toFixed(4)}`);
  console.log(`largest difference from one process: ${plate.sub(alone).abs().max().item()}`);
}
