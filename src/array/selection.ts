// Reads a list of index items as NumPy does: the box that its slices and numbers select, and the index arrays besides.

import { checkShape } from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { IndexError } from "../core/errors.js";
import { MAX_RANK, range, type Shape, sameShape, showShape } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { identified } from "../graph/primitive.js";
import { outOfRange } from "../ops/check-index.js";
import type { Region, Span } from "../ops/region.js";
import { slice } from "../ops/slice.js";
import { bind, reshaped } from "./bind.js";
import { describeValue, NDArray } from "./ndarray.js";
import type { Nested } from "./nested.js";

function checkEnd<T extends number | undefined>(end: T): T {
  if (end === undefined || Number.isInteger(end) || Math.abs(end) === Infinity) return end;
  throw new IndexError(`A slice takes whole numbers, not ${describeValue(end)}.`);
}

/** A range along one axis, as `cl.slice` makes it. */
export class Slice {
  /** The first position, or the start of the axis. */
  readonly start: number | undefined;
  /** The position that it ends before, or the end of the axis. */
  readonly stop: number | undefined;
  /** The distance between positions. A negative one runs backwards. */
  readonly step: number;

  constructor(start: number | undefined, stop: number | undefined, step = 1) {
    if (step === 0) throw new IndexError("A slice's step can't be 0.");
    this.start = checkEnd(start);
    this.stop = checkEnd(stop);
    this.step = checkEnd(step);
  }
}

/** An integer or bool array that picks elements. */
export type IndexArray =
  NDArray | readonly Nested<number>[] | readonly Nested<boolean>[] | (ArrayBufferView & ArrayLike<number | bigint>);

/** A position, a slice such as `"1:-1"` or `"::2"`, `null` for a new axis, `"..."`, or an integer or bool array. */
export type IndexItem = number | bigint | string | Slice | null | IndexArray;

/** An index array, and the axis of the box that it picks along. */
export interface AxisPick {
  readonly indices: IndexArray;
  readonly axis: number;
}

export interface Selection {
  /** The box. Axes that index arrays pick along are whole in it. */
  readonly region: Region;
  /** The lowest positions that the region leaves to run time. */
  readonly offsets: readonly number[];
  readonly picks: readonly AxisPick[];
  /** Where the index arrays' axes go among the others: in their place if they stand together, and else first. */
  readonly picksAt: number;
  /** Whether the box has all the elements, in their order. */
  readonly whole: boolean;
}

/** A slice that leaves out no more than this is taken for part of a stencil, and its start is compiled in. */
const STENCIL_SLACK = { computed: 4, pending: 32 };

const WHOLE = new Slice(undefined, undefined);
const SLICE_TEXT = /^\s*([+-]?\d+)?\s*:\s*([+-]?\d+)?\s*(?::\s*([+-]?\d+)?\s*)?$/;
const MAX_PARSED = 1024;

const parsed = new Map<string, Slice>();

function parseSlice(text: string): Slice {
  const match = SLICE_TEXT.exec(text);
  if (!match)
    throw new IndexError(`${JSON.stringify(text)} is not a slice. Write one such as "1:-1" or "::2" for each axis.`);
  const [start, stop, step] = match.slice(1).map((digits) => (digits === undefined ? undefined : Number(digits)));
  if (parsed.size >= MAX_PARSED) parsed.clear();
  return parsed.set(text, new Slice(start, stop, step)).get(text) as Slice;
}

export const tooManyIndices = (count: number, shape: Shape): IndexError =>
  new IndexError(`There are ${count} indices for an array of shape ${showShape(shape)}.`);

/** A position from the front. */
export function checkPosition(index: number | bigint, length: number): number {
  if (typeof index === "number" && (index | 0) === index && index >= 0 && index < length) return index | 0;
  if (!Number.isInteger(Number(index)))
    throw new IndexError(`An index must be a whole number, not ${describeValue(index)}.`);
  if (index < -length || index >= length) throw outOfRange(index, length);
  return Number(index) + (index < 0 ? length : 0);
}

export const isIndexArray = (item: unknown): item is IndexArray =>
  typeof item === "object" &&
  !(item instanceof Slice) &&
  (item instanceof NDArray || Array.isArray(item) || ArrayBuffer.isView(item));

function sliceFrom(item: unknown): Slice {
  if (item instanceof Slice) return item;
  if (typeof item === "string") return parsed.get(item) ?? parseSlice(item);
  throw new IndexError(`Can't index with ${describeValue(item)}. Use a number, a slice, null, "..." or an array.`);
}

/** An end of a slice as a position, which may be one beyond the axis in the slice's direction. */
function resolveEnd(end: number, size: number, step: number): number {
  const beyond = step > 0 ? 0 : -1;
  return Math.min(Math.max(end < 0 ? end + size : end, beyond), size + beyond);
}

const NO_PICKS: readonly AxisPick[] = [];

/** Spans of step 1 whose start is left to run time, or is near the front. Sharing them makes a loop's slices and plans cheaper to find. */
const usualSpans: (Span | undefined)[] = [];

function spanOf(axis: number, step: number, lowest: number): Span {
  if (step !== 1) return { axis, step, lowest };
  const key = (lowest + 1) * (MAX_RANK + 1) + axis + 1;
  while (usualSpans.length <= key) usualSpans.push(undefined);
  usualSpans[key] ??= identified({ axis, step, lowest });
  return usualSpans[key];
}

/** Reused, so that the lists which a node keeps are no longer than they must be. */
const offsets: number[] = [];

/** One element, by the rank of its array. */
const ELEMENTS: readonly Region[] = range(MAX_RANK + 1).map((rank) =>
  identified({ shape: [], spans: range(rank).map(() => spanOf(-1, 1, -1)) }),
);

/** Loops over single elements spend most of their time here. */
function selectElement(from: Shape, items: readonly IndexItem[]): Selection | undefined {
  for (let k = 0; k < items.length; k++) if (typeof items[k] !== "number") return undefined;
  const offsets: number[] = new Array(items.length);
  for (let k = 0; k < items.length; k++) offsets[k] = checkPosition(items[k] as number, from[k]);
  return { region: ELEMENTS[items.length], offsets, picks: NO_PICKS, picksAt: 0, whole: false };
}

export const select = (source: Node, items: readonly IndexItem[]): Selection =>
  (items.length === source.shape.length && source.size > 1 && selectElement(source.shape, items)) ||
  selectBox(source, items);

function selectBox(source: Node, items: readonly IndexItem[]): Selection {
  const from = source.shape;
  let spare = from.length;
  let rank = from.length;
  for (let k = 0; k < items.length; k++) {
    const item = items[k];
    if (item === null) rank++;
    else if (item !== "...") spare--;
    if (typeof item === "number" || typeof item === "bigint") rank--;
  }
  if (spare < 0) throw tooManyIndices(from.length - spare, from);
  if (rank > MAX_RANK) checkShape(Array(rank).fill(1));
  const shape: number[] = new Array(rank);
  const spans: Span[] = new Array(from.length);
  const fixedSlack = source.storage ? STENCIL_SLACK.computed : STENCIL_SLACK.pending;
  let picks = NO_PICKS;
  let whole = true;
  let picksAt = 0;
  let runs = 0;
  let inRun = false;
  /** Whole axes that an ellipsis, or the end of the items, still stands for. */
  let skipped = 0;
  let axis = 0;
  let next = 0;
  let count = 0;
  for (let position = 0; position < items.length || axis < from.length; ) {
    const item = skipped > 0 || position === items.length ? WHOLE : items[position++];
    const isPosition = typeof item === "number" || typeof item === "bigint";
    const picking = isPosition || isIndexArray(item);
    if (skipped > 0) skipped--;
    if (picking && !inRun) picksAt = ++runs === 1 ? next : 0;
    inRun = picking;
    if (item === null) shape[next++] = 1;
    else if (item === "...") {
      if (items.indexOf("...") < position - 1) throw new IndexError('An index can have only one "...".');
      skipped = spare;
    } else {
      const size = from[axis];
      let first = 0;
      let step = 1;
      let length = 1;
      if (isPosition) first = checkPosition(item, size);
      else {
        if (picking) picks = [...picks, { indices: item, axis: next }];
        const { start, stop, step: given } = picking ? WHOLE : sliceFrom(item);
        first = resolveEnd(start ?? (given > 0 ? 0 : size), size, given);
        const distance =
          (resolveEnd(stop ?? (given > 0 ? size : -size - 1), size, given) - first) * (given > 0 ? 1 : -1);
        length = distance <= 0 ? 0 : given === 1 ? distance : Math.floor((distance - 1) / Math.abs(given)) + 1;
        step = length > 1 ? given : 1;
        shape[next++] = length;
      }
      const lowest = step > 0 ? first : first + step * (length - 1);
      const slack = size - 1 - Math.abs(step) * (length - 1);
      const isFixed = slack <= fixedSlack && 2 * slack <= length;
      const own = isPosition ? -1 : next - 1;
      if (!isFixed) offsets[count++] = lowest;
      spans[axis++] = spanOf(own, step, isFixed ? lowest : -1);
      whole &&= length === size && step === 1;
    }
  }
  return { region: { shape, spans }, offsets: offsets.slice(0, count), picks, picksAt, whole };
}

/** The box of a selection, as a view. */
export function boxOf<D extends DType>(a: NDArray<D>, { region, offsets, whole }: Selection): NDArray<D> {
  if (!whole) return bind(slice, region, [a.node], offsets);
  return reshaped(a, sameShape(region.shape, a.node.shape) ? a.node.shape : region.shape);
}

/** `get` for items that hold no index array. */
export const sliceOf = <D extends DType>(a: NDArray<D>, items: readonly IndexItem[]): NDArray<D> =>
  boxOf(a, select(a.node, items));
