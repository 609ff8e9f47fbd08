// Attention goes through its scores a block at a time, in one buffer that every block uses again. A block is some queries
// of some matrices, with all the keys that they can see. Each step on it is a matrix product over two of four axes.

import type { Run } from "../../codegen/vector-loops.js";
import { range, roundUp, type Shape, sizeOf } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { broadcastCoords, type Coords, type Index, unflatten } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";
import { multiplier } from "../products/product.js";
import { ALIGNMENT, type Layout } from "../products/tile.js";

/** A block has as many scores as the inputs have elements, within these limits: enough to fill the device, and near its cache. */
const SCORES = { cpu: [2 ** 19, 2 ** 21], gpu: [2 ** 22, 2 ** 24] };
/** A block has whole tiles of queries. */
const QUERY_UNIT = 64;
/** The more bands of queries, the less is computed above the diagonal, and the smaller the products. */
const CAUSAL_BANDS = 4;

/** A query and a key have a "depth", and a value has a "width". */
export type Axis = "query" | "key" | "depth" | "width";

/** A position along some of the axes. That of a query counts from the block's first. */
export type Position = Readonly<Record<Axis, Run>>;

export interface Block {
  readonly firstMatrix: number;
  readonly matrices: number;
  readonly firstQuery: number;
  readonly lengths: Readonly<Record<Axis, number>>;
  /** Whether it is the first of its matrices. It then has all their keys. */
  readonly leads: boolean;
}

/** What a kernel knows of the matrix that it works on. */
export interface Matrix {
  readonly k: RoutineKernel;
  readonly leads: Value;
  /** In an array whose last axes are these. */
  at(axes: readonly Axis[], position: Position): Coords;
  /** In a block's buffer. */
  inBlock(position: Position): Coords;
}

export interface Factor {
  /** As it lies in memory. */
  readonly axes: readonly [Axis, Axis];
  read(matrix: Matrix, position: Position): Value;
}

export const inputFactor = (input: number, ...axes: [Axis, Axis]): Factor => ({
  axes,
  read: ({ k, at }, position) => k.read(input, at(axes, position))[0],
});

export const blockFactor = (slot: Slot): Factor => ({
  axes: ["query", "key"],
  read: ({ k, inBlock }, position) => k.load(slot, inBlock(position))[0],
});

/** The first three inputs are the queries, keys and values, with the same leading axes. */
export class Blocks {
  readonly all: readonly Block[];
  readonly #plan: RoutinePlan;
  readonly #causal: boolean;
  readonly #stack: Shape;
  readonly #lengths: Block["lengths"];
  readonly #shape: Shape;

  constructor(plan: RoutinePlan, causal: boolean) {
    const [q, k, v] = plan.inputs.map(({ shape }) => shape);
    const [[query, depth], [key, width]] = [q.slice(-2), v.slice(-2)];
    const [least, most] = SCORES[plan.traits.schedule];
    const scores = Math.min(most, Math.max(least, sizeOf(q) + sizeOf(k) + sizeOf(v)));
    const bands = Math.max(causal ? CAUSAL_BANDS : 1, Math.ceil((query * key) / scores));
    const height = Math.min(query, roundUp(query / bands, QUERY_UNIT));
    const count = sizeOf(q.slice(0, -2));
    const together = Math.ceil(count / Math.ceil((count * height * key) / scores));
    this.#plan = plan;
    this.#causal = causal;
    this.#stack = q.slice(0, -2);
    this.#lengths = { query, key, depth, width };
    this.#shape = [together, height, key];
    const tops = range(Math.ceil(query / height))
      .map((band) => band * height)
      .reverse();
    this.all = range(Math.ceil(count / together)).flatMap((run) =>
      tops.map((firstQuery, turn) => ({
        firstMatrix: run * together,
        matrices: Math.min(together, count - run * together),
        firstQuery,
        lengths: {
          ...this.#lengths,
          query: Math.min(height, query - firstQuery),
          key: causal && turn > 0 ? Math.min(key, firstQuery + height) : key,
        },
        leads: turn === 0,
      })),
    );
  }

  buffer(): Slot {
    return this.#plan.temporary({ shape: this.#shape, dtype: this.#plan.inputs[0].dtype });
  }

  /** What a kernel that calls `open` is launched with. */
  numbersOf({ firstMatrix, firstQuery, leads }: Block): number[] {
    return [firstMatrix, firstQuery, Number(leads)];
  }

  /** `matrix` counts from the block's first. */
  open(k: RoutineKernel, matrix: Value): Matrix {
    const [firstMatrix, firstQuery, leads] = range(3).map(() => k.varying());
    const stack = unflatten(k.index(firstMatrix.plus(matrix), sizeOf(this.#stack)), this.#stack);
    const along = (axis: Axis, { first, lanes }: Run): Index =>
      k.index(axis === "query" ? firstQuery.plus(first) : first, this.#lengths[axis], lanes);
    return {
      k,
      leads: leads.ne(0),
      at: (axes, position) => [...stack, ...axes.map((axis) => along(axis, position[axis]))],
      inBlock: ({ query, key }) => [
        k.index(matrix, this.#shape[0]),
        k.index(query.first, this.#shape[1]),
        along("key", key),
      ],
    };
  }

  /** A score with the mask added, or minus infinity where it is hidden. The mask is the input at `mask`, if there is one. */
  masked({ k, at }: Matrix, position: Position, score: Value, mask: number): Value {
    const coords = at(["query", "key"], position);
    const type = this.#plan.inputs.at(mask);
    const [given] = type ? k.read(mask, broadcastCoords(coords, type.shape)) : [];
    const own = !given ? score : given.type === "bool" ? given.select(score, -Infinity) : score.add(given);
    const [query, key] = coords.slice(-2);
    return this.#causal ? k.valueAt(key.minus(query)).le(0).select(own, -Infinity) : own;
  }

  /** The step that sums over the axis that two factors share. */
  product(
    name: string,
    left: Factor,
    right: Factor,
    write: (matrix: Matrix, position: Position, sum: Value) => void,
  ): (block: Block) => void {
    const summed = left.axes.find((axis) => right.axes.includes(axis)) as Axis;
    const [rows, columns] = [left, right].map(({ axes }) => axes[axes[0] === summed ? 1 : 0]);
    const isAligned = (axis: Axis): boolean => this.#lengths[axis] % ALIGNMENT === 0;
    const layoutOf = ({ axes: [, last] }: Factor): Layout => ({
      contiguous: last === summed ? "depth" : "outer",
      aligned: isAligned(last),
    });
    const at = (one: Axis, run: Run, other: Axis, along: Run) => ({ [one]: run, [other]: along }) as Position;
    const multiply = multiplier(this.#plan, {
      name: `attention_${name}`,
      dtype: this.#plan.inputs[0].dtype,
      left: layoutOf(left),
      right: layoutOf(right),
      aligned: isAligned(columns),
      open: (k, batch) => {
        const matrix = this.open(k, batch);
        return {
          left: (row, step) => [left.read(matrix, at(rows, row, summed, step))],
          right: (column, step) => [right.read(matrix, at(columns, column, summed, step))],
          write: (row, column, [sum]) => write(matrix, at(rows, row, columns, column), sum),
        };
      },
    });
    return (block) => {
      const { matrices, lengths } = block;
      const extent = { batches: matrices, rows: lengths[rows], columns: lengths[columns], depth: lengths[summed] };
      multiply(extent, this.numbersOf(block));
    };
  }
}
