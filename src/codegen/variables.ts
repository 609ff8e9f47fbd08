// Where a kernel keeps elements or states of several parts: in variables, or in memory of its own.
import { range } from "../core/shape.js";
import type { Builder } from "../ir/builder.js";
import type { Memory, ScalarType, Variable } from "../ir/kernel.js";
import type { Element } from "../ir/ops/complex.js";
import type { Value } from "../ir/value.js";

export class Register {
  readonly #b: Builder;
  readonly #parts: readonly Variable[];

  constructor(b: Builder, initial: Element) {
    this.#b = b;
    this.#parts = initial.map((part) => b.variable(part));
  }

  get(): Element {
    return this.#parts.map((part) => this.#b.get(part));
  }

  set(element: Element): void {
    for (const [part, variable] of this.#parts.entries()) this.#b.set(variable, element[part]);
  }
}

/** Local or private memory, with a plane for each part of an element. In local memory, vectors must be aligned. */
export class Scratch {
  readonly #b: Builder;
  readonly #planes: readonly Memory[];
  readonly zero: Element;

  constructor(
    b: Builder,
    space: "local" | "private",
    { type, parts }: { type: ScalarType; parts: number },
    length: number,
  ) {
    this.#b = b;
    this.#planes = range(parts).map(() => b.scratch(space, type, length));
    this.zero = range(parts).map(() => b.constant(type, 0));
  }

  load(at: Value, lanes = 1): Element {
    return this.#planes.map((plane) => this.#b.load(plane, at, { lanes, aligned: plane.space === "local" }));
  }

  store(at: Value, element: Element): void {
    for (const [part, plane] of this.#planes.entries())
      this.#b.store(plane, at, element[part], plane.space === "local");
  }
}

/** Folds an element, or any list of values, over the positions from `start` to `end`. */
export function foldOver(
  b: Builder,
  start: Value,
  end: Value,
  initial: Element,
  next: (position: Value, running: Element) => Element,
): Element {
  const running = new Register(b, initial);
  b.for(start, end, 1, (position) => running.set(next(position, running.get())));
  return running.get();
}
