// The numbers by which the runtime chooses between interpreting work and fusing it. Times are in microseconds. They are
// fixed for each class of device and never measured while running, so that a program does the same from run to run.

import { setting } from "#host/settings";
import type { Device } from "../device/device.js";
import type { Node } from "../graph/node.js";

export interface Tuning {
  /** Work over more positions than `large` is fused when it is first seen, unless its sizes keep changing. Over `huge`, it always is. */
  readonly large: number;
  readonly huge: number;
  /** What fusing saves for each operation, and for each position of one. */
  readonly perOperation: number;
  readonly perPosition: number;
  /** What a launch costs the host, and starting a tape. */
  readonly launch: number;
  readonly tape: number;
  /** Work is fused when it comes a second time if each run saves this much, and otherwise once all its runs would have saved `payoff` for each operation. */
  readonly atOnce: number;
  readonly payoff: number;
}

/** A build takes about 0.5 ms for each operation on a CPU, and 3 ms on a GPU. Work that has repeated will likely go on, so `payoff` is less. */
const TUNING: Record<"cpu" | "gpu", Tuning> = {
  cpu: {
    large: 2 ** 17,
    huge: 2 ** 21,
    perOperation: 0.15,
    perPosition: 4e-4,
    launch: 1.5,
    tape: 3,
    atOnce: 60,
    payoff: 150,
  },
  gpu: {
    large: 2 ** 17,
    huge: 2 ** 24,
    perOperation: 0.6,
    perPosition: 5e-5,
    launch: 7,
    tape: 15,
    atOnce: 30,
    payoff: 600,
  },
};

/** Up to this size, the host runs a CPU driver's work, fused or not. So it rounds alike in both tiers. */
const ON_HOST: Tuning = { ...TUNING.cpu, huge: TUNING.cpu.large };

const FUSES_ALL = setting("CLARRAY_FUSE") === "always";

export function tuningOf({ traits }: Device): Tuning {
  if (traits.fusesAll ?? FUSES_ALL) return { ...TUNING[traits.schedule], large: -1, huge: -1 };
  return traits.schedule === "cpu" && traits.sharesHostMemory ? ON_HOST : TUNING[traits.schedule];
}

export function runsOnHost(device: Device, nodes: readonly Node[]): boolean {
  const isSmall = ({ size }: Node): boolean => size <= ON_HOST.large;
  return (
    tuningOf(device) === ON_HOST &&
    nodes.every((node) => !node.op || node.op.kind === "view" || (isSmall(node) && node.inputs.every(isSmall)))
  );
}

/** Operations in one plan. More would launch less often, but take longer to build. */
export const PLAN_OPERATIONS = 128;

/**
 * A traced loop runs as one kernel if none of its operations has more `positions`, which one group gets through in
 * about the time that the host takes to record and launch it. Over all its steps it must have enough to be worth a build.
 */
export const RESIDENT = { positions: { cpu: 2 ** 16, gpu: 2 ** 15 }, leastOperations: 256 };

/** A chain of this many pending operations is computed, all but its latest. */
export const MAX_DEPTH = 512;
/** With work of this size in it, a shorter one is, so that a GPU is busy while the host records. It still has room for a whole plan. */
export const EARLY = { depth: 192, size: 2 ** 18 };

/** Storing an element and loading it again costs about this many additions. */
export const STORE_COST = 12;
