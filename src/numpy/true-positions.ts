// The positions of a mask's true elements. Their number depends on the data, so finding them blocks.

import { bind } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { positionTypeFor } from "../core/dtype.js";
import { whenJobEnds } from "../core/job.js";
import { throwFaultsSync } from "../device/faults.js";
import type { Storage } from "../device/storage.js";
import type { Node } from "../graph/node.js";
import { compact, countChunks } from "../ops/compact.js";
import { realize } from "../runtime/realize.js";
import { conformed } from "./conformed.js";

/** A step often selects from several arrays by one mask and by its opposite. */
const REMEMBERED = 2;

let recent: { mask: Node; positions: Node }[] = [];

function forgetAllBut(count = 0): void {
  for (const { mask, positions } of recent.slice(count)) for (const node of [mask, positions]) node.release();
  recent = recent.slice(0, count);
}

function find(a: NDArray): NDArray {
  const { size, placement } = a.node;
  if (size === 0) return filled([0], 0, "int32", placement);
  const mask = conformed(a, "bool").node;
  const counts = bind(countChunks, undefined, [mask]).node;
  realize([mask, counts]);
  const [storage, each] = [counts.storage as Storage, new Int32Array(counts.size)];
  throwFaultsSync(storage.faults);
  storage.readSync(each);
  const type = { shape: [each.reduce((sum, count) => sum + count, 0)], dtype: positionTypeFor(size) };
  return bind(compact, type, [mask, counts]);
}

/** Row-major, and as int32 if that is wide enough. Any element that is not zero counts. */
export function truePositions(a: NDArray): NDArray {
  const known = recent.find(({ mask }) => mask === a.node);
  if (known) return new NDArray(known.positions);
  const positions = find(a);
  whenJobEnds(forgetAllBut);
  // Holding the mask also keeps kernels from writing into it.
  recent.unshift({ mask: a.node.retain(), positions: positions.node.retain() });
  forgetAllBut(REMEMBERED);
  return positions;
}
