// Reads a list of index items as NumPy does: the box that its slices and numbers select, and the index arrays besides.
import { checkShape } from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { IndexError } from "../core/errors.js";
import { MAX_RANK, type Shape, sameShape, showShape } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { outOfRange } from "../ops/check-index.js";
import type { Region, Span } from "../ops/region.js";
import { slice } from "../ops/slice.js";
import { bind, reshaped } from "./bind.js";
import { describeValue, NDArray } from "./ndarray.js";
import type { Nested } from "./nested.js";

export { outOfRange }; // LEGACY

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
  if (!Number.isInteger(Number(index)))
    throw new IndexError(`An index must be a whole number, not ${describeValue(index)}.`);
  if (index < -length || index >= length) throw outOfRange(index, length);
  return Number(index) + (index < 0 ? length : 0);
}

export const isIndexArray = (item: unknown): item is IndexArray =>
  item instanceof NDArray || Array.isArray(item) || ArrayBuffer.isView(item);

/** An end of a slice as a position, which may be one beyond the axis in the slice's direction. */
function resolveEnd(end: number, size: number, step: number): number {
  const beyond = step > 0 ? 0 : -1;
  return Math.min(Math.max(end < 0 ? end + size : end, beyond), size + beyond);
}

export function select(source: Node, items: readonly IndexItem[]): Selection {
  const from = source.shape;
  let spare = from.length;
  for (let k = 0; k < items.length; k++) if (items[k] !== null && items[k] !== "...") spare--;
  if (spare < 0) throw tooManyIndices(from.length - spare, from);
  const shape: number[] = [];
  const spans: Span[] = [];
  const offsets: number[] = [];
  const picks: AxisPick[] = [];
  let [whole, picksAt, runs, inRun] = [true, 0, 0, false];
  const add = (axis: number, first: number, step: number, length: number): void => {
    const size = from[spans.length];
    const lowest = Math.min(first, first + step * (length - 1));
    const slack = size - 1 - Math.abs(step) * (length - 1);
    const isFixed = slack <= (source.storage ? STENCIL_SLACK.computed : STENCIL_SLACK.pending) && 2 * slack <= length;
    if (!isFixed) offsets.push(lowest);
    spans.push({ axis, step, lowest: isFixed ? lowest : -1 });
    whole &&= length === size && step === 1;
  };
  const keep = ({ start, stop, step }: Slice): void => {
    const size = from[spans.length];
    const first = resolveEnd(start ?? (step > 0 ? 0 : size), size, step);
    const distance = (resolveEnd(stop ?? (step > 0 ? size : -size - 1), size, step) - first) * Math.sign(step);
    const length = distance > 0 ? Math.floor((distance - 1) / Math.abs(step)) + 1 : 0;
    add(shape.push(length) - 1, first, length > 1 ? step : 1, length);
  };
  for (let position = 0; position < items.length; position++) {
    const item = items[position];
    const isPosition = typeof item === "number" || typeof item === "bigint";
    const picking = isPosition || (typeof item === "object" && !(item instanceof Slice) && isIndexArray(item));
    if (picking && !inRun) picksAt = ++runs === 1 ? shape.length : 0;
    inRun = picking;
    if (isPosition) add(-1, checkPosition(item, from[spans.length]), 1, 1);
    else if (item === "...") {
      if (items.indexOf("...") < position) throw new IndexError('An index can have only one "...".');
      for (let k = 0; k < spare; k++) keep(WHOLE);
    } else if (item === null) shape.push(1);
    else if (typeof item === "string") keep(parsed.get(item) ?? parseSlice(item));
    else if (item instanceof Slice) keep(item);
    else if (picking) {
      picks.push({ indices: item, axis: shape.length });
      keep(WHOLE);
    } else
      throw new IndexError(`Can't index with ${describeValue(item)}. Use a number, a slice, null, "..." or an array.`);
  }
  while (spans.length < from.length) keep(WHOLE);
  if (shape.length > MAX_RANK) checkShape(shape);
  return { region: { shape, spans }, offsets, picks, picksAt, whole };
}

/** The box of a selection, as a view. */
export function boxOf<D extends DType>(a: NDArray<D>, { region, offsets, whole }: Selection): NDArray<D> {
  if (!whole) return bind(slice, region, [a.node], offsets);
  return reshaped(a, sameShape(region.shape, a.node.shape) ? a.node.shape : region.shape);
}

/** `get` for items that hold no index array. */
export const sliceOf = <D extends DType>(a: NDArray<D>, items: readonly IndexItem[]): NDArray<D> =>
  boxOf(a, select(a.node, items));
