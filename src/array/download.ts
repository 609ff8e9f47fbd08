// Starting the work, and getting results back to the host.
import {
  DTYPES,
  type DType,
  dtypeOfTypedArray,
  type HostArray,
  hostArrayOf,
  partCount,
  storedTypeOf,
  type TypedArray,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { showShape, sizeOf } from "../core/shape.js";
import { DeviceEvent, type Span } from "../device/event.js";
import { joinFaults, throwFaults, throwFaultsSync } from "../device/faults.js";
import { NO_FAULTS, type Storage } from "../device/storage.js";
import type { Node } from "../graph/node.js";
import { prepareToRealize, realize } from "../schedule/run/realize.js";
import { addMethods, describeValue, NDArray, nodeOf } from "./ndarray.js";
import { elementAt, type NestedTo, toNested } from "./nested.js";
import type { Complex } from "./scalar.js";

/** An array, or a tuple or record of them. */
export type Arrays = NDArray | readonly NDArray[] | { readonly [name: string]: NDArray };

/** The same structure with host arrays. */
export type Gathered<T> = T extends NDArray<infer D> ? HostArray<D> : { -readonly [K in keyof T]: Gathered<T[K]> };
type Gatherable<T> = NDArray | { readonly [K in keyof T]: NDArray };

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
    : D extends `float${string}`
      ? number
      : Big extends true
        ? bigint
        : number;

/** Adds to `nodes` that of an array, or those of a tuple or record of arrays. */
export function nodesIn(operation: string, arrays: unknown, nodes: Node[] = []): Node[] {
  if (arrays instanceof NDArray) nodes.push(arrays.node);
  else if (Array.isArray(arrays)) for (let k = 0; k < arrays.length; k++) nodes.push(nodeOf(operation, arrays[k]));
  else if (Object.prototype.toString.call(arrays) === "[object Object]")
    nodesIn(operation, Object.values(arrays as object), nodes);
  else nodeOf(operation, arrays);
  return nodes;
}

/** Starts computing the arrays, in shared kernels where it can, and gives the event for that work. */
export function submit(...arrays: Arrays[]): DeviceEvent {
  const nodes: Node[] = [];
  for (let k = 0; k < arrays.length; k++) nodesIn("submit", arrays[k], nodes);
  const spans: Span[] = [];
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
}

function hostFor({ shape, dtype, size }: Node, into: TypedArray | undefined): HostArray {
  if (into !== undefined) {
    if (dtypeOfTypedArray(into) !== storedTypeOf(dtype)) {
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
function prepare(
  operation: string,
  arrays: unknown,
  options: GatherOptions,
): { nodes: Node[]; hosts: HostArray[]; result: unknown } {
  checkOptions(operation, options, ["into"]);
  const nodes = nodesIn(operation, arrays);
  const single = arrays instanceof NDArray;
  if (!single && options.into) throw new TypeError(`${operation}: into is for a single array.`);
  const hosts = nodes.map((node) => hostFor(node, options.into));
  if (single || Array.isArray(arrays)) return { nodes, hosts, result: single ? hosts[0] : hosts };
  return { nodes, hosts, result: Object.fromEntries(Object.keys(arrays as object).map((name, k) => [name, hosts[k]])) };
}

/** Computes nodes without blocking and, unless that found a fault, lends their storage, which can't change meanwhile. */
export async function withStorages<T>(nodes: readonly Node[], use: (storages: Storage[]) => Promise<T>): Promise<T> {
  for (const node of nodes) node.retain();
  let storages: Storage[];
  try {
    const preparing = prepareToRealize(nodes);
    if (preparing) await preparing;
    realize(nodes);
    storages = nodes.map((node) => (node.storage as Storage).retain());
  } finally {
    for (const node of nodes) node.release();
  }
  try {
    const faults = storages.reduce((all, storage) => joinFaults(all, storage.faults), NO_FAULTS);
    if (faults.length > 0) await throwFaults(faults);
    return await use(storages);
  } finally {
    for (const storage of storages) storage.release();
  }
}

/** Computes an array, or a tuple or record of them, and copies it to the host. The event loop stays free. */
export async function gather<const T extends Gatherable<T>>(
  arrays: T,
  options: GatherOptions = {},
): Promise<Gathered<T>> {
  const { nodes, hosts, result } = prepare("gather", arrays, options);
  await withStorages(nodes, (storages) => Promise.all(storages.map((each, k) => each.read(hosts[k].data))));
  return result as Gathered<T>;
}

/** `gather`, blocking the thread. */
export function gatherSync<const T extends Gatherable<T>>(arrays: T, options: GatherOptions = {}): Gathered<T> {
  const { nodes, hosts, result } = prepare("gatherSync", arrays, options);
  realize(nodes);
  for (let k = 0; k < nodes.length; k++) {
    const storage = nodes[k].storage as Storage;
    throwFaultsSync(storage.faults);
    storage.readSync(hosts[k].data);
  }
  return result as Gathered<T>;
}

/** Options of `item` and `toArray`. */
export interface ReadOptions<Big extends boolean> {
  /** Gives integers as bigints, which 64-bit ones past 2^53 need. */
  bigint?: Big;
}

/** The one element of an array. It blocks. */
export function item<D extends DType, Big extends boolean = false>(
  a: NDArray<D>,
  options: ReadOptions<Big> = {},
): ElementOf<D, Big> {
  checkOptions("item", options, ["bigint"]);
  const { size, shape } = nodeOf("item", a);
  if (size !== 1)
    throw new ShapeError(`item: an array of shape ${showShape(shape)} is not one element. Use get or toArray.`);
  return elementAt(gatherSync<NDArray>(a), 0, options.bigint === true) as ElementOf<D, Big>;
}

/** Options of `toArray`. */
export interface ToArrayOptions<Big extends boolean, Axes extends number> extends ReadOptions<Big> {
  /** The number of axes, which is checked. It makes the result's type exact, such as `number[][]` for 2. */
  ndim?: Axes;
}

/** Much more than this, and V8 would end the process for want of heap. */
const MAX_NESTED_ELEMENTS = 2 ** 26;

/** The elements as nested JavaScript arrays. It blocks. */
export function toArray<D extends DType, Big extends boolean = false, Axes extends number = number>(
  a: NDArray<D>,
  options: ToArrayOptions<Big, Axes> = {},
): NestedTo<ElementOf<D, Big>, Axes> {
  checkOptions("toArray", options, ["bigint", "ndim"]);
  const { shape } = nodeOf("toArray", a);
  if ((options.ndim ?? shape.length) !== shape.length)
    throw new ShapeError(`toArray: ndim is ${String(options.ndim)}, but the array's shape is ${showShape(shape)}.`);
  if (sizeOf(shape.slice(0, shape.includes(0) ? shape.indexOf(0) : undefined)) > MAX_NESTED_ELEMENTS) {
    throw new RangeError(
      `toArray: ${showShape(shape)} is past the limit of 2^26 elements. Use gather, for a typed array.`,
    );
  }
  return toNested(gatherSync<NDArray>(a), options.bigint === true) as NestedTo<ElementOf<D, Big>, Axes>;
}

declare module "./ndarray.js" {
  interface NDArray<D> {
    item<E extends DType, Big extends boolean = false>(this: NDArray<E>, options?: ReadOptions<Big>): ElementOf<E, Big>;
    toArray<E extends DType, Big extends boolean = false, Axes extends number = number>(
      this: NDArray<E>,
      options?: ToArrayOptions<Big, Axes>,
    ): NestedTo<ElementOf<E, Big>, Axes>;
    gather(options?: GatherOptions): Promise<HostArray<D>>;
    gatherSync(options?: GatherOptions): HostArray<D>;
    submit(...others: Arrays[]): DeviceEvent;
  }
}
addMethods({ item, toArray, gather, gatherSync, submit, toJSON: (a: NDArray) => toArray(a) });
