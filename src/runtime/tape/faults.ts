// Errors that a tape's instructions find. All share one table, with a record for each instruction that can fail.
import { asBytes } from "../../core/dtype.js";
import type { Device } from "../../device/device.js";
import { type FaultExplainer, joinFaults } from "../../device/faults.js";
import { type Fault, NO_FAULTS, Storage } from "../../device/storage.js";
import { decodeFault, FAULT_WORDS } from "../../ir/faults.js";

/** The records that would spoil a value: one, or those of two other values. Joining is then as cheap however many there are. */
export type Suspects = number | readonly [Suspects, Suspects];

export const joinSuspects = (a: Suspects | undefined, b: Suspects | undefined): Suspects | undefined =>
  a === undefined || a === b ? b : b === undefined ? a : [a, b];

export class FaultTable {
  storage: Storage | undefined;
  #explainers: FaultExplainer[] = [];
  /** Once the table has been read: the errors, by their records. */
  #errors: Map<number, Error> | undefined;

  /** Gives the new record's number. */
  add(explain: FaultExplainer): number {
    return this.#explainers.push(explain) - 1;
  }

  /** Makes the table, once all records have been added. */
  open(device: Device): Storage {
    this.storage = Storage.from(device, this.#blank());
    return this.storage;
  }

  /** What spoils a result, given what spoils its inputs. */
  faultsOf(suspects: Suspects | undefined, inherited = NO_FAULTS): readonly Fault[] {
    if (suspects === undefined || this.#errors?.size === 0) return inherited;
    const outcome = (): Error | null | undefined => this.#errors && this.#firstError(suspects);
    const fault: Fault = {
      get outcome() {
        return outcome();
      },
      settle: async () => {
        const words = this.#blank();
        if (!this.#errors) await this.storage?.read(asBytes(words));
        this.#conclude(words);
      },
      settleSync: () => this.settleSync(),
    };
    return joinFaults(inherited, [fault]);
  }

  settleSync(): void {
    if (this.#errors) return;
    const words = this.#blank();
    this.storage?.readSync(asBytes(words));
    this.#conclude(words);
  }

  #blank(): Int32Array {
    return new Int32Array(FAULT_WORDS * this.#explainers.length);
  }

  #conclude(words: Int32Array): void {
    if (this.#errors) return;
    this.#errors = new Map();
    for (const [record, explain] of this.#explainers.entries()) {
      const found = words[FAULT_WORDS * record] !== 0 && decodeFault(words.subarray(FAULT_WORDS * record));
      if (found) this.#errors.set(record, explain(found.site, found.value));
    }
    this.#explainers = [];
    this.storage?.release();
  }

  #firstError(suspects: Suspects): Error | null {
    if (this.#errors?.size === 0) return null;
    const reached = new Set([suspects]);
    for (const each of reached) if (typeof each !== "number") reached.add(each[0]).add(each[1]);
    return [...(this.#errors ?? [])].find(([record]) => reached.has(record))?.[1] ?? null;
  }
}
