// A real or complex element that a kernel keeps in variables.
import type { Builder } from "../../ir/builder.js";
import type { Variable } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";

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
