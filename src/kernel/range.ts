// Checks a run's range, and cuts it into the boxes that are launched.

import { NDArray } from "../array/ndarray.js";
import { type WithSizesRead, withSizesRead } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkOptions, checkWhole } from "../core/check.js";
import { sizeOf } from "../core/shape.js";
import type { Triple } from "../ir/kernel.js";
import type { Box } from "../lang/call.js";
import type { KernelRange, RangeOptions, Sizes } from "./types.js";

export interface CheckedRange {
  readonly dimensions: number;
  readonly global: Triple;
  readonly local: Triple | undefined;
  readonly offset: Triple;
  readonly passes: number;
  readonly signal: AbortSignal | undefined;
}

const ORIGIN: Triple = [0, 0, 0];
const OPTIONS = ["global", "local", "offset", "passes", "signal"];
/** 256 items, by the number of dimensions. The same on every device, since a kernel can see it. */
const USUAL_GROUPS: readonly Triple[] = [
  [256, 1, 1],
  [32, 8, 1],
  [16, 4, 4],
];
/** Ids within a launch are int32, and GPUs count only so many groups along y and z. */
const MAX_LAUNCH_ITEMS = 2 ** 30;
const MAX_LAUNCH_ROWS = 65535;
const MAX_ITEMS = 2 ** 48;

export const eachAxis = (size: (dimension: number) => number): Triple => [size(0), size(1), size(2)];
const countOf = (sizes: Sizes): number => (Array.isArray(sizes) ? sizes.length : 1);

export function checkRange(given: KernelRange): CheckedRange {
  const hasOptions =
    typeof given === "object" && given !== null && !Array.isArray(given) && !(given instanceof NDArray);
  if (hasOptions) checkOptions(given, OPTIONS);
  const {
    global,
    local,
    offset,
    passes = 1,
    signal,
  } = withSizesRead(hasOptions ? given : { global: given }) as WithSizesRead<RangeOptions>;
  const dimensions = countOf(global);
  if (dimensions < 1 || dimensions > 3) throw new RangeError(named(`a range has 1 to 3 sizes, not ${dimensions}.`));
  const triple = (name: string, sizes: Sizes, least: number, absent: number): Triple => {
    if (countOf(sizes) !== dimensions) {
      throw new RangeError(named(`${name} needs as many sizes as the range has, ${dimensions}; got [${sizes}].`));
    }
    return eachAxis((d) =>
      d < dimensions ? checkWhole(name, Array.isArray(sizes) ? sizes[d] : sizes, least) : absent,
    );
  };
  const range: CheckedRange = {
    dimensions,
    global: triple("the range", global, 0, 1),
    local: local === undefined ? undefined : triple("local", local, 1, 1),
    offset: offset === undefined ? ORIGIN : triple("offset", offset, 0, 0),
    passes: checkWhole("passes", passes, 0),
    signal,
  };
  if (sizeOf(range.global) > MAX_ITEMS || Math.max(...range.offset) > MAX_ITEMS) {
    throw new RangeError(named(`a range's size and offset are at most 2^48. Give each item a loop instead.`));
  }
  if (signal !== undefined && typeof signal?.aborted !== "boolean")
    throw new TypeError(named(`signal must be an AbortSignal.`));
  return range;
}

/** The group size that a kernel sees. By default, one with barriers or local memory gets a size that divides the range. */
export function localSizeOf({ local, global, dimensions }: CheckedRange, cooperates: boolean): Triple {
  const usual = USUAL_GROUPS[dimensions - 1];
  if (local || !cooperates) return local ?? usual;
  return eachAxis((d) => {
    let size = usual[d];
    while (global[d] % size !== 0) size /= 2;
    return size;
  });
}

/** With `exact`, the groups of a box are all of one size, so smaller ones at the ends get boxes of their own. */
export function boxesOf(global: Triple, local: Triple, exact: boolean): Box[] {
  const [xs, ys, zs] = global.map((count, d) => {
    const most =
      Math.max(1, Math.min(d === 0 ? Infinity : MAX_LAUNCH_ROWS, Math.floor(MAX_LAUNCH_ITEMS / local[d]))) * local[d];
    const whole = exact ? count - (count % local[d]) : count;
    const stretches: [number, number][] = [];
    for (let start = 0; start < whole; start += most) stretches.push([start, Math.min(most, whole - start)]);
    if (whole < count) stretches.push([whole, count - whole]);
    return stretches;
  });
  const boxes: Box[] = [];
  for (const z of zs)
    for (const y of ys) for (const x of xs) boxes.push({ origin: [x[0], y[0], z[0]], size: [x[1], y[1], z[1]] });
  return boxes;
}
