// What an operation has worked out for a shape, kept for the next time. Results share their shape objects with their
// inputs and with earlier results, so the steps of a loop find it by identity.
import type { Shape } from "../core/shape.js";

const MAX_ENTRIES_PER_SHAPE = 64;

export class ShapeMemo<T> {
  readonly #byShape = new WeakMap<Shape, Map<string, T>>();

  get(shape: Shape, key: string): T | undefined {
    return this.#byShape.get(shape)?.get(key);
  }

  set(shape: Shape, key: string, value: T): T {
    const entries = this.#byShape.get(shape);
    if (!entries) this.#byShape.set(shape, new Map<string, T>().set(key, value));
    else if (entries.size < MAX_ENTRIES_PER_SHAPE) entries.set(key, value);
    return value;
  }
}
