// Runs JavaScript on a kernel's arguments: each `NDArray` is lent as a typed array, and takes back what changed.
import { NDArray } from "../array/ndarray.js";
import { storageOf, writableStorageOf } from "../array/record.js";
import { asBytes, hostArrayOf, type TypedArray } from "../core/dtype.js";
import { KernelError } from "../core/errors.js";
import type { Fence } from "../device/backend.js";
import { DeviceEvent } from "../device/event.js";
import { joinFaults, throwFaultsSync } from "../device/faults.js";
import { selectDevice } from "../device/registry.js";
import { NO_FAULTS } from "../device/storage.js";
import { settledFault } from "./job.js";

export interface HostRun {
  readonly args: readonly unknown[];
  /** What is known of an array's use. One that is not known to be written counts as such if it changes. */
  readonly useOf?: (array: unknown) => { written: boolean; isReplaced?: () => boolean } | undefined;
  work(args: unknown[]): void;
}

function lend(array: NDArray): TypedArray {
  const data = hostArrayOf(array.dtype, array.size);
  storageOf(array).readSync(asBytes(data));
  return data;
}

export function runOnHost({ args, useOf, work }: HostRun): DeviceEvent {
  const arrays = [...new Set(args.filter((arg) => arg instanceof NDArray))];
  const lent = new Map<unknown, TypedArray>(arrays.map((array) => [array, lend(array)]));
  const originals = arrays.map((array) => Buffer.from(asBytes(lent.get(array) as TypedArray)));
  let faults = arrays.reduce(
    (all, array) => (useOf?.(array)?.isReplaced?.() ? all : joinFaults(all, storageOf(array).faults)),
    NO_FAULTS,
  );
  const startMs = performance.now();
  try {
    work(args.map((arg) => lent.get(arg) ?? arg));
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    faults = joinFaults(faults, [settledFault(error)]);
  }
  const fence: Fence = { done: true, startMs, endMs: performance.now(), wait: async () => {}, waitSync: () => {} };
  arrays.forEach((array, at) => {
    const bytes = asBytes(lent.get(array) as TypedArray);
    if (!useOf?.(array)?.written && originals[at].equals(bytes)) return;
    const storage = writableStorageOf(array, array.node.placement);
    storage.write(array.dtype === "bool" ? bytes.map((byte) => Math.min(byte, 1)) : bytes);
    storage.faults = faults;
  });
  if (args.some((arg) => ArrayBuffer.isView(arg) && (useOf?.(arg)?.written ?? true))) throwFaultsSync(faults);
  return new DeviceEvent([{ device: selectDevice("sequential"), first: fence, last: fence }], faults);
}
