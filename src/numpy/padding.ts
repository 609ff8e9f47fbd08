// `pad`, and the parts of a matrix.

import { bind } from "../array/bind.js";
import { sameDType } from "../array/define.js";
import { diagonals, filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import type { Scalar } from "../array/scalar.js";
import { sliceOf } from "../array/selection.js";
import { readSizes, type Size, type Sizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkChoice, checkShape, checkWhole } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { mapAxes } from "../ops/map-axes.js";
import { PAD_MODES, type PadMode, pad as padOp } from "../ops/pad.js";
import { update } from "../ops/update.js";
import { where } from "./choosing.js";
import { eq, ge, le } from "./elementwise.js";

/** What `pad` puts around an array. */
export interface PadOptions {
  /** "constant" by default. "reflect" mirrors about the edge element, and "symmetric" repeats it. */
  mode?: PadMode;
  /** For "constant". 0 by default. */
  value?: Scalar;
}

/** Extends each axis. `widths` is one number, one `[before, after]` pair, or a pair for each axis. */
export const pad = sameDType(
  "pad",
  ["value", ["mode", "value"]],
  (a, widths: Sizes | readonly (readonly Size[])[], options: PadOptions = {}) => {
    const given = readSizes(widths);
    const { node } = a;
    const mode = checkChoice("mode", options.mode ?? "constant", PAD_MODES);
    const pairs = (Array.isArray(given) && Array.isArray(given[0]) ? given : [[given].flat()]) as number[][];
    if ((pairs.length !== 1 && pairs.length !== a.ndim) || pairs.some(({ length }) => length !== 1 && length !== 2))
      throw new ShapeError(
        named(`${JSON.stringify(given)} is not one [before, after] pair for each axis of ${showShape(node.shape)}.`),
      );
    const [before, after] = [0, -1].map((side) =>
      node.shape.map((_, axis) => checkWhole("a width", (pairs[axis] ?? pairs[0]).at(side) as number, 0)),
    );
    const shape = checkShape(node.shape.map((length, axis) => before[axis] + length + after[axis]));
    if (mode === "constant") {
      const ground = filled(shape, options.value ?? 0, a.dtype, node.placement);
      const spans = before.map((lowest, axis) => ({ axis, step: 1, lowest }));
      return node.size === 0 ? ground : bind(update, { shape: node.shape, spans }, [ground.node, node]);
    }
    if (node.shape.some((length, axis) => length === 0 && shape[axis] > 0))
      throw new ShapeError(
        named(`an empty axis of ${showShape(node.shape)} has no elements to extend with mode "${mode}".`),
      );
    return bind(padOp, { shape, before, mode }, [node]);
  },
);

/** Which diagonal `diag`, `tril` and `triu` go by. */
export interface DiagonalOptions {
  /** How far above the main diagonal; negative is below. */
  k?: Size;
}

/** Zeros the diagonals of the last two axes that don't compare with `k` as `keeps` says. A vector stands for each row. */
function band(a: NDArray, keeps: (diagonal: NDArray, k: number) => NDArray, k = 0): NDArray {
  const { shape, placement } = a.node;
  if (shape.length === 0) throw new ShapeError(named("a 0-d array has no diagonal."));
  const matrix = shape.length === 1 ? [shape[0], shape[0]] : shape.slice(-2);
  return where(keeps(diagonals(matrix, placement), checkWhole("k", k)), a, false);
}

/** Zeros what is above the diagonal of the last two axes. */
export const tril = sameDType("tril", [["k"]], (a, options?: DiagonalOptions) => band(a, le, readSizes(options?.k)));

/** Zeros what is below the diagonal of the last two axes. */
export const triu = sameDType("triu", [["k"]], (a, options?: DiagonalOptions) => band(a, ge, readSizes(options?.k)));

/** The diagonal of a matrix, or the matrix with a vector on its diagonal. */
export const diag = sameDType("diag", [["k"]], (a, options: DiagonalOptions = {}) => {
  const k = checkWhole("k", readSizes(options.k) ?? 0);
  const [row, column] = [Math.max(0, -k), Math.max(0, k)];
  if (a.ndim === 1) return band(k === 0 ? a : pad(a, [column, row]), eq, k);
  if (a.ndim !== 2) throw new ShapeError(named(`expected a vector or a matrix, got the shape ${showShape(a.shape)}.`));
  const { node } = sliceOf(a, [`${row}:`, `${column}:`]);
  return bind(mapAxes, { shape: [Math.min(...node.shape)], follows: [0, 0] }, [node]);
});
