// Loop partitioning for one tile. Its core, which stays clear of the array's borders, runs in blocks of vectors with no
// clamps or bounds: the ranges of its variables make them fold away. The rim around it runs one element at a time.

import { scalarLoop, vectorOrElse } from "../../codegen/vector-loops.js";
import { range, type Shape } from "../../core/shape.js";
import { type Coords, Index, newVariable, unflatten } from "../../graph/symbolic.js";
import type { Builder } from "../../ir/builder.js";
import { allOf, type Value } from "../../ir/value.js";
import type { Writer } from "./writer.js";

/** One axis of a box. The last is the columns, counted in elements with the short axes after them. */
export interface BoxAxis {
  /** Of the array. */
  readonly length: number;
  /** The box, which may reach past the array. */
  readonly start: Value;
  readonly extent: number;
  /** How far the core stays from the array's two ends. */
  readonly margins: readonly [number, number];
  /** How many positions are computed together. */
  readonly block: number;
  /** If set, `start` and the blocks lie this far past a multiple of `block`. */
  readonly skew?: number;
}

/** The box within the array, and the core within that, each as a start and a length. */
interface Cut {
  readonly start: Value;
  readonly length: Value;
  readonly coreStart: Value;
  readonly coreLength: Value;
}

const product = (values: readonly Value[]): Value => values.reduce((a, b) => a.times(b));

/** The coordinates of a row-major position. Unsigned division is the cheaper. */
function digitsOf(position: Value, lengths: readonly Value[]): Value[] {
  const digits = [position.cast("uint32")];
  for (const length of lengths.slice(1).reverse()) {
    digits.splice(0, 1, digits[0].div(length.cast("uint32")), digits[0].rem(length.cast("uint32")));
  }
  return digits.map((digit) => digit.cast(position.type));
}

function nestedLoops(b: Builder, [length, ...inner]: readonly Value[], body: (at: Value[]) => void): void {
  b.for(0, length, 1, (i) => (inner.length > 0 ? nestedLoops(b, inner, (at) => body([i, ...at])) : body([i])));
}

export class Box {
  readonly #writer: Writer;
  readonly #shape: Shape;
  readonly #axes: readonly BoxAxis[];
  readonly #cuts: readonly Cut[];

  constructor(writer: Writer, shape: Shape, axes: readonly BoxAxis[]) {
    this.#writer = writer;
    this.#shape = shape;
    this.#axes = axes;
    this.#cuts = axes.map(({ length, start, extent, margins, block }) => {
      const [first, end] = [start.max(0), start.plus(extent).min(writer.size(length))];
      const coreStart = first.max(margins[0]);
      const coreLength = end.min(writer.size(length - margins[1])).minus(coreStart);
      return {
        start: first,
        length: end.minus(first).max(0),
        coreStart,
        coreLength: coreLength.lt(block).select(0, coreLength),
      };
    });
  }

  forEach(body: (at: Coords) => void): void {
    if (this.#axes.every(({ length, margins, block }) => length - margins[0] - margins[1] >= block)) this.#core(body);
    this.#rim(body);
  }

  #coordsOf(positions: Coords): Coords {
    const column = positions.length - 1;
    return [...positions.slice(0, column), ...unflatten(positions[column], this.#shape.slice(column))];
  }

  #core(body: (at: Coords) => void): void {
    const [writer, axes, cuts] = [this.#writer, this.#axes, this.#cuts];
    const { b, lowering, indexType, traits } = writer;
    const onGpu = traits.schedule === "gpu";
    const column = axes.length - 1;
    const { block: lanes, skew = 0 } = axes[column];
    const variables = axes.map(({ length, margins, block }, axis) =>
      axis === column
        ? newVariable(margins[0] - skew, length - margins[1] - skew - 1)
        : newVariable(margins[0], length - margins[1] - block),
    );
    const first = variables.map(Index.of).with(column, Index.of(variables[column]).plus(skew));
    const rows = (): void => {
      for (const row of range(axes[column - 1]?.block ?? 1)) {
        body(this.#coordsOf(first.map((index, axis) => (axis === column - 1 ? index.plus(row) : index))));
      }
    };
    const block = (offsets: readonly Value[]): void => {
      // The last block steps back to end with the core, and so repeats some of the one before it.
      const starts = axes.map(({ block, skew }, axis) => {
        const { coreStart, coreLength } = cuts[axis];
        const mayOverhang = block > 1 && skew === undefined;
        return coreStart.plus(mayOverhang ? offsets[axis].min(coreLength.minus(block)) : offsets[axis]);
      });
      for (const [axis, variable] of variables.entries()) lowering.bind(variable, starts[axis]);
      const [variable, start] = [variables[column], starts[column].minus(skew)];
      const vector = { variable, counter: b.variable(start), lanes: { count: lanes, multipleOf: onGpu ? lanes : 1 } };
      vectorOrElse(writer, vector, rows, () => scalarLoop(writer, variable, start, start.plus(lanes), rows));
    };
    const offsetsOf = (numbers: Value[]): Value[] => numbers.map((number, axis) => number.times(axes[axis].block));
    b.if(allOf(cuts.map(({ coreLength }) => coreLength.gt(0))), () => {
      if (!onGpu) {
        const counts = axes.map(({ block }, axis) => cuts[axis].coreLength.plus(block - 1).div(block));
        nestedLoops(b, counts, (numbers) => block(offsetsOf(numbers)));
        return;
      }
      // The items share the blocks of a full box, whose counts are constants and so cheap to divide by.
      const counts = axes.map(({ extent, block }) => b.constant(indexType, Math.ceil(extent / block)));
      b.for(b.localId().cast(indexType), product(counts), b.groupSize[0], (number) => {
        const offsets = offsetsOf(digitsOf(number, counts));
        b.if(allOf(offsets.map((offset, axis) => offset.lt(cuts[axis].coreLength))), () => block(offsets));
      });
    });
  }

  /**
   * The rim is one slab for each axis: beside the core on that axis, within it on the earlier ones, and whole on the
   * rest. One loop takes them all, since compilers spend seconds on vectorising a plainer one.
   */
  #rim(body: (at: Coords) => void): void {
    const [writer, cuts] = [this.#writer, this.#cuts];
    const { b, indexType } = writer;
    b.if(allOf(cuts.map(({ length, coreLength }) => coreLength.eq(length))).not(), () => {
      const first = b.localId().cast(indexType);
      const [slabs, numbers] = [b.variable(b.int(0)), b.variable(first)];
      b.loop((label) => {
        const [slab, number] = [b.get(slabs), b.get(numbers)];
        b.breakIf(slab.eq(cuts.length), label);
        const lengths = cuts.map(({ length, coreLength }, axis) =>
          slab.gt(axis).select(coreLength, slab.eq(axis).select(length.minus(coreLength), length)),
        );
        b.if(number.lt(product(lengths)), () => {
          const positions = digitsOf(number, lengths).map((offset, axis) => {
            const { start, coreStart, coreLength } = cuts[axis];
            const position = slab.gt(axis).select(coreStart, start).plus(offset);
            const pastCore = slab.eq(axis).and(position.ge(coreStart));
            return writer.index(pastCore.select(position.plus(coreLength), position), this.#axes[axis].length);
          });
          body(this.#coordsOf(positions));
        });
        const next = number.plus(b.groupSize[0]);
        const finished = next.ge(product(lengths));
        b.set(slabs, slab.plus(finished.cast("int32")));
        b.set(numbers, finished.select(first, next));
      });
    });
  }
}
