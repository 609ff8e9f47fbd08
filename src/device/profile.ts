// Times every launch that a function makes, by the devices' own clocks.

import { saveTrace } from "#host/trace-file";
import { AsyncContext } from "../core/async-context.js";
import type { Fence } from "./backend.js";
import { counters, type Stats } from "./counters.js";

interface Launch {
  readonly name: string;
  readonly device: string;
  readonly bytes: number;
  readonly fence: Fence;
}

/** All the launches of one kernel on one device. */
export interface KernelProfile {
  name: string;
  device: string;
  calls: number;
  totalMs: number;
  /** The size of the buffers that it was given, over all calls. */
  bytes: number;
  gigabytesPerSecond: number;
}

/** What `profile` gives. The figures that `stats` has too are how much they grew meanwhile, in the whole thread. */
export interface Profile<T> extends Pick<Stats, "planningMs" | "compilingMs" | "recomputed"> {
  /** What the function returned. */
  result: T;
  /** The slowest first. */
  kernels: KernelProfile[];
  totalMs: number;
}

/** The lists of the profiles that the caller is in, so that concurrent callers see only their own launches. */
const profiles = new AsyncContext<readonly Launch[][]>({ lingers: true });

export const isProfiling = (): boolean => profiles.inUse;

export function recordLaunch(launch: Launch): void {
  for (const launches of profiles.current ?? []) launches.push(launch);
}

const durationOf = ({ fence }: Launch): number => fence.endMs - fence.startMs;

function summarise(launches: readonly Launch[]): KernelProfile[] {
  const kernels = new Map<string, KernelProfile>();
  for (const launch of launches) {
    const { name, device } = launch;
    const key = `${name} ${device}`;
    const kernel = kernels.get(key) ?? { name, device, calls: 0, totalMs: 0, bytes: 0, gigabytesPerSecond: 0 };
    kernel.calls++;
    kernel.totalMs += durationOf(launch);
    kernel.bytes += launch.bytes;
    kernel.gigabytesPerSecond = kernel.totalMs > 0 ? kernel.bytes / kernel.totalMs / 1e6 : 0;
    kernels.set(key, kernel);
  }
  return [...kernels.values()].sort((a, b) => b.totalMs - a.totalMs);
}

/** Chrome's trace format, with a track for each device. Their clocks differ, so each track starts at 0. */
function traceOf(launches: readonly Launch[]): string {
  const traceEvents = [...new Set(launches.map(({ device }) => device))].flatMap((device, pid) => {
    const own = launches.filter((launch) => launch.device === device);
    const slices = own.map((launch) => ({
      ph: "X",
      pid,
      tid: 0,
      name: launch.name,
      ts: 1000 * (launch.fence.startMs - own[0].fence.startMs),
      dur: 1000 * durationOf(launch),
      args: { bytes: launch.bytes },
    }));
    return [{ ph: "M", pid, name: "process_name", args: { name: device } }, ...slices];
  });
  return JSON.stringify({ traceEvents });
}

export async function profile<T>(fn: () => T, tracePath: string | undefined): Promise<Profile<Awaited<T>>> {
  const before = { ...counters };
  const launches: Launch[] = [];
  const lists = [...(profiles.current ?? []), launches];
  const result = await profiles.run(lists, async (): Promise<Awaited<T>> => await fn());
  for (const { fence } of launches) await fence.wait();
  if (tracePath !== undefined) await saveTrace(tracePath, traceOf(launches));
  const kernels = summarise(launches);
  return {
    result,
    kernels,
    totalMs: kernels.reduce((total, kernel) => total + kernel.totalMs, 0),
    planningMs: counters.planningMs - before.planningMs,
    compilingMs: counters.compilingMs - before.compilingMs,
    recomputed: counters.recomputed - before.recomputed,
  };
}
