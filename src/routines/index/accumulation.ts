import type { RoutineKernel } from "../../graph/routine.js";
import type { Index } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";

export interface Accumulation {
  /** Shown in kernels' names. */
  readonly name: string;
  readonly copies: number;
  /** Whether a position may be -1, which passes its row over. All others are in range. */
  readonly skips: boolean;
}

/** Calls `body` with the target's row for one row of values, unless that is passed over. */
export function withRow(k: RoutineKernel, { skips }: Accumulation, source: Index, body: (row: Value) => void): void {
  const row = k.read(1, [source])[0].cast(k.indexType);
  if (skips) k.b.if(row.ge(0), () => body(row));
  else body(row);
}
