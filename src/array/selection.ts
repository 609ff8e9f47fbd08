// Reads a list of index items as NumPy does: the box that its slices and numbers select, and the index arrays besides.
import type { DType } from "../core/dtype.js";
import { IndexError } from "../core/errors.js";
import { checkShape, type Shape, sameShape, showShape } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { Region, type Span } from "../graph/region.js";
import type { Rule } from "../graph/rule.js";
import { reshapeRule } from "../graph/views.js";
import { describeValue, NDArray } from "./ndarray.js";
import type { Nested } from "./nested.js";
import { record } from "./record.js";
import { ShapeMemo } from "./shape-memo.js";

/** A range along one axis, as `cl.slice` makes it. */
export class Slice {
  /** The first position, or the start of the axis. */
  readonly start: number | undefined;
  /** The position that it ends before, or the end of the axis. */
  readonly stop: number | undefined;
  /** The distance between positions. A negative one runs backwards. */
  readonly step: number;

  constructor(start: number | undefined, stop: number | undefined, step = 1) {
    const odd = [start, stop, step].find(
      (end) => end !== undefined && !Number.isInteger(end) && Math.abs(end) !== Infinity,
    );
    if (odd !== undefined) throw new IndexError(`A slice takes whole numbers, not ${describeValue(odd)}.`);
    if (step === 0) throw new IndexError("A slice's step can't be 0.");
    this.start = start;
    this.stop = stop;
    this.step = step;
  }
}

/** Python's `start:stop:step`. An end that is null or left out is open, and a negative one counts from the back. */
export function slice(start?: number | null, stop?: number | null, step?: number | null): Slice {
  return new Slice(start ?? undefined, stop ?? undefined, step ?? undefined);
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
  readonly spans: readonly Span[];
  /** The box's. Axes that index arrays pick along are whole in it. */
  readonly shape: Shape;
  readonly picks: readonly AxisPick[];
  /** Where the index arrays' axes go among the others: in their place if they stand together, and else first. */
  readonly picksAt: number;
  /** Whether the box has all the elements, in their order. */
  readonly whole: boolean;
  /** Made on first use. */
  readonly regions: { computed?: Region; pending?: Region };
  reshapeRule: Rule | undefined;
}

const WHOLE = new Slice(undefined, undefined);
const SLICE_TEXT = /^\s*([+-]?\d+)?\s*:\s*([+-]?\d+)?\s*(?::\s*([+-]?\d+)?\s*)?$/;

function parseSlice(text: string): Slice {
  const match = SLICE_TEXT.exec(text);
  if (!match)
    throw new IndexError(`${JSON.stringify(text)} is not a slice. Write one such as "1:-1" or "::2" for each axis.`);
  const number = (digits: string | undefined): number | undefined =>
    digits === undefined ? undefined : Number(digits);
  return new Slice(number(match[1]), number(match[2]), number(match[3]));
}

function spanOf({ start, stop, step }: Slice, size: number, axis: number): Span {
  const [lowest, highest] = step > 0 ? [0, size] : [-1, size - 1];
  const resolve = (end: number): number => Math.min(Math.max(end < 0 ? end + size : end, lowest), highest);
  const first = resolve(start ?? (step > 0 ? 0 : Infinity));
  const distance = (resolve(stop ?? step * Infinity) - first) * Math.sign(step);
  const length = distance > 0 ? Math.floor((distance - 1) / Math.abs(step)) + 1 : 0;
  return { start: first, step: length > 1 ? step : 1, length, axis };
}

export const outOfRange = (index: number | bigint, length: number): IndexError =>
  new IndexError(`Index ${index} is out of range for an axis of length ${length}.`);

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

const selections = new ShapeMemo<Selection>();

export function select(from: Shape, items: readonly IndexItem[]): Selection {
  let key = "";
  for (let k = 0; k < items.length; k++) {
    const item = items[k];
    if (typeof item === "string") key += `${item.length}'${item}`;
    else if (typeof item === "number" || item === null) key += `#${item};`;
    else return readItems(from, items);
  }
  return selections.get(from, key) ?? selections.set(from, key, readItems(from, items));
}

function readItems(from: Shape, items: readonly IndexItem[]): Selection {
  const spare = from.length - items.filter((item) => item !== null && item !== "...").length;
  if (spare < 0) throw tooManyIndices(from.length - spare, from);
  const spans: Span[] = [];
  const shape: number[] = [];
  const picks: AxisPick[] = [];
  const keep = (kept: Slice): void => {
    const span = spanOf(kept, from[spans.length], shape.length);
    spans.push(span);
    shape.push(span.length);
  };
  /** The places in the box at which each run of numbers and index arrays starts. */
  const runs: number[] = [];
  let inRun = false;
  for (const [position, item] of items.entries()) {
    const picking = typeof item === "number" || typeof item === "bigint" || isIndexArray(item);
    if (picking && !inRun) runs.push(shape.length);
    inRun = picking;
    if (item === "...") {
      if (items.indexOf("...") < position) throw new IndexError('An index can have only one "...".');
      for (let k = 0; k < spare; k++) keep(WHOLE);
    } else if (item === null) shape.push(1);
    else if (typeof item === "string") keep(parseSlice(item));
    else if (item instanceof Slice) keep(item);
    else if (isIndexArray(item)) {
      picks.push({ indices: item, axis: shape.length });
      keep(WHOLE);
    } else if (picking) spans.push({ start: checkPosition(item, from[spans.length]), step: 1, length: 1, axis: -1 });
    else
      throw new IndexError(`Can't index with ${describeValue(item)}. Use a number, a slice, null, "..." or an array.`);
  }
  while (spans.length < from.length) keep(WHOLE);
  return {
    spans,
    shape: sameShape(shape, from) ? from : checkShape("get", shape),
    picks,
    picksAt: runs.length === 1 ? runs[0] : 0,
    whole: spans.every(({ length, step }, axis) => length === from[axis] && step === 1),
    regions: {},
    reshapeRule: undefined,
  };
}

export function regionOf(node: Node, { spans, shape, regions }: Selection): Region {
  const source = node.storage ? "computed" : "pending";
  regions[source] ??= new Region(node.shape, spans, shape, source);
  return regions[source];
}

/** The box of a selection, as a view. */
export function boxOf<D extends DType>(a: NDArray<D>, selection: Selection): NDArray<D> {
  const { node } = a;
  const { shape } = selection;
  if (selection.whole || shape.includes(0)) {
    selection.reshapeRule ??= reshapeRule(node.shape, shape);
    return record(selection.reshapeRule, [node], shape, a.dtype);
  }
  const region = regionOf(node, selection);
  return record(region.readRule, [node], shape, a.dtype, region.offsets);
}

/** `get` for items that hold no index array. */
export const sliceOf = <D extends DType>(a: NDArray<D>, items: readonly IndexItem[]): NDArray<D> =>
  boxOf(a, select(a.node.shape, items));
