// `clarray/mpi`: joins the job when it is imported, and leaves it when the process ends.
import "../index.js";
import { isMainThread } from "node:worker_threads";
import { define } from "../array/define.js";
import { DeviceError } from "../core/errors.js";
import { findLaunch, shareCores, shareGpus } from "./launcher.js";
import { loneLink } from "./lone-link.js";
import { MpiLink } from "./mpi-link.js";
import { World } from "./world.js";

export type { HaloOptions, World } from "./world.js";

function join(): World {
  const launch = findLaunch();
  if (!launch) return new World(loneLink());
  if (!isMainThread) throw new DeviceError("world: only a rank's main thread can use MPI, not a worker.");
  shareCores(launch);
  const link = new MpiLink(launch);
  const joined = new World(link);
  // The launcher ends the whole job when a rank leaves without finalizing. MPI_Abort would lose the error's text.
  process.once("exit", (code) => {
    if (code !== 0) return;
    try {
      joined.close();
      link.finalize();
    } catch (error) {
      console.error(String(error));
      process.exitCode = 1;
    }
  });
  shareGpus(launch.localRank);
  return joined;
}

let outcome: World | Error;
try {
  // Not at the first `world()`: MPICH would wait for ever for a rank that threw before it got there.
  outcome = join();
} catch (error) {
  outcome = error as Error;
}

/**
 * The ranks of this job, as in `mpiexec -n 4 node job.js`. Without a launcher there is one.
 *
 * @example const total = await world().allreduce(part.sum(), "sum");
 */
export const world = define("world", [], (): World => {
  if (outcome instanceof Error) throw outcome;
  return outcome;
});
