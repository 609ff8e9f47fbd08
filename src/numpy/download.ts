// Starting the work, and getting results back to the host.

import { define } from "../array/define.js";
import { readElements, readElementsSync } from "../array/elements.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { elementAt, type NestedTo, toNested } from "../array/nested.js";
import type { Complex } from "../array/scalar.js";
import { withStorages } from "../array/storage.js";
import { refuseToLoseDerivative } from "../array/transforming.js";
import { mapTrees, nodesOf, type Tree, type TreeLike } from "../array/tree.js";
import { named } from "../core/call.js";
import {
  DTYPES,
  type DType,
  dtypeOfTypedArray,
  type FloatDType,
  type HostArray,
  hostArrayOf,
  partCount,
  partOf,
  storedTypeOf,
  type TypedArray,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { showShape, sizeOf } from "../core/shape.js";
import { DeviceEvent, type QueuedWork } from "../device/event.js";
import { joinFaults, throwFaultsSync } from "../device/faults.js";
import { NO_FAULTS, type Storage } from "../device/storage.js";
import type { Node } from "../graph/node.js";
import { realize } from "../runtime/realize.js";

/** What `submit` and `gather` take: a tree. */
export type Arrays = Tree;

/** The same structure with host arrays. */
export type Gathered<T> = T extends NDArray<infer D> ? HostArray<D> : { -readonly [K in keyof T]: Gathered<T[K]> };
/** Options of `gather` and `gatherSync`. */
export interface GatherOptions {
  /** For a single array: a typed array of its type and size to fill, which saves allocating one. */
  into?: TypedArray;
}

/** What `item` and `toArray` give for an element of `D`. */
export type ElementOf<D extends DType, Big extends boolean = false> = D extends "bool"
  ? boolean
  : D extends `complex${string}`
    ? Complex
    : D extends FloatDType
      ? number
      : Big extends true
        ? bigint
        : number;

/** Starts computing the arrays, in shared kernels where it can, and gives the event for that work. */
export const submit = define("submit", ["operand", "rest"], (arrays: Tree = [], ...others: Tree[]): DeviceEvent => {
  const nodes = nodesOf([arrays, others]);
  const spans: QueuedWork[] = [];
  realize(nodes, spans);
  let faults = NO_FAULTS;
  for (const node of nodes) {
    const { device, buffer, faults: own } = node.storage as Storage;
    faults = joinFaults(faults, own);
    // What needed no launch now may still be on its way.
    if (buffer !== undefined && !spans.some((span) => span.device === device))
      spans.push({ device, first: undefined, last: device.backend.fence() });
  }
  return new DeviceEvent(spans, faults);
});

function hostFor({ shape, dtype, size }: Node, into: TypedArray | undefined): HostArray {
  if (into !== undefined) {
    if (dtypeOfTypedArray(into) !== storedTypeOf(partOf(dtype))) {
      throw new DTypeError(`gather: ${dtype} goes into a ${DTYPES[dtype].Host.name}, not into ${describeValue(into)}.`);
    }
    const length = size * partCount(dtype);
    if (into.length !== length)
      throw new ShapeError(`gather: into has ${into.length} elements, and ${showShape(shape)} needs ${length}.`);
  }
  try {
    return { data: into ?? hostArrayOf(dtype, size), shape: [...shape], dtype };
  } catch (cause) {
    throw new RangeError(
      `gather: ${showShape(shape)} of ${dtype} is too large for a typed array here. Gather it in slices.`,
      { cause },
    );
  }
}

/** Checks a request, and gives the host arrays to fill, both as a list and in the structure that was asked for. */
function prepare(arrays: unknown, { into }: GatherOptions): { nodes: Node[]; hosts: HostArray[]; result: unknown } {
  if (into && !(arrays instanceof NDArray)) throw new TypeError(named("into is for a single array."));
  const nodes = nodesOf(arrays);
  for (const node of nodes) refuseToLoseDerivative(node);
  const hosts = nodes.map((node) => hostFor(node, into));
  let next = 0;
  return { nodes, hosts, result: arrays instanceof NDArray ? hosts[0] : mapTrees([arrays], () => hosts[next++]) };
}

/** Computes an array, or a tree of them, and copies it to the host. The event loop stays free. */
export const gather = define(
  "gather",
  ["operand", ["into"]],
  async <const T extends TreeLike<T>>(arrays: T, options: GatherOptions = {}): Promise<Gathered<T>> => {
    const { nodes, hosts, result } = prepare(arrays, options);
    await withStorages(nodes, (storages) => Promise.all(storages.map((each, k) => readElements(each, hosts[k]))));
    return result as Gathered<T>;
  },
);

/** `gather`, blocking the thread. */
export const gatherSync = define(
  "gatherSync",
  ["operand", ["into"]],
  <const T extends TreeLike<T>>(arrays: T, options: GatherOptions = {}): Gathered<T> => {
    const { nodes, hosts, result } = prepare(arrays, options);
    realize(nodes);
    for (let k = 0; k < nodes.length; k++) {
      const storage = nodes[k].storage as Storage;
      throwFaultsSync(storage.faults);
      readElementsSync(storage, hosts[k]);
    }
    return result as Gathered<T>;
  },
);

/** Options of `item` and `toArray`. */
export interface ReadOptions<Big extends boolean> {
  /** Gives integers as bigints, which 64-bit ones past 2^53 need. */
  bigint?: Big;
}

/** The one element of an array. It blocks. */
export const item = define(
  "item",
  ["array", ["bigint"]],
  <D extends DType, Big extends boolean = false>(a: NDArray<D>, options: ReadOptions<Big> = {}): ElementOf<D, Big> => {
    if (a.size !== 1)
      throw new ShapeError(named(`an array of shape ${showShape(a.shape)} is not one element. Use get or toArray.`));
    return elementAt(gatherSync<NDArray>(a), 0, options.bigint === true) as ElementOf<D, Big>;
  },
);

/** Options of `toArray`. */
export interface ToArrayOptions<Big extends boolean, Axes extends number> extends ReadOptions<Big> {
  /** The number of axes, which is checked. It makes the result's type exact, such as `number[][]` for 2. */
  ndim?: Axes;
}

/** Much more than this, and V8 would end the process for want of heap. */
const MAX_NESTED_ELEMENTS = 2 ** 26;

/** The elements as nested JavaScript arrays. It blocks. */
export const toArray = define(
  "toArray",
  ["array", ["bigint", "ndim"]],
  <D extends DType, Big extends boolean = false, Axes extends number = number>(
    a: NDArray<D>,
    options: ToArrayOptions<Big, Axes> = {},
  ): NestedTo<ElementOf<D, Big>, Axes> => {
    const { shape } = a;
    if ((options.ndim ?? shape.length) !== shape.length)
      throw new ShapeError(`toArray: ndim is ${String(options.ndim)}, but the array's shape is ${showShape(shape)}.`);
    if (sizeOf(shape.slice(0, shape.includes(0) ? shape.indexOf(0) : undefined)) > MAX_NESTED_ELEMENTS) {
      throw new RangeError(
        `toArray: ${showShape(shape)} is past the limit of 2^26 elements. Use gather, for a typed array.`,
      );
    }
    return toNested(gatherSync<NDArray>(a), options.bigint === true) as NestedTo<ElementOf<D, Big>, Axes>;
  },
);
