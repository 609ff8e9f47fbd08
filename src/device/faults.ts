// Errors that a kernel finds, carried along with its results until someone waits for them or reads them.
import { asBytes } from "../core/dtype.js";
import { decodeFault, FAULT_WORDS } from "../ir/faults.js";
import type { Device } from "./device.js";
import { type Fault, NO_FAULTS, Storage } from "./storage.js";

/** A loop that never reads would pile up unread records, so past this many they are read. */
const MAX_UNSETTLED = 128;

/** `numbers` are the run-time numbers of the array operation that failed. */
export type FaultExplainer = (site: number, value: bigint, numbers?: readonly (number | bigint)[]) => Error;

/** The buffer into which a kernel's `reportFault` writes. */
export class FaultRecord implements Fault {
  readonly storage: Storage;
  outcome: Error | null | undefined;
  readonly #explain: FaultExplainer;

  constructor(device: Device, explain: FaultExplainer) {
    this.storage = Storage.from(device, asBytes(new Int32Array(FAULT_WORDS)));
    this.#explain = explain;
  }

  async settle(): Promise<void> {
    if (this.outcome !== undefined) return;
    const words = new Int32Array(FAULT_WORDS);
    await this.storage.read(asBytes(words));
    this.#conclude(words);
  }

  settleSync(): void {
    if (this.outcome !== undefined) return;
    const words = new Int32Array(FAULT_WORDS);
    this.storage.readSync(asBytes(words));
    this.#conclude(words);
  }

  #conclude(words: Int32Array): void {
    if (this.outcome !== undefined) return;
    const found = decodeFault(words);
    this.outcome = found ? this.#explain(found.site, found.value) : null;
    this.storage.release();
  }
}

function startsWith(all: readonly Fault[], some: readonly Fault[]): boolean {
  if (all !== some) for (let k = some.length - 1; k >= 0; k--) if (all[k] !== some[k]) return false;
  return true;
}

/** The faults of a result that was computed from two things. */
export function joinFaults(a: readonly Fault[], b: readonly Fault[]): readonly Fault[] {
  if (b.length === 0) return a;
  // In a loop, the later of two values mostly has all the faults of the earlier.
  if (startsWith(a, b)) return a;
  if (a.length > 0 && startsWith(b, a)) return b;
  const open = [...new Set([...a, ...b])].filter((fault) => fault.outcome !== null);
  if (open.length <= MAX_UNSETTLED) return open;
  for (const fault of open) fault.settleSync();
  const first = open.find((fault) => fault.outcome);
  return first ? [first] : NO_FAULTS;
}

export function throwFaultsSync(faults: readonly Fault[]): void {
  for (const fault of faults) {
    fault.settleSync();
    if (fault.outcome) throw fault.outcome;
  }
}

export async function throwFaults(faults: readonly Fault[]): Promise<void> {
  await Promise.all(faults.map((fault) => fault.settle()));
  throwFaultsSync(faults);
}
