// Multiplies float64 slices on matrix units, four depths a step. Each step's operands are loaded during the one before,
// across the barrier too, so that the units never wait for local memory.

import { Register } from "../../codegen/variables.js";
import { range } from "../../core/shape.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Multiply } from "./engine.js";
import { type AddProducts, addToRows, type Fragments, loadedColumns } from "./fragments.js";

const STEP_DEPTH = 4;

export const multiplyDoubles: Multiply = (b, { left, right, side, depth: sliceDepth }, share, sums) => {
  const steps = sliceDepth / STEP_DEPTH;
  const add: AddProducts = (pairs, sum) =>
    pairs.reduce((total, [x, y]) => b.intrinsic("matrixMultiplyAdd", "float64", [x, y, total], 4), sum);
  const fragmentsOf = (lines: readonly Element[]): Fragments =>
    lines[0].map((_, part) => [b.pack(lines.map((line) => line[part]))]);
  /** An element of each of the item's rows, and then of each column that it loads. */
  const load = (copy: Value, step: number): Element[] => {
    const depth = b
      .localId()
      .and(3)
      .plus(step * STEP_DEPTH);
    const columns = loadedColumns(b, share, side).flatMap((column) => right.strip(copy, column, depth));
    return [...share.tops.flatMap((top) => left.strip(copy, top, depth)), ...columns];
  };
  const carried = load(b.int(0), 0).map((element) => new Register(b, element));

  return ({ copy, refill, handOver }) => {
    let operands = carried.map((register) => register.get());
    for (const step of range(steps)) {
      const next = step === steps - 1 ? load(handOver(), 0) : load(copy, step + 1);
      const columns = operands.slice(sums.length).map((column) => fragmentsOf([column]));
      for (let i = 0; i < sums.length; i += 2) {
        addToRows(b, add, fragmentsOf(operands.slice(i, i + 2)), columns, sums.slice(i, i + 2), side);
        if (step === steps - 2 && i === 0) refill();
      }
      operands = next;
    }
    for (const [k, register] of carried.entries()) register.set(operands[k]);
  };
};
