// Reading parts of arrays, by slices and by arrays of positions.
import { type DType, isInteger } from "../core/dtype.js";
import { DTypeError, IndexError, ShapeError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { broadcastShapes, checkAxis, checkShape, type Shape, showShape } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { broadcastCoords } from "../graph/symbolic.js";
import { isMask, resolveMasks } from "./masks.js";
import { addMethods, type Method, NDArray, nodeOf } from "./ndarray.js";
import { fromNested } from "./nested.js";
import { record, recordReshape } from "./record.js";
import { flatten } from "./reshape.js";
import {
  type AxisPick,
  boxOf,
  checkPosition,
  type IndexArray,
  type IndexItem,
  outOfRange,
  select,
} from "./selection.js";
import { upload } from "./upload.js";

/** The one axis that an operation works along. */
export interface AxisOptions {
  /** Negative ones count from the last. */
  axis?: number;
}

/** An index array on the device. One from the host is checked at once, and its negative positions are resolved. */
export function indicesOnDevice(indices: IndexArray, length: number, placement: Placement): NDArray {
  const notIntegers = (dtype: DType): Error =>
    new DTypeError(`An index array must hold integers, not ${dtype}. Convert it with astype("int32").`);
  if (indices instanceof NDArray) {
    if (!isInteger(indices.dtype)) throw notIntegers(indices.dtype);
    if (length === 0 && indices.size > 0) throw new IndexError("An axis of length 0 has no elements to pick.");
    return indices;
  }
  const { data, shape, dtype } = fromNested(indices, undefined);
  if (dtype !== "float64" && dtype !== "float32" && !isInteger(dtype)) throw notIntegers(dtype);
  const positions = Array.from<number | bigint, number>(data, (index) => checkPosition(index, length));
  if (length > 2 ** 31)
    return upload({ data: BigInt64Array.from(positions, BigInt), shape, dtype: "int64" }, placement);
  return upload({ data: Int32Array.from(positions), shape, dtype: "int32" }, placement);
}

/** Picks along `axes` by index arrays of `shapes`, whose `rank` common axes stand in the result from `first` on. */
function pickRule(
  from: Shape,
  axes: readonly number[],
  shapes: readonly Shape[],
  first: number,
  rank: number,
  checked: boolean,
): Rule {
  return ruleFor(`pick ${from} ${axes} ${shapes.join(";")} ${first} ${rank} ${checked}`, () => ({
    kind: "gather",
    name: "take",
    lengths: axes.map((axis) => from[axis]),
    explainFault: checked ? (site, index) => outOfRange(index, from[axes[site]]) : undefined,
    picks: (at) =>
      shapes.map((shape, k) => ({ input: k + 1, at: broadcastCoords(at.slice(first, first + rank), shape) })),
    source(at, picked) {
      const others = at.toSpliced(first, rank);
      return from.map((_, axis) => picked[axes.indexOf(axis)] ?? others.shift());
    },
  }));
}

function pick<D extends DType>(a: NDArray<D>, picks: readonly AxisPick[], first: number): NDArray<D> {
  const { node } = a;
  const inputs = picks.map(({ indices, axis }) => indicesOnDevice(indices, node.shape[axis], node.placement).node);
  const axes = picks.map(({ axis }) => axis);
  const common = inputs.reduce<Shape>((shape, input) => broadcastShapes("get", shape, input.shape), []);
  const shape = checkShape("get", node.shape.filter((_, axis) => !axes.includes(axis)).toSpliced(first, 0, ...common));
  const checked = picks.some(({ indices }) => indices instanceof NDArray);
  const rule = pickRule(
    node.shape,
    axes,
    inputs.map((input) => input.shape),
    first,
    common.length,
    checked,
  );
  return record(rule, [node, ...inputs], shape, a.dtype);
}

/**
 * The elements that an index selects, as in NumPy's `a[...]`. The result is a copy, made only when it is needed. A mask
 * makes the call block, since the shape then depends on the data.
 *
 * @example a.get("1:-1", 0); a.get("...", null); a.get([4, 0, 2]); a.get(a.gt(0))
 */
export function get<D extends DType>(a: NDArray<D>, ...items: IndexItem[]): NDArray<D> {
  const node = nodeOf("get", a);
  if (items.some(isMask)) {
    const resolved = resolveMasks(node, items);
    return get(recordReshape<D>(node, resolved.shape), ...resolved.items);
  }
  const selection = select(node.shape, items);
  const box = boxOf(a, selection);
  return selection.picks.length > 0 ? pick(box, selection.picks, selection.picksAt) : box;
}

/** The elements at `indices` along an axis, or without one, in the flattened array. */
export function take<D extends DType>(
  a: NDArray<D>,
  indices: IndexArray | number,
  options: AxisOptions = {},
): NDArray<D> {
  checkOptions("take", options, ["axis"]);
  nodeOf("take", a);
  const source = options.axis === undefined ? flatten(a) : a;
  const axis = checkAxis("take", options.axis ?? 0, source.ndim);
  return typeof indices === "number"
    ? get(source, ...Array(axis).fill(":"), indices)
    : pick(source, [{ indices, axis }], axis);
}

const alongRule = (from: Shape, indices: Shape, axis: number): Rule =>
  ruleFor(`along ${from} ${indices} ${axis}`, () => ({
    kind: "gather",
    name: "take",
    lengths: [from[axis]],
    explainFault: (_, index) => outOfRange(index, from[axis]),
    picks: (at) => [{ input: 1, at: broadcastCoords(at, indices) }],
    source: (at, [picked]) => broadcastCoords(at, from).with(axis, picked),
  }));

/** From each line along an axis (by default the last), the elements at that line's own indices, as `argsort` gives them. */
export function takeAlongAxis<D extends DType>(
  a: NDArray<D>,
  indices: IndexArray,
  options: AxisOptions = {},
): NDArray<D> {
  checkOptions("takeAlongAxis", options, ["axis"]);
  const node = nodeOf("takeAlongAxis", a);
  const axis = checkAxis("takeAlongAxis", options.axis ?? -1, node.shape.length);
  const picks = indicesOnDevice(indices, node.shape[axis], node.placement).node;
  if (picks.shape.length !== node.shape.length) {
    throw new ShapeError(
      `takeAlongAxis: the indices, of shape ${showShape(picks.shape)}, need as many axes as ${showShape(node.shape)}.`,
    );
  }
  const shape = broadcastShapes("takeAlongAxis", node.shape.with(axis, 1), picks.shape);
  return record(alongRule(node.shape, picks.shape, axis), [node, picks], shape, a.dtype);
}

declare module "./ndarray.js" {
  interface NDArray<D> {
    get: Method<typeof get<D>>;
    take: Method<typeof take<D>>;
    takeAlongAxis: Method<typeof takeAlongAxis<D>>;
  }
}
addMethods({ get, take, takeAlongAxis });
