// How a GPU group multiplies two staged slices, and the way that every device has: by plain multiply-adds.

import type { Register } from "../../codegen/variables.js";
import { range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/value.js";
import type { StagingBuffer, StagingShape } from "./stage.js";
import { multiplyAdd } from "./tile.js";

/** The squares of a tile that one item sums: the first row and the first column of each. */
export interface Share {
  readonly tops: readonly Value[];
  readonly lefts: readonly Value[];
}

export interface Slices {
  readonly depth: number;
  readonly side: number;
  readonly left: StagingBuffer;
  readonly right: StagingBuffer;
}

/** The work on one copy of the slices. It calls both functions once, in this order, at any points. */
export interface Turn {
  readonly copy: Value;
  /** Stages the next slices and starts to fetch further ones. */
  refill(): void;
  /** Waits for the group. From then on only the next copy, which it gives, may be read. */
  handOver(): Value;
}

/**
 * Called once, when the first slices are staged. It gives the function that adds one turn's product to the item's `sums`,
 * which are indexed by the row and then the column of its share.
 */
export type Multiply = (b: Builder, slices: Slices, share: Share, sums: readonly Register[][]) => (turn: Turn) => void;

export interface Engine extends Pick<StagingShape, "depth" | "skew"> {
  readonly name: string;
  readonly groupSize: number;
  readonly rows: number;
  readonly columns: number;
  /** Roughly, multiply-adds in a cycle of one compute unit. Only the ratios matter. */
  readonly speed: number;
  /** The time that a group takes to start and finish, in slices, where a compute unit has no other group to run meanwhile. */
  readonly idleSlices?: number;
  /** Whether an infinite or NaN sum may be wrong, so that its tile must be computed again by plain multiply-adds. */
  readonly finiteOnly: boolean;
  shareOf(item: Value): Share;
  readonly multiply: Multiply;
}

export const multiplyPlainly: Multiply =
  (b, slices, { tops, lefts }, sums) =>
  ({ copy, refill, handOver }) => {
    const { side } = slices;
    b.for(0, slices.depth, side, (depth) => {
      const rows = tops.flatMap((top) => slices.left.square(copy, top, depth));
      for (const [square, left] of lefts.entries()) {
        const columns = slices.right.square(copy, left, depth);
        for (const step of range(side)) {
          for (const [i, row] of rows.entries()) {
            for (const [j, column] of columns.entries()) {
              const sum = sums[i][square * side + j];
              sum.set(multiplyAdd(row[step], column[step], sum.get()));
            }
          }
        }
      }
    });
    refill();
    handOver();
  };

/** `across` × `across` items, each with `squares` × `squares` squares, interleaved so that their loads coalesce. */
function plainEngine(side: number, across: number, squares: number, depth: number, speed: number): Engine {
  const size = across * squares * side;
  const corners = (place: Value): Value[] => range(squares).map((square) => place.plus(square * across).times(side));
  return {
    name: `${size}x${size}`,
    groupSize: across * across,
    rows: size,
    columns: size,
    depth,
    skew: { outer: 0, depth: 1, every: side },
    speed,
    finiteOnly: false,
    shareOf: (item) => ({ tops: corners(item.shr(Math.log2(across))), lefts: corners(item.and(across - 1)) }),
    multiply: multiplyPlainly,
  };
}

export const plainEngines = (side: number, parts: number): Engine[] => [
  ...(parts * side <= 4 ? [plainEngine(side, 16, 2, 8, 22 * side)] : []),
  plainEngine(side, 16, 1, 16, 14 * side),
  plainEngine(side, 8, 1, 16, 11 * side),
];
