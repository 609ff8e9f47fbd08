// A box of an array, as slices and whole numbers select it, and the rules that read and write one.
import { type DType, partTypesOf } from "../core/dtype.js";
import { type Shape, sizeOf } from "../core/shape.js";
import { select } from "../ir/ops/complex.js";
import { type Rule, ruleFor } from "./rule.js";
import { type Bound, broadcastCoords, type Coords, Index, ZERO } from "./symbolic.js";
import { view } from "./views.js";

/** A slice that leaves out no more than this is taken for part of a stencil, and its start is compiled in. */
const STENCIL_SLACK = { computed: 4, pending: 32 };

/** A region of up to this share of the array is worth writing in place. */
export const SMALL_SHARE = 1 / 4;
/** The name of the rules that write such a region lazily. */
export const SMALL_WRITE = "patch";

/** What is selected along one axis of the array. */
export interface Span {
  readonly start: number;
  readonly step: number;
  readonly length: number;
  /** Its axis in the selection, or -1 if a whole number selected it. */
  readonly axis: number;
}

export class Region {
  /** The selection's. */
  readonly shape: Shape;
  readonly isSmall: boolean;
  /** The lowest selected position on each axis whose start is passed at launch. */
  readonly offsets: number[] = [];
  readonly #spans: readonly Span[];
  /** For each span: the lowest selected position, or -1 - k if that is offset k. */
  readonly #lowest: number[];
  readonly #limits: number[] = [];
  readonly #key: string;
  #readRule: Rule | undefined;

  /** The selection must not be empty. */
  constructor(from: Shape, spans: readonly Span[], shape: Shape, source: "computed" | "pending") {
    this.shape = shape;
    this.isSmall = sizeOf(shape) <= SMALL_SHARE * sizeOf(from);
    this.#spans = spans;
    let key = `${shape}`;
    this.#lowest = spans.map(({ start, step, length, axis }, k) => {
      const slack = from[k] - 1 - Math.abs(step) * (length - 1);
      let lowest = Math.min(start, start + step * (length - 1));
      if (slack > STENCIL_SLACK[source] || 2 * slack > length) {
        this.#limits.push(slack);
        lowest = -this.offsets.push(lowest);
      }
      key += ` ${from[k]}:${lowest}:${step}:${axis}`;
      return lowest;
    });
    this.#key = key;
  }

  /** Reads the selection. */
  get readRule(): Rule {
    this.#readRule ??= ruleFor(`get ${this.#key}`, () =>
      view((at, offsets) => this.#place(at, offsets), { offsetLimits: this.#limits }),
    );
    return this.#readRule;
  }

  /** Input 0 with input 1, of `valueShape`, laid over the selection. */
  writeRule(valueShape: Shape): Rule {
    return ruleFor(`set ${this.#key} ${valueShape}`, () => ({
      kind: "choose",
      name: this.isSmall ? SMALL_WRITE : "set",
      offsetLimits: this.#limits,
      choose: (at, offsets) => ({
        bounds: this.#bounds(at, offsets),
        inside: { input: 1, at: broadcastCoords(this.#locate(at, offsets), valueShape) },
        outside: { input: 0, at },
      }),
    }));
  }

  /** Input 0 with the selection filled by the number that follows the offsets. It needs no branch. */
  fillRule(dtype: DType): Rule {
    return ruleFor(`fill ${this.#key} ${dtype}`, () => ({
      kind: "map",
      name: this.isSmall ? SMALL_WRITE : "set",
      cost: 2,
      offsetLimits: this.#limits,
      scalarTypes: partTypesOf(dtype),
      bounds: (at, offsets) => this.#bounds(at, offsets),
      emit: ({ inside, scalars, args }) => select(inside, scalars, args[0]),
    }));
  }

  /**
   * Writes into the very buffer of input 0, from input 1 of `valueShape` or else from the number that follows the
   * offsets. With `saves`, its result is what was there before.
   */
  overwriteRule(dtype: DType, valueShape: Shape | undefined, saves: boolean): Rule {
    return ruleFor(`overwrite ${this.#key} ${dtype} ${valueShape} ${saves}`, () => ({
      kind: "routine",
      name: "set",
      offsetLimits: this.#limits,
      scalarTypes: valueShape ? [] : partTypesOf(dtype),
      plan: (plan) =>
        plan.forEach("set", this.shape, (k, at) => {
          const [target, place] = [plan.input(0), this.#place(at, k.offsets)];
          k.memory(target, "write");
          if (saves) k.store(plan.result(), at, k.load(target, place));
          k.store(target, place, valueShape ? k.load(plan.input(1), broadcastCoords(at, valueShape)) : k.scalars);
        }),
    }));
  }

  #lowestOf(k: number, offsets: Coords): Index {
    return this.#lowest[k] < 0 ? offsets[-1 - this.#lowest[k]] : Index.of(this.#lowest[k]);
  }

  /** From the selection's coordinates to the array's. */
  #place(at: Coords, offsets: Coords): Coords {
    return this.#spans.map(({ step, length, axis }, k) => {
      const lowest = this.#lowestOf(k, offsets);
      return axis < 0 ? lowest : lowest.plus(at[axis].minus(step < 0 ? length - 1 : 0).times(step));
    });
  }

  /** From the array's coordinates to the selection's. */
  #locate(at: Coords, offsets: Coords): Coords {
    const located = this.shape.map(() => ZERO);
    for (const [k, { step, length, axis }] of this.#spans.entries()) {
      if (axis < 0) continue;
      const steps = at[k].minus(this.#lowestOf(k, offsets)).div(Math.abs(step));
      located[axis] = step < 0 ? steps.times(-1).plus(length - 1) : steps;
    }
    return located;
  }

  #bounds(at: Coords, offsets: Coords): Bound[] {
    return this.#spans.flatMap(({ step, length }, k) => {
      const index = at[k].minus(this.#lowestOf(k, offsets));
      const range = { index, low: 0, high: Math.abs(step) * (length - 1) };
      return length > 1 ? [range, { index: index.mod(Math.abs(step)), low: 0, high: 0 }] : [range];
    });
  }
}
