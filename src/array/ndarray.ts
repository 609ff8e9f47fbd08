// The array that users hold: a changeable reference to an immutable node. `installMethods` gives it its operations.

import { named } from "../core/call.js";
import { type DType, isHalf } from "../core/dtype.js";
import { ClarrayError } from "../core/errors.js";
import { halves } from "../core/half.js";
import type { Device } from "../device/device.js";
import type { Node } from "../graph/node.js";
import { adopt } from "./lifetime.js";
import { inspect, toText } from "./print.js";
import { refuseChangeFromOutside } from "./tracing.js";

const UNCLONABLE = Symbol("An NDArray lives on a device. Pass on what cl.gather gives for it");

let made = 0;

/** A row-major array of `D` on a device. Operations on it are lazy, and give new arrays. */
export class NDArray<out D extends DType = DType> {
  /** @internal Deep comparisons see no private fields, and would take all arrays for equal. */
  readonly serial = ++made;
  /** @internal A symbol makes `structuredClone` throw, where it would give an empty object. */
  readonly unclonable = UNCLONABLE;
  readonly #dtype: D;
  #node: Node | undefined;

  /** @internal */
  constructor(node: Node) {
    this.#dtype = node.dtype as D;
    if (isHalf(node.dtype)) halves.inUse = true;
    this.#node = node.retain();
    adopt(this);
  }

  /** @internal */
  get node(): Node {
    if (this.#node) return this.#node;
    throw new ClarrayError("This array was disposed, by dispose(), `using` or a cl.scope that did not return it.");
  }

  /** @internal Changes the array's value. */
  set node(node: Node) {
    const old = this.node;
    refuseChangeFromOutside(this);
    this.#node = node.retain();
    old.release();
  }

  /** The type of the elements. */
  get dtype(): D {
    return this.#dtype;
  }

  /** The length of each axis. */
  get shape(): readonly number[] {
    return [...this.node.shape];
  }

  /** The number of elements. */
  get size(): number {
    return this.node.size;
  }

  /** The number of axes. */
  get ndim(): number {
    return this.node.shape.length;
  }

  /** Where the array is, or will be computed. */
  get device(): Device {
    return this.node.placement.device;
  }

  /** The array with all its axes reversed. */
  get T(): NDArray<D> {
    return this.transpose();
  }

  /** Goes through the slices along the first axis. A 0-d array is not iterable. */
  get [Symbol.iterator](): () => IterableIterator<NDArray<D>> {
    // Test runners walk whatever has this method, so one that threw would break their comparisons.
    return (this.#node?.shape.length ? slices : undefined) as () => IterableIterator<NDArray<D>>;
  }

  /** Whether `dispose` has been called. */
  get disposed(): boolean {
    return this.#node === undefined;
  }

  /** Frees the array now rather than when it is collected. Arrays that were made from it stay whole. */
  dispose(): void {
    this[Symbol.dispose]();
  }

  /** Disposes the array at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.#node?.release();
    this.#node = undefined;
  }

  /** The elements as NumPy prints them. It blocks. */
  toString(): string {
    return toText(this.node);
  }

  /** @internal */
  toJSON(): unknown {
    return this.toArray();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.#node ? inspect(this.#node) : `array(<disposed>, dtype=${this.dtype})`;
  }

  /** Gives the array as text in a template, and refuses JavaScript's operators. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === "string") return this.toString();
    throw new TypeError(
      "JavaScript's operators don't work on arrays. Write a.mul(2) for a * 2, cl.map((x) => x * 2, a) for a longer " +
        "formula, or a.item() for the number in an array of one element.",
    );
  }
}

function* slices(this: NDArray): IterableIterator<NDArray> {
  for (let k = 0; k < this.shape[0]; k++) yield this.get(k);
}

/** The node of an argument that has to be an array. */
export function nodeOf(a: unknown): Node {
  if (a instanceof NDArray) return a.node;
  throw new TypeError(named(`expected an NDArray, got ${describeValue(a)}.${adviceOn(a)}`));
}

/** The way out, if there is an evident one, for a value that stands where an array or a number should. */
export function adviceOn(value: unknown): string {
  if (value instanceof Promise) return " Await it first.";
  if (value instanceof NDArray) return " Read it with item(), or join arrays with cl.stack.";
  if (typeof (value as { toDense?: unknown } | undefined)?.toDense === "function")
    return " Use the sparse matrix's own methods, as in a.matmul(x), or its toDense().";
  if (value instanceof ArrayBuffer) return " Make an array of its bytes with cl.array(buffer, { dtype }).";
  return typeof value === "object" && value !== null ? " Make an array of it with cl.array(data)." : "";
}

export function describeValue(value: unknown): string {
  if (typeof value === "object" && value !== null) return `a value of type ${value.constructor?.name ?? "Object"}`;
  return typeof value === "string" ? JSON.stringify(value) : typeof value === "function" ? "a function" : String(value);
}
