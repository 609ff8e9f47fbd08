// Checks that remain in the kernel, because the ranges could not prove them. An item that fails one reports where,
// and with what value, and stops.
import type { Label, Variable } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import type { Read } from "./call.js";
import type { Context } from "./context.js";
import { excerpt } from "./source.js";

/** Gives the number that a launch passed for one of the translation's sources. */
export type PassedNumbers = (source: Read) => number;

/** The error's message, from the value that the work-item reported. */
export type FaultMessage = (value: bigint, passed: PassedNumbers) => string;

export type Report = (site: number, value: Value) => void;

/** A work-item that continues after this many failures is probably in a loop that will never end. */
const MAX_FAILURES = 2 ** 16;

export class Checks {
  readonly sites: FaultMessage[] = [];
  /**
   * Whether a work-item must continue after a failure, to meet its group at the barriers. It then goes on with a harmless
   * value, which must lie in the range that the translator gave the real one.
   */
  continuesAfterFault = false;
  readonly #cx: Context;
  #item: { exit: Label; failures: Variable; report: Report } | undefined;

  constructor(cx: Context) {
    this.#cx = cx;
  }

  /** Builds one item's work. */
  around(report: Report, work: () => void): void {
    const { b } = this.#cx;
    const failures = b.variable(b.int(0));
    b.block((exit) => {
      this.#item = { exit, failures, report };
      work();
    }, true);
  }

  require(ok: Value, message: FaultMessage, noted?: Value): void {
    const { b, flow, place, settings } = this.#cx;
    if (ok.known || flow.dryRuns > 0 || !this.#item) return;
    const { exit, failures, report } = this.#item;
    const number = this.sites.length;
    this.sites.push((found, passed) => `${settings.subject}: ${message(found, passed)}\n${excerpt(place)}`);
    b.if(ok.not(), () => {
      report(number, noted ?? b.int(0));
      if (this.continuesAfterFault) {
        b.set(failures, b.get(failures).add(1));
        b.breakIf(b.get(failures).gt(MAX_FAILURES), exit);
      } else b.break(exit);
    });
  }

  /** A check whose message needs no values. */
  demand(ok: Value, message: string): void {
    this.require(ok, () => message);
  }

  /** A value that has been checked, with `harmless` in its place for a work-item that continues. */
  checked(ok: Value, value: Value, harmless: Value | number): Value {
    return this.continuesAfterFault ? ok.select(value, harmless) : value;
  }
}
