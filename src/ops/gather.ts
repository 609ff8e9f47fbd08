// Reads input 0 at places that come from data. Each further input has positions, known to be in range, along one axis.
import type { Shape } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { broadcastCoords, ZERO } from "../graph/symbolic.js";

export interface GatherParams {
  readonly shape: Shape;
  /** The axis of input 0 that each further input picks along. */
  readonly picked: readonly number[];
  /** For each other axis of input 0, the axis of the result that it follows. One of length 1 stays at 0. */
  readonly follows: readonly number[];
  /** The positions broadcast to this many leading axes of the result. */
  readonly rank: number;
}

export const gather = primitive<GatherParams>({
  name: "gather",
  kind: "other",
  type: (inputs, { shape }) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape: from }, ...positions], { picked, follows, rank }) => ({
    kind: "gather",
    name: "take",
    lengths: picked.map((axis) => from[axis]),
    picks: (at) => positions.map(({ shape }, k) => ({ input: k + 1, at: broadcastCoords(at.slice(0, rank), shape) })),
    source: (at, picks) =>
      from.map((length, axis) => picks[picked.indexOf(axis)] ?? (length === 1 ? ZERO : at[follows[axis]])),
  }),
});
