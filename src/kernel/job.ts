// Runs a prepared kernel on its arrays: finds their storage, queues the passes, and leaves any failure on what it
// wrote.

import { NDArray } from "../array/ndarray.js";
import { storageOf, writableStorageOf } from "../array/storage.js";
import { blame, type CallSite } from "../core/call.js";
import { asBytes } from "../core/dtype.js";
import { KernelError } from "../core/errors.js";
import type { Fence } from "../device/backend.js";
import { DeviceEvent } from "../device/event.js";
import { isDeviceFailure } from "../device/fallback.js";
import { type FaultExplainer, FaultRecord, joinFaults, throwFaultsSync } from "../device/faults.js";
import type { Placement } from "../device/registry.js";
import { NO_FAULTS, Storage } from "../device/storage.js";
import { realize } from "../runtime/realize.js";
import { type ArrayUse, checkNoOverlap, faultsLeft, faultsRead, settledFault } from "./array-uses.js";
import { BlamingFence } from "./blaming-fence.js";
import { PacedPasses } from "./passes.js";
import type { CheckedRange } from "./range.js";

type QueuePass = (pass: number, timed: boolean) => Fence | undefined;

/** A compiled kernel with its sizes, launched once in each pass. */
export interface PreparedLaunch {
  readonly arrays: readonly ArrayUse[];
  /** Present if the launch can fail, and then it gets a record to report to. */
  readonly explain?: FaultExplainer;
  /** Whether it may use an index that nothing has checked. */
  readonly unchecked: boolean;
  /** `buffers` has one for each of `arrays`, and `bytes` is how much memory the launch covers. */
  bind(buffers: readonly unknown[], record: unknown, bytes: number): QueuePass;
}

/** A function of its own, so that a record which is never read keeps no job alive. */
const blaming =
  (explain: FaultExplainer, site: () => CallSite): FaultExplainer =>
  (check, value) =>
    blame(explain(check, value), site());

function storageFor({ array, written }: ArrayUse, placement: Placement): Storage {
  if (!(array instanceof NDArray)) return Storage.from(placement.device, asBytes(array));
  return (written ? writableStorageOf(array, placement) : storageOf(array).on(placement.device)).retain();
}

/** One run on one device. It throws that device's failure only while every array is as it was, so another can try. */
export class Job {
  /** Whether an error may still come up after `run` has returned. If so, the caller must ask for the site at once. */
  mayFailLater = false;
  readonly #subject: string;
  readonly #placement: Placement;
  readonly #site: () => CallSite;
  /** Each array once, as written if any launch writes it, and the storage that is held for it. */
  readonly #uses: ArrayUse[] = [];
  readonly #storages: Storage[] = [];
  readonly #records: FaultRecord[] = [];
  #launches: readonly QueuePass[] = [];
  #faults = NO_FAULTS;
  #first: Fence | undefined;

  constructor(subject: string, placement: Placement, site: () => CallSite) {
    this.#subject = subject;
    this.#placement = placement;
    this.#site = site;
  }

  run(launches: readonly PreparedLaunch[], { passes, signal }: CheckedRange): DeviceEvent {
    let paced = false;
    try {
      this.#bind(launches);
      const uses = this.#uses;
      let last = this.#queuePass(0, passes === 1 || signal !== undefined) as Fence;
      const copiesBack = uses.some(({ array, written }) => written && !(array instanceof NDArray));
      if (signal && passes > 1 && !copiesBack) {
        const [queuePass, release] = [this.#queuePass.bind(this), this.#release.bind(this)];
        const outputs = [...this.#outputs, ...this.#records.map(({ storage }) => storage)];
        last = new PacedPasses({ after: last, passes, signal, outputs, queuePass, release });
        paced = true;
      } else for (let pass = 1; pass < passes; pass++) last = this.#queuePass(pass, pass === passes - 1) as Fence;
      const unchecked = launches.some((launch) => launch.unchecked);
      // The embedded device runs a small launch at once, and its records cost less to read than a stack to capture.
      const { succeeded } = last;
      if (succeeded) for (const record of this.#records) record.settleSync();
      this.mayFailLater = !succeeded && (unchecked || this.#records.length > 0);
      if (unchecked && !succeeded) last = new BlamingFence(last, this.#site);
      // Joining many faults reads their records, so it must come after the launches that write them.
      this.#faults = joinFaults(this.#faults, this.#records);
      this.#storages.forEach((storage, at) => {
        if (uses[at].written) storage.faults = faultsLeft(uses[at], storage.faults, this.#faults);
      });
      if (copiesBack) this.#copyBack();
      return new DeviceEvent([{ device: this.#placement.device, first: this.#first, last }], this.#faults);
    } finally {
      if (!paced) this.#release();
    }
  }

  get #outputs(): Storage[] {
    return this.#storages.filter((_, at) => this.#uses[at].written);
  }

  #positionOf({ array }: ArrayUse): number {
    return this.#uses.findIndex((use) => use.array === array);
  }

  #bind(launches: readonly PreparedLaunch[]): void {
    const uses = this.#uses;
    for (const { arrays } of launches) {
      for (const use of arrays) {
        const at = this.#positionOf(use);
        if (at < 0) uses.push(use);
        else if (use.written) uses[at] = use;
      }
    }
    checkNoOverlap(this.#subject, uses);
    const pending = uses.filter(({ array }) => array instanceof NDArray && !array.node.storage);
    if (pending.length > 0) realize(pending.map(({ array }) => (array as NDArray).node));
    this.#faults = faultsRead(uses);
    for (const use of uses) this.#storages.push(storageFor(use, this.#placement));
    const bytes = this.#storages.reduce((sum, storage) => sum + storage.bytes, 0) / launches.length;
    this.#launches = launches.map(({ arrays, explain, bind }) => {
      const record = explain && new FaultRecord(this.#placement.device, blaming(explain, this.#site));
      if (record) this.#records.push(record);
      const buffers = arrays.map((use) => this.#storages[this.#positionOf(use)].buffer);
      return bind(buffers, record?.storage.buffer, bytes);
    });
  }

  #queuePass(pass: number, timed: boolean): Fence | undefined {
    let last: Fence | undefined;
    try {
      for (const launch of this.#launches) {
        last = launch(pass, timed || !this.#first);
        this.#first ??= last;
      }
    } catch (cause) {
      if (!this.#first || !isDeviceFailure(cause)) throw cause;
      const message = `${this.#subject}: ${this.#placement.device.name} failed part of the way. ${cause.message}`;
      const error = new KernelError(message, { cause });
      for (const storage of this.#outputs) storage.faults = [settledFault(error)];
      throw error;
    }
    return last;
  }

  /** A typed array can't throw when it is read, so a failure is thrown here, and leaves the array as it was. */
  #copyBack(): void {
    throwFaultsSync(this.#faults);
    this.#uses.forEach(({ array, written }, at) => {
      if (written && !(array instanceof NDArray)) this.#storages[at].readSync(asBytes(array));
    });
  }

  #release(): void {
    for (const storage of this.#storages) storage.release();
  }
}
