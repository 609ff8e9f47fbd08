// What `mpiexec` tells a process through its environment, and how the ranks on one machine share it out.

import { availableParallelism, cpus } from "node:os";
import { DeviceError } from "../core/errors.js";
import { isGpuLike } from "../device/backend.js";
import { devices, place, setDefaultDevice } from "../device/registry.js";

export type Flavour = "Open MPI" | "MPICH";

export interface Launch {
  readonly flavour: Flavour;
  readonly size: number;
  /** Among the ranks on this machine. */
  readonly localRank: number;
  readonly localSize: number;
}

const VARIABLES: Record<Flavour, [size: string, localRank: string, localSize: string]> = {
  "Open MPI": ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"],
  MPICH: ["PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
};

/** The embedded device's, and PoCL's before and since version 4. */
const THREAD_COUNTS = ["CLARRAY_THREADS", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"];
const MAX_THREADS_PER_RANK = 64;

/** Undefined if the process was started without a launcher. */
export function findLaunch(): Launch | undefined {
  for (const flavour of Object.keys(VARIABLES) as Flavour[]) {
    const [size, localRank, localSize] = VARIABLES[flavour].map((name) => Number(process.env[name]));
    if (size) return { flavour, size, localRank: localRank || 0, localSize: localSize || 1 };
  }
  // To go on as one rank would run the whole job once for each.
  if (process.env.PMIX_RANK)
    throw new DeviceError("world: this launcher is unknown. Use Open MPI's or MPICH's mpiexec.");
  return undefined;
}

/** It has an effect only before the devices are first listed. */
export function shareCores({ flavour, localSize }: Launch): void {
  // Open MPI confines each rank to some of the cores, and MPICH leaves them all to every rank.
  const shared = flavour === "Open MPI" ? cpus().length : availableParallelism();
  const threads = Math.min(Math.floor(shared / localSize), availableParallelism(), MAX_THREADS_PER_RANK);
  for (const name of THREAD_COUNTS) process.env[name] ||= String(Math.max(threads, 1));
}

/** Deals the GPUs to the ranks in turn, unless the user has named one. */
export function shareGpus(localRank: number): void {
  const { device, chosen } = place();
  const byKind = process.env.CLARRAY_DEVICE === device.kind;
  if ((chosen && !byKind) || !isGpuLike(device.kind)) return;
  const alike = devices().filter(({ kind }) => kind === device.kind);
  if (alike.length > 1 && device === alike[0]) setDefaultDevice(alike[localRank % alike.length]);
}
