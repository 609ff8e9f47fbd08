// What is written into an array: a number, host data or another array.
import { named } from "../core/call.js";
import { broadcastsTo } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, sameShape, showShape, sizeOf } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { astype, astypeParams } from "../ops/astype.js";
import { bind, reshaped } from "./bind.js";
import { filled } from "./fill.js";
import { NDArray } from "./ndarray.js";
import { fromNested, type Nested } from "./nested.js";
import type { Operand } from "./operands.js";
import { isScalar, type Scalar } from "./scalar.js";
import { upload } from "./storage.js";

export type Values = Operand | Nested<Scalar> | ArrayBufferView;

/** As an array of the target's dtype. */
export function valuesFor({ dtype, placement }: Node, values: Values): NDArray {
  if (values instanceof NDArray)
    return values.dtype === dtype ? values : bind(astype, astypeParams(values.dtype, dtype), [values.node]);
  return isScalar(values) ? filled([], values, dtype, placement) : upload(fromNested(values, dtype), placement);
}

/** With no more axes than the selection, to whose shape they must broadcast. */
export function fitted(values: NDArray, selection: Shape): NDArray {
  const own = values.node.shape;
  if (own.length === 0 || sameShape(own, selection) || broadcastsTo(own, selection)) return values;
  const extra = Math.max(0, own.length - selection.length);
  if (sizeOf(own.slice(0, extra)) === 1 && broadcastsTo(own.slice(extra), selection))
    return reshaped(values, own.slice(extra));
  throw new ShapeError(
    named(`a value of shape ${showShape(own)} doesn't broadcast to the selection's ${showShape(selection)}.`),
  );
}
