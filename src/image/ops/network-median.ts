// The median of each window, by a network of comparisons. The params are the window's size.

import { isFloat } from "../../core/dtype.js";
import { range, sizeOf } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import { hasNaN } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { type Extent, placesOf, rowsOf, tapsOf } from "./window.js";

/** Batcher's odd-even merge sort. The comparisons behind ranks that nobody reads are pruned from the kernel. */
function sorted(given: readonly Value[]): Value[] {
  const values = [...given];
  const count = values.length;
  for (let run = 1; run < count; run *= 2) {
    for (let gap = run; gap >= 1; gap /= 2) {
      for (let start = gap % run; start + gap < count; start += 2 * gap) {
        for (let low = start; low < Math.min(start + gap, count - gap); low++) {
          const high = low + gap;
          if (Math.floor(low / (2 * run)) !== Math.floor(high / (2 * run))) continue;
          [values[low], values[high]] = [values[low].min(values[high]), values[low].max(values[high])];
        }
      }
    }
  }
  const greatest = given.reduce((most, value) => most.max(value));
  return values.with(-1, greatest);
}

/**
 * Once rows and then columns are sorted, only a band along the anti-diagonal can hold the median. Rows go first because
 * the windows above and below sort the same ones.
 */
function medianOf(pixels: readonly Value[], [height, width]: Extent): Value {
  const rows = rowsOf(pixels, width).map(sorted);
  const rank = (height * width + 1) / 2;
  const band = range(width).flatMap((x) =>
    sorted(rows.map((row) => row[x])).filter((_, y) => (x + 1) * (y + 1) <= rank && (width - x) * (height - y) <= rank),
  );
  const middle = sorted(band)[band.length >> 1];
  return isFloat(middle.type) ? hasNaN(pixels).select(Number.NaN, middle) : middle;
}

export const networkMedian = primitive<Extent>({
  name: "networkMedian",
  kind: "other",
  type: ([{ shape, dtype }], extent) => ({ shape: placesOf(shape, extent), dtype }),
  lower: (_, extent) => ({
    kind: "map",
    name: "median",
    cost: Math.round(sizeOf(extent) ** 1.5),
    reads: (at) => tapsOf(at, extent),
    emit: ({ args }) => [medianOf(args.flat(), extent)],
  }),
});
