// Index arrays, as positions on the device that are known to be in range.
import { type DType, isFloat, isInteger, positionTypeFor } from "../core/dtype.js";
import { DTypeError, IndexError } from "../core/errors.js";
import type { Placement } from "../device/registry.js";
import { checkIndex, checkIndexParams } from "../ops/check-index.js";
import { bind } from "./bind.js";
import { NDArray } from "./ndarray.js";
import { fromNested } from "./nested.js";
import { checkPosition, type IndexArray } from "./selection.js";
import { upload } from "./storage.js";

const notIntegers = (dtype: DType): Error =>
  new DTypeError(`An index array must hold integers, not ${dtype}. Convert it with astype("int32").`);

/** Counted from the front of an axis of `length`. Indices from the host are checked at once, and others on the device. */
export function positionsIn(indices: IndexArray, length: number, placement: Placement): NDArray {
  const dtype = positionTypeFor(length);
  if (indices instanceof NDArray) {
    if (!isInteger(indices.dtype)) throw notIntegers(indices.dtype);
    if (length === 0 && indices.size > 0) throw new IndexError("An axis of length 0 has no elements to pick.");
    return bind(checkIndex, checkIndexParams(indices.dtype, dtype), [indices.node], [length], placement);
  }
  const host = fromNested(indices, undefined);
  if (!isFloat(host.dtype) && !isInteger(host.dtype)) throw notIntegers(host.dtype);
  const checked = Array.from<number | bigint, number>(host.data, (index) => checkPosition(index, length));
  const data = dtype === "int64" ? BigInt64Array.from(checked, BigInt) : Int32Array.from(checked);
  return upload({ data, shape: host.shape, dtype }, placement);
}
