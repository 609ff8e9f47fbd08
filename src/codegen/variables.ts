// A complex number or a reduction's state is several values. These keep such tuples in variables or in scratch memory.
import type { Builder } from "../ir/builder.js";
import type { Memory, ScalarType, Variable } from "../ir/kernel.js";
import type { Element } from "../ir/ops/complex.js";
import type { Operand, Value } from "../ir/value.js";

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

  /** A shorter element leaves the later parts as they are. */
  set(element: Element): void {
    for (const [k, variable] of this.#parts.slice(0, element.length).entries()) this.#b.set(variable, element[k]);
  }
}

/** Local or private memory, with an array for each part of an element. In local memory, vectors must be aligned. */
export class Scratch {
  readonly #b: Builder;
  readonly #planes: readonly Memory[];
  readonly zero: Element;

  constructor(b: Builder, space: "local" | "private", types: readonly ScalarType[], length: number) {
    this.#b = b;
    this.#planes = types.map((type) => b.scratch(space, type, length));
    this.zero = types.map((type) => b.constant(type, 0));
  }

  load(at: Operand, lanes = 1): Element {
    return this.#planes.map((plane, part) =>
      this.#b.load(plane, at, { lanes, aligned: plane.space === "local" }).cast(this.zero[part].type),
    );
  }

  store(at: Operand, element: Element): void {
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
