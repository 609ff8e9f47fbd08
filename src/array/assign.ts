// `set`: gives one array a new value, and leaves every other array as it was.
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, sameShape, showShape, sizeOf } from "../core/shape.js";
import { NO_NUMBERS, type Node } from "../graph/node.js";
import { type Region, SMALL_SHARE, SMALL_WRITE } from "../graph/region.js";
import { scatterInPlaceRule, scatterRule } from "../graph/scatter.js";
import { realize } from "../schedule/run/realize.js";
import type { Operand } from "./elementwise.js";
import { get } from "./indexing.js";
import { filled, positions } from "./make.js";
import { isMask } from "./masks.js";
import { addMethods, describeValue, type Method, NDArray, nodeOf } from "./ndarray.js";
import { fromNested, type Nested } from "./nested.js";
import { astype, where } from "./operators.js";
import { type Overwrite, overwrite } from "./overwrite.js";
import { record, recordReshape, storageOf } from "./record.js";
import { broadcastsTo, broadcastTo, reshape } from "./reshape.js";
import { isScalar, numbersOf, type Scalar } from "./scalar.js";
import { type IndexItem, isIndexArray, regionOf, select } from "./selection.js";
import { upload } from "./upload.js";

/** A few small writes to a pending array, such as a stencil's borders, are fused. More are made in place. */
const MAX_FUSED_WRITES = 8;
/** Below this many elements, copying the array costs less than waiting to check the positions. */
const SCATTERED_IN_PLACE = 2 ** 16;

type Value = NDArray | Scalar;

/** The value in the array's dtype, with no more axes than the selection. */
export function conform(operation: string, value: Value, shape: Shape, dtype: DType): Value {
  if (!(value instanceof NDArray)) return value;
  const own = value.node.shape;
  if (value.dtype === dtype && sameShape(own, shape)) return value;
  const extra = Math.max(0, own.length - shape.length);
  if (sizeOf(own.slice(0, extra)) !== 1 || !broadcastsTo(own.slice(extra), shape)) {
    throw new ShapeError(
      `${operation}: a value of shape ${showShape(own)} doesn't broadcast to the selection's ${showShape(shape)}.`,
    );
  }
  const trimmed = extra > 0 ? reshape(value, own.slice(extra)) : value;
  return trimmed.dtype === dtype ? trimmed : astype(trimmed, dtype);
}

export function spread(operation: string, value: Value, shape: Shape, { dtype, placement }: Node): NDArray {
  if (!(value instanceof NDArray)) return filled(operation, shape, value, dtype, placement);
  return sameShape(value.node.shape, shape) ? value : broadcastTo(value, shape);
}

function pendingWrites(latest: Node): number {
  let count = 0;
  for (let node = latest; node.rule?.name === SMALL_WRITE && count < MAX_FUSED_WRITES; node = node.inputs[0]) count++;
  return count;
}

function setRegion(a: NDArray, region: Region, value: Value): void {
  const { dtype } = a;
  const { offsets, shape } = region;
  const sources = value instanceof NDArray ? [value.node] : [];
  const numbers = value instanceof NDArray ? offsets : [...offsets, ...numbersOf("set", value, dtype)];
  if (region.isSmall && pendingWrites(a.node) >= MAX_FUSED_WRITES) realize([a.node]);
  const inPlace: Overwrite = {
    shape,
    sources,
    numbers,
    rule: (saves) => region.overwriteRule(dtype, sources[0]?.shape, saves),
    undo: (old, next, patch) => old.define(region.writeRule(shape), [next, patch], offsets),
  };
  if (region.isSmall && a.node.storage && overwrite(a, inPlace)) return;
  const rule = sources.length > 0 ? region.writeRule(sources[0].shape) : region.fillRule(dtype);
  a.become(record(rule, [a.node, ...sources], a.node.shape, dtype, numbers));
}

/** `targets` has row-major positions, and `values` the same shape. */
function setPositions(a: NDArray, targets: Node, values: Node, distinct: boolean): void {
  const inPlace: Overwrite = {
    shape: targets.shape,
    sources: [targets, values],
    numbers: NO_NUMBERS,
    rule: (saves) => scatterInPlaceRule(distinct, saves),
    undo: (old, next, patch) => old.define(scatterRule(distinct), [next, targets, patch], NO_NUMBERS),
  };
  // A scatter needs the whole array stored in any case.
  if (a.size >= SCATTERED_IN_PLACE && targets.size <= SMALL_SHARE * a.size && storageOf(a) && overwrite(a, inPlace))
    return;
  a.become(record(scatterRule(distinct), [a.node, targets, values], a.node.shape, a.dtype));
}

/** Whether the index is one bool array over the leading axes. */
function isLeadingMask(items: readonly IndexItem[], shape: Shape): items is [NDArray] {
  const [mask] = items;
  return (
    items.length === 1 &&
    mask instanceof NDArray &&
    mask.dtype === "bool" &&
    sameShape(mask.shape, shape.slice(0, mask.ndim))
  );
}

/**
 * Changes the selected elements, as NumPy's `a[...] = value` does. No other array changes, not even one that was taken
 * from this one and is still to be computed. If an index array repeats a position, the last value wins.
 *
 * @example a.set([":", 2], 5); a.set([a.lt(0)], 0)
 */
export function set(a: NDArray, items: readonly IndexItem[], given: Operand | Nested<Scalar> | ArrayBufferView): void {
  const node = nodeOf("set", a);
  const { shape, dtype, placement } = node;
  if (!Array.isArray(items))
    throw new TypeError(`set: the index is a list, as in set([0, "1:"], 5); got ${describeValue(items)}.`);
  const value = given instanceof NDArray || isScalar(given) ? given : upload(fromNested(given, dtype), placement);

  if (isLeadingMask(items, shape) && (!(value instanceof NDArray) || value.ndim <= shape.length - items[0].ndim)) {
    const [mask] = items;
    const rest = shape.slice(mask.ndim);
    const chosen = spread("set", conform("set", value, rest, dtype), rest, node);
    a.become(
      recordReshape(where(reshape(mask, [...mask.shape, ...rest.map(() => 1)]), chosen, a).node, shape, placement),
    );
    return;
  }
  if (items.some(isIndexArray)) {
    const targets = get(positions(shape, placement), ...items).node;
    const values = spread("set", conform("set", value, targets.shape, dtype), targets.shape, node);
    const distinct = items.some(isMask) && items.filter(isIndexArray).length === 1;
    if (targets.size > 0) setPositions(a, targets, values.node, distinct);
    return;
  }
  const selection = select(shape, items);
  const fitted = conform("set", value, selection.shape, dtype);
  if (selection.whole) a.become(recordReshape(spread("set", fitted, selection.shape, node).node, shape, placement));
  else if (!selection.shape.includes(0)) setRegion(a, regionOf(node, selection), fitted);
}

declare module "./ndarray.js" {
  interface NDArray<D> {
    set: Method<typeof set>;
  }
}
addMethods({ set });
