// A graph's structure as a list of numbers: operations, params, shapes and wiring, but no data or run-time numbers.
import type { Node } from "../graph/node.js";
import type { Identified } from "../graph/primitive.js";

/** Tags, which keep values of different kinds apart. */
const [NOTHING, NUMBER, WORD, LIST, OBJECT, END] = [-1, -2, -3, -4, -5, -6];

const words = new Map<string | boolean, number>();

export class Signature {
  values: number[] = [];
  length = 0;

  /** `nodes` is a walk behind `roots`. */
  describe(nodes: readonly Node[], roots: readonly Node[]): this {
    this.length = 0;
    for (let k = 0; k < nodes.length; k++) {
      const { op, params, inputs, shape, dtype } = nodes[k];
      // The type of an operation's result follows from its params and inputs.
      this.#add(op ? op.id : 0);
      this.#addValue(op ? params : shape);
      if (!op) this.#addValue(dtype);
      for (let i = 0; i < inputs.length; i++) this.#add(inputs[i].position);
      this.#add(END);
    }
    for (const root of roots) this.#add(root.position);
    return this;
  }

  get hash(): number {
    const { values, length } = this;
    let hash = 0;
    for (let i = 0; i < length; i++) hash = Math.imul(hash ^ values[i], 0x01000193) ^ (hash >>> 15);
    return hash >> 2;
  }

  equals(known: readonly number[]): boolean {
    const { values, length } = this;
    if (known.length !== length) return false;
    for (let i = 0; i < length; i++) if (known[i] !== values[i]) return false;
    return true;
  }

  copy(): number[] {
    return this.values.slice(0, this.length);
  }

  #add(value: number): void {
    this.values[this.length++] = value;
  }

  #addValue(value: unknown): void {
    if (typeof value === "number") {
      this.#add(NUMBER);
      this.#add(value);
    } else if (value === undefined || value === null) this.#add(NOTHING);
    else if (typeof value === "string" || typeof value === "boolean") {
      this.#add(WORD);
      this.#add(words.get(value) ?? words.set(value, words.size).size - 1);
    } else if ((value as Partial<Identified>).id !== undefined) this.#add((value as Identified).id);
    else if (Array.isArray(value)) {
      this.#add(LIST);
      for (let k = 0; k < value.length; k++) this.#addValue(value[k]);
      this.#add(END);
    } else if (Object.getPrototypeOf(value) === Object.prototype) {
      this.#add(OBJECT);
      for (const name in value) {
        this.#addValue(name);
        this.#addValue((value as Record<string, unknown>)[name]);
      }
      this.#add(END);
    } else throw new TypeError(`A node's params must be plain data or identified, not ${String(value)}`);
  }
}
