// How a kernel reports a bad index: the first failure fills in a small record, which the host reads later.
import type { Builder } from "./builder.js";
import type { Memory } from "./kernel.js";
import type { Operand, Value } from "./value.js";

/** A record is this many int32, zero at the start: the site plus one, then the low and high half of the value. */
export const FAULT_WORDS = 3;

export function reportFault(
  b: Builder,
  record: Memory,
  site: Operand,
  value: Value,
  wordAt: (word: number) => Operand = (word) => word,
): void {
  b.if(
    b
      .atomic("compareExchange", record, wordAt(0), typeof site === "number" ? site + 1 : b.apply("plus", site, 1), 0)
      .eq(0),
    () => {
      const wide = value.cast("int64");
      b.store(record, wordAt(1), wide.cast("int32"));
      b.store(record, wordAt(2), wide.shr(32).cast("int32"));
    },
  );
}

/** What a record says, or undefined if nothing failed. */
export function decodeFault(words: Int32Array): { site: number; value: bigint } | undefined {
  if (words[0] === 0) return undefined;
  return { site: words[0] - 1, value: (BigInt(words[2]) << 32n) | BigInt(words[1] >>> 0) };
}
