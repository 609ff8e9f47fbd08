// The array that users hold: a changeable reference to an immutable node. Its operations are added by other files.
import type { DType } from "../core/dtype.js";
import { ClarrayError } from "../core/errors.js";
import type { Device } from "../device/device.js";
import { noteDisposal } from "../device/stats.js";
import type { Node } from "../graph/node.js";
import { joinScope } from "./scope.js";

/** A row-major array of `D` on a device. Operations on it are lazy, and give new arrays. */
export class NDArray<out D extends DType = DType> {
  readonly #dtype: D;
  #node: Node | undefined;

  /** @internal */
  constructor(node: Node) {
    this.#dtype = node.dtype as D;
    this.#node = node.retain();
    joinScope(this);
  }

  /** @internal */
  get node(): Node {
    if (this.#node) return this.#node;
    throw new ClarrayError("This array was disposed, by dispose(), `using` or a cl.scope that did not return it.");
  }

  /** @internal Changes the array's value. */
  set node(node: Node) {
    const old = this.node;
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

  /** Whether `dispose` has been called. */
  get disposed(): boolean {
    return this.#node === undefined;
  }

  /** Frees the array now rather than when it is collected. Arrays that were made from it stay whole. */
  dispose(): void {
    if (this.#node && (this.#node.holders > 1 || this.#node.rule)) noteDisposal();
    this.forget();
  }

  /** @internal Lets go of a temporary, so that it no longer counts as sharing its value. */
  forget(): void {
    this.#node?.release();
    this.#node = undefined;
  }

  /** @internal Takes the value of a temporary, and lets go of that. */
  become(temporary: NDArray): void {
    this.node = temporary.node;
    temporary.forget();
  }

  /** Disposes the array at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.dispose();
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

/** A function whose first argument is an array, as a method of that array. */
export type Method<F> = F extends (a: never, ...rest: infer Rest) => infer Result ? (...rest: Rest) => Result : never;

/** Makes each function a method as well. Its type is declared beside it, by merging into `NDArray`. */
export function addMethods(
  functions: Readonly<Record<string | symbol, (a: never, ...rest: never[]) => unknown>>,
): void {
  for (const name of Reflect.ownKeys(functions)) {
    const fn = functions[name];
    const value = function (this: never, ...rest: never[]): unknown {
      return fn(this, ...rest);
    };
    Object.defineProperty(NDArray.prototype, name, { value, writable: true, configurable: true });
  }
}

/** The node of an argument that has to be an array. */
export function nodeOf(operation: string, a: unknown): Node {
  if (a instanceof NDArray) return a.node;
  throw new TypeError(`${operation}: expected an NDArray, got ${describeValue(a)}.${adviceOn(a)}`);
}

/** The way out, if there is an evident one, for a value that stands where an array or a number should. */
export function adviceOn(value: unknown): string {
  if (value instanceof Promise) return " Await it first.";
  if (value instanceof NDArray) return " Read it with item(), or join arrays with cl.stack.";
  return typeof value === "object" && value !== null ? " Make an array of it with cl.array(data)." : "";
}

export function describeValue(value: unknown): string {
  if (typeof value === "object" && value !== null) return `a value of type ${value.constructor?.name ?? "Object"}`;
  return typeof value === "string" ? JSON.stringify(value) : typeof value === "function" ? "a function" : String(value);
}
