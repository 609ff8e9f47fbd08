// What `mpiexec` or `srun` tells a process through its environment, and how the ranks on one machine share it out.

import { availableParallelism, cpus } from "node:os";
import { DeviceError } from "../core/errors.js";
import { isGpuLike } from "../device/backend.js";
import type { Device } from "../device/device.js";
import { devices, place, replaceDefaultDevice } from "../device/registry.js";

export type Flavour = "Open MPI" | "MPICH";

export interface Launch {
  readonly launcher: Flavour | "Slurm";
  /** The libraries that may work with it, the likeliest first. */
  readonly flavours: readonly Flavour[];
  readonly size: number;
  /** Among the ranks on this machine. */
  readonly localRank: number;
  readonly localSize: number;
  /** The cores that those ranks have between them. */
  readonly cores: number;
}

const VARIABLES: Record<Flavour, [size: string, localRank: string, localSize: string]> = {
  "Open MPI": ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"],
  MPICH: ["PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
};

/** The embedded device's, and PoCL's before and since version 4. */
const THREAD_COUNTS = ["CLARRAY_THREADS", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"];
const MAX_THREADS_PER_RANK = 64;

const numberIn = (name: string): number => Number(process.env[name]);

/** Slurm lists the tasks on each machine as in `4(x2),3`. */
function slurmTasksHere(): number {
  const counts = (process.env.SLURM_STEP_TASKS_PER_NODE ?? "").split(",").flatMap((entry) => {
    const [count, repeats = 1] = entry.match(/\d+/g)?.map(Number) ?? [];
    return Array<number>(repeats).fill(count);
  });
  return counts[numberIn("SLURM_NODEID") || 0] || 1;
}

function slurmLaunch(): Launch | undefined {
  const { env } = process;
  // A batch script, or a shell from `srun --pty`, has a count of tasks too, but is only one process.
  const isTask = env.SLURM_STEP_ID !== undefined || numberIn("SLURM_PROCID") > 0;
  const size = numberIn("SLURM_STEP_NUM_TASKS") || (isTask ? numberIn("SLURM_NTASKS") : 0);
  if (!size || env.SLURM_PTY_PORT || env.MPI_LOCALRANKID) return undefined;
  if (size > 1 && !env.PMIX_RANK && !env.PMI_SIZE) {
    throw new DeviceError(
      `world: srun started ${size} tasks with no way to reach each other. ` +
        "Give it --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH, or use mpiexec.",
    );
  }
  return {
    launcher: "Slurm",
    flavours: env.PMIX_RANK ? ["Open MPI", "MPICH"] : ["MPICH", "Open MPI"],
    size,
    localRank: numberIn("SLURM_LOCALID") || 0,
    localSize: slurmTasksHere(),
    cores: numberIn("SLURM_CPUS_ON_NODE") || availableParallelism(),
  };
}

function mpiexecLaunch(flavour: Flavour): Launch | undefined {
  const [size, localRank, localSize] = VARIABLES[flavour].map(numberIn);
  if (!size) return undefined;
  // Open MPI confines each rank to some of the cores, and MPICH leaves them all to every rank.
  const cores = flavour === "Open MPI" ? cpus().length : availableParallelism();
  return { launcher: flavour, flavours: [flavour], size, localRank: localRank || 0, localSize: localSize || 1, cores };
}

/** Undefined if the process is on its own. */
export function findLaunch(): Launch | undefined {
  // An `mpiexec` inside a Slurm job has Slurm's variables too, and `srun --mpi=pmi2` sets MPICH's size.
  const launch = mpiexecLaunch("Open MPI") ?? slurmLaunch() ?? mpiexecLaunch("MPICH");
  // To go on as one rank would run the whole job once for each.
  if (!launch && process.env.PMIX_RANK)
    throw new DeviceError("world: this launcher is unknown. Use Open MPI's or MPICH's mpiexec, or srun.");
  return launch?.launcher === "Slurm" && launch.size === 1 ? undefined : launch;
}

/** It has an effect only before the devices are first listed. */
export function shareCores({ cores, localSize }: Launch): void {
  const threads = Math.min(Math.floor(cores / localSize), availableParallelism(), MAX_THREADS_PER_RANK);
  for (const name of THREAD_COUNTS) process.env[name] ||= String(Math.max(threads, 1));
}

const isSameClass = (a: Device, b: Device): boolean =>
  a.kind === b.kind && a.backend.facts.standing === b.backend.facts.standing && a.traits.float64 === b.traits.float64;

/** Gives the ranks the best class of GPUs in turn, unless the user has named one. A job is as slow as its slowest rank. */
export function shareGpus(localRank: number): void {
  const { device, chosen } = place();
  const byKind = process.env.CLARRAY_DEVICE === device.kind;
  if ((chosen && !byKind) || !isGpuLike(device.kind)) return;
  const alike = devices().filter((other) => isSameClass(other, device));
  if (device === alike[0]) replaceDefaultDevice(alike[localRank % alike.length]);
}
