// The median filter: a network of comparisons for small windows, and counting for large ones.
import { filled } from "../array/make.js";
import type { NDArray } from "../array/ndarray.js";
import { numbersOf } from "../array/scalar.js";
import { bytesOf, type DType, isFloat, signedOfBytes, unsignedOfBytes } from "../core/dtype.js";
import { checkOptions } from "../core/options.js";
import { range } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import type { State } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import { fromKey, keyOf } from "../routines/order/keys.js";
import { asStep, checkWindow, type Image, imageOf, resultOf, step } from "./image.js";
import { slidingMedianRule } from "./sliding-median.js";
import {
  filterWindows,
  rowsOf,
  slide,
  tap,
  WINDOW_OPTIONS,
  type WindowOptions,
  walkOver,
  windowRule,
} from "./window.js";

/** The largest window for a sorting network. Past it, uint8 uses a sliding histogram and other types a binary search. */
const LARGEST_NETWORK = { bytes: 7, others: 9 };
/** Keeps the count of a window's pixels within 16 bits. */
const LARGEST_MEDIAN = 255;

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
  return values.with(
    -1,
    given.reduce((greatest, value) => greatest.max(value)),
  );
}

/**
 * Once rows and then columns are sorted, only a band along the anti-diagonal can hold the median. Rows go first because
 * the windows above and below sort the same ones.
 */
function medianOf(pixels: readonly Value[], size: number): Value {
  const rows = rowsOf(pixels, size).map(sorted);
  const rank = (size * size + 1) / 2;
  const band = range(size).flatMap((x) =>
    sorted(rows.map((row) => row[x])).filter((_, y) => (x + 1) * (y + 1) <= rank && (size - x) * (size - y) <= rank),
  );
  const middle = sorted(band)[band.length >> 1];
  if (!isFloat(middle.type)) return middle;
  const hasNaN = pixels.map((pixel) => pixel.isNaN()).reduce((any, each) => any.or(each));
  return hasNaN.select(Number.NaN, middle);
}

const networkRule = (size: number): Rule =>
  windowRule("median", [size, size], () => ({
    name: "median",
    cost: size ** 3,
    emit: (pixels) => medianOf(pixels, size),
  }));

const keyTypeOf = (dtype: ScalarType): ScalarType => unsignedOfBytes(bytesOf(dtype));
const topBitOf = (dtype: ScalarType): bigint => 1n << BigInt(8 * bytesOf(dtype) - 1);

/** The search counts up from 0 in unsigned integers, and sort keys are signed. */
const signedKey = (trial: Value): Value => trial.xor(topBitOf(trial.type)).cast(signedOfBytes(bytesOf(trial.type)));

/** Counts the window's pixels whose keys are below input 1. With a NaN among them, it gives 0. */
const countRule = (size: number): Rule =>
  ruleFor(`median count ${size}`, () => {
    const { length, places } = walkOver([size, size]);
    const combine = (a: State, b: State): State => [a[0].add(b[0]), a[1].or(b[1])];
    return {
      kind: "reduce",
      name: "median",
      length,
      reads: (at, position) => [{ input: 1, at }, ...places(position).map(([y, x]) => tap(at, y, x))],
      reducer: {
        types: ["uint16", "bool"],
        identity: [0, 0],
        lift: ([[trial], ...pixels]) =>
          pixels
            .map(([pixel]): State => [keyOf(pixel).lt(signedKey(trial)).cast("uint16"), pixel.isNaN()])
            .reduce(combine),
        combine,
        finish: ([count, hasNaN]) => [hasNaN.select(0, count)],
      },
    };
  });

/** A step of the search: clears `bit` if too many pixels are below the trial, and sets the next. The last gives the pixel. */
const narrowRule = (size: number, dtype: ScalarType, last: boolean): Rule =>
  ruleFor(`median narrow ${size} ${dtype} ${last}`, () => ({
    kind: "map",
    name: "median",
    cost: 4,
    scalarTypes: [keyTypeOf(dtype)],
    emit({ args: [[trial], [count]], scalars: [bit] }) {
      const key = count.gt((size * size) >> 1).select(trial.xor(bit), trial);
      return [last ? fromKey(signedKey(key), dtype) : key.or(bit.shr(1))];
    },
  }));

/** Finds the median's key bit by bit. A window with a NaN ends with all bits set, which is a NaN's key. */
function search(image: Image, size: number): Image {
  const { dtype, placement } = image;
  const shape = image.shape.map((length, axis) => (axis < 2 ? length - size + 1 : length));
  const keyType = keyTypeOf(dtype);
  let trial = asStep(filled("median", shape, topBitOf(dtype), keyType, placement));
  for (let bit = topBitOf(dtype); bit > 0n; bit >>= 1n) {
    const counts = step(countRule(size), [image, trial], shape, "uint16");
    const last = bit === 1n;
    const numbers = numbersOf("median", bit, keyType);
    trial = step(narrowRule(size, dtype, last), [trial, counts], shape, last ? dtype : keyType, numbers);
  }
  return trial;
}

/** The middle pixel, by value, of each `size` by `size` window, or NaN if it has one. `size` is at most 255. */
export function median<D extends DType>(img: NDArray<D>, size: number, options: WindowOptions = {}): NDArray<D> {
  checkOptions("median", options, WINDOW_OPTIONS);
  const source = imageOf("median", img);
  checkWindow("median", size, LARGEST_MEDIAN);
  const medians = filterWindows("median", source, [size, size], options, (image) => {
    const isBytes = image.dtype === "uint8";
    if (!isBytes && size > LARGEST_NETWORK.others) return search(image, size);
    const rule = isBytes && size > LARGEST_NETWORK.bytes ? slidingMedianRule(size) : networkRule(size);
    return slide(rule, [image], [size, size], image.dtype);
  });
  return resultOf(medians);
}
