// Loads and stores for several items at once. A lane that is masked off may hold an index out of range.
import { range } from "../../core/shape.js";
import type { Builder } from "../builder.js";
import type { Memory, ScalarType } from "../kernel.js";
import type { Value } from "../value.js";
import { IRREGULAR } from "./divergence.js";

/** The lanes that are on, or undefined for all. */
export type Mask = Value | undefined;

/** A vector, or with a regular stride, the first lane's scalar. */
export interface Access {
  readonly value: Value;
  readonly stride: number;
}

interface Target {
  readonly memory: Memory;
  readonly aligned: boolean;
}

export class LaneMemory {
  readonly #b: Builder;
  readonly #lanes: number;
  readonly #memories: Map<Memory, Memory>;

  constructor(b: Builder, lanes: number, memories: ReadonlyMap<Memory, Memory> | undefined) {
    this.#b = b;
    this.#lanes = lanes;
    this.#memories = new Map(memories);
  }

  /** The lanes' private arrays are interleaved in one. */
  of(old: Memory): Memory {
    if (old.space === "private" && !this.#memories.has(old)) {
      this.#memories.set(old, this.#b.scratch("private", old.type, old.length * this.#lanes));
    }
    return this.#memories.get(old) ?? old;
  }

  spread({ value, stride }: Access): Value {
    if (stride === IRREGULAR || stride === 0) return value.splat(this.#lanes);
    return value.add(this.#b.pack(range(this.#lanes).map((lane) => value.like(lane * stride))));
  }

  laneByLane(type: ScalarType, mask: Mask, make: (lane: number) => Value): Value {
    const b = this.#b;
    const results = range(this.#lanes).map((lane) => {
      if (!mask) return make(lane);
      const result = b.variable(b.constant(type, 0));
      b.if(mask.lane(lane), () => b.set(result, make(lane)));
      return b.get(result);
    });
    return b.pack(results);
  }

  load(old: Value, { memory: from, aligned }: Target, given: Access, mask: Mask): Value {
    const [b, lanes] = [this.#b, this.#lanes];
    const [memory, index] = [this.of(from), this.#placed(from, given)];
    const { value: first, stride } = index;
    if (stride === 0) return b.load(memory, first, { lanes: old.lanes, aligned });
    const ofAll = (): Value => {
      if (stride === 1) return b.load(memory, first, { lanes });
      if (stride === IRREGULAR) return b.load(memory, first);
      return b.pack(range(lanes).map((lane) => b.load(memory, first.add(lane * stride))));
    };
    if (!mask || (from.space === "private" && stride === 1)) return ofAll();
    // Some lane is on, so the memory has an element 0.
    const ofSome = (): Value => b.load(memory, mask.select(this.spread(index), 0));
    if (stride === IRREGULAR) return ofSome();
    return b.choose(mask.not().anyLane(), { type: memory.type, lanes }, ofSome, ofAll);
  }

  store({ memory: to, aligned }: Target, given: Access, stored: Access, mask: Mask): void {
    const b = this.#b;
    const [memory, index] = [this.of(to), this.#placed(to, given)];
    if (index.stride === 0 && stored.stride === 0) {
      b.store(memory, index.value, stored.value, aligned);
      return;
    }
    const values = this.spread(stored);
    const byAll = (): void => b.store(memory, index.stride === 1 ? index.value : this.spread(index), values);
    const bySome = (on: Value): void => {
      const places = this.spread(index);
      for (const lane of range(this.#lanes))
        b.if(on.lane(lane), () => b.store(memory, places.lane(lane), values.lane(lane)));
    };
    if (!mask) byAll();
    else if (index.stride !== 1) bySome(mask);
    else if (to.space !== "private") b.if(mask.not().anyLane(), () => bySome(mask), byAll);
    else b.store(memory, index.value, mask.select(values, b.load(memory, index.value, { lanes: this.#lanes })));
  }

  #placed({ space }: Memory, index: Access): Access {
    const lanes = this.#lanes;
    if (space !== "private" || lanes === 1) return index;
    if (index.stride === 0) return { value: index.value.mul(lanes), stride: 1 };
    return { value: this.spread(index).mul(lanes).add(this.#b.ramp(index.value.type, lanes)), stride: IRREGULAR };
  }
}
