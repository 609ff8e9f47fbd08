// Runs a prepared kernel on its arrays: finds their storage, queues the passes, and leaves any failure on what it wrote.
import { NDArray } from "../array/ndarray.js";
import { storageOf, writableStorageOf } from "../array/record.js";
import { asBytes } from "../core/dtype.js";
import { KernelError } from "../core/errors.js";
import type { Fence } from "../device/backend.js";
import { DeviceEvent } from "../device/event.js";
import { isDeviceFailure } from "../device/fallback.js";
import { type FaultExplainer, FaultRecord, joinFaults, throwFaultsSync } from "../device/faults.js";
import type { Placement } from "../device/registry.js";
import { type Fault, NO_FAULTS, Storage } from "../device/storage.js";
import { realize } from "../schedule/realize.js";
import { PacedPasses } from "./passes.js";
import type { CheckedRange } from "./range.js";
import type { HostElements } from "./types.js";

export interface ArrayUse {
  readonly array: NDArray | HostElements;
  readonly name: string;
  readonly written: boolean;
  /** Whether the kernel overwrites all of it unread, so that an earlier failure no longer spoils it. */
  readonly isReplaced?: () => boolean;
}

/** One launch of each pass. */
export interface Step {
  readonly arrays: readonly ArrayUse[];
  /** Present if the launch can fail, and then it gets a record to report to. */
  readonly explain?: FaultExplainer;
  /** Gives what queues one pass. `buffers` has one for each of `arrays`. */
  bind(
    buffers: readonly unknown[],
    record: unknown,
    bytes: number,
  ): (pass: number, timed: boolean) => Fence | undefined;
}

/** Typed arrays are copied one by one, so a write to one would not show in another over the same bytes. */
function checkNoOverlap(subject: string, uses: readonly ArrayUse[]): void {
  for (const { array: a, name, written } of uses) {
    if (!written || a instanceof NDArray) continue;
    const other = uses.find(
      ({ array: b }) =>
        b !== a &&
        !(b instanceof NDArray) &&
        b.buffer === a.buffer &&
        Math.max(a.byteOffset, b.byteOffset) < Math.min(a.byteOffset + a.byteLength, b.byteOffset + b.byteLength),
    );
    if (other) {
      throw new TypeError(
        `${subject}: ${name}, which it writes, overlaps ${other.name}. Pass one array twice with an offset, or a copy.`,
      );
    }
  }
}

/** Each array once, as written if any step writes it. */
function merged(steps: readonly Step[]): Map<object, ArrayUse> {
  const uses = new Map<object, ArrayUse>();
  for (const { arrays } of steps) for (const use of arrays) if (!uses.get(use.array)?.written) uses.set(use.array, use);
  return uses;
}

function storageFor({ array, written }: ArrayUse, placement: Placement): Storage {
  if (!(array instanceof NDArray)) return Storage.from(placement.device, asBytes(array));
  return (written ? writableStorageOf(array, placement) : storageOf(array).on(placement.device)).retain();
}

/** Throws a device's failure only while every array is as it was, so that another device can try. */
export function runSteps(
  subject: string,
  steps: readonly Step[],
  range: CheckedRange,
  placement: Placement,
): DeviceEvent {
  const { device } = placement;
  const { passes, signal } = range;
  const uses = [...merged(steps).values()];
  checkNoOverlap(subject, uses);
  const pending = uses.flatMap(({ array }) => (array instanceof NDArray && !array.node.storage ? array.node : []));
  if (pending.length > 0) realize(pending);

  const storages = new Map<object, Storage>();
  const release = (): void => {
    for (const storage of storages.values()) storage.release();
  };
  let paced = false;
  try {
    let [faults, bytes] = [NO_FAULTS, 0];
    for (const use of uses) {
      const storage = storageFor(use, placement);
      storages.set(use.array, storage);
      bytes += storage.bytes;
      const earlier = use.array instanceof NDArray ? storageOf(use.array).faults : NO_FAULTS;
      if (earlier.length > 0 && !use.isReplaced?.()) faults = joinFaults(faults, earlier);
    }
    const launches = steps.map((step) => {
      const record = step.explain && new FaultRecord(device, step.explain);
      if (record) faults = joinFaults(faults, [record]);
      const buffers = step.arrays.map(({ array }) => storages.get(array)?.buffer);
      return step.bind(buffers, record?.storage.buffer, bytes / steps.length);
    });

    let first: Fence | undefined;
    const queuePass = (pass: number, timed: boolean): Fence | undefined => {
      let last: Fence | undefined;
      for (const launch of launches) {
        try {
          last = launch(pass, timed || !first);
        } catch (cause) {
          if (!first || !isDeviceFailure(cause)) throw cause;
          const outcome = new KernelError(`${subject}: ${device.name} failed part of the way: ${cause.message}`, {
            cause,
          });
          for (const storage of outputs) storage.faults = [settledFault(outcome)];
          throw outcome;
        }
        first ??= last;
      }
      return last;
    };
    const outputs = uses.flatMap(({ array, written }) => (written ? (storages.get(array) as Storage) : []));
    const hostOutputs = uses.filter(({ array, written }) => written && !(array instanceof NDArray));
    let last = queuePass(0, passes === 1 || signal !== undefined) as Fence;
    for (const storage of outputs) storage.faults = faults;
    paced = signal !== undefined && passes > 1 && hostOutputs.length === 0;
    if (signal && paced) last = new PacedPasses({ after: last, passes, signal, queuePass, outputs, release });
    else for (let pass = 1; pass < passes; pass++) last = queuePass(pass, pass === passes - 1) as Fence;

    if (hostOutputs.length > 0) throwFaultsSync(faults);
    for (const { array } of hostOutputs) storages.get(array)?.readSync(asBytes(array as HostElements));
    return new DeviceEvent([{ device, first, last }], faults);
  } finally {
    if (!paced) release();
  }
}

/** A failure that is already known. */
export const settledFault = (outcome: Error): Fault => ({ outcome, settle: async () => {}, settleSync: () => {} });
