// The positions of a mask's true elements. Their number depends on the data, so finding them blocks.

import { bind } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { Slice, sliceOf } from "../array/selection.js";
import { storageOf } from "../array/storage.js";
import { bytesOf, hostArrayOf } from "../core/dtype.js";
import { whenJobEnds } from "../core/job.js";
import { powerOfTwoAbove, roundUp } from "../core/shape.js";
import { throwFaultsSync } from "../device/faults.js";
import type { Node } from "../graph/node.js";
import { compact, compactInTurn } from "../ops/compact.js";
import { astype } from "./choosing.js";
import { cumsum } from "./cumulative.js";
import { pad } from "./padding.js";
import { sum } from "./reductions.js";
import { flatten, reshape } from "./shapes.js";

/** One thread gets through this many elements in less time than several launches take. */
const IN_TURN = { cpu: 2 ** 17, gpu: 64 };
const CHUNK = 4096;
/** Up to this size, masks of about one size are padded to the same, so that a mask that shrinks in a loop needs few plans. */
const MAX_PADDED = 2 ** 23;
/** A step often selects from several arrays by one mask and by its opposite. */
const REMEMBERED = 2;

let recent: { mask: Node; positions: Node }[] = [];

function forgetAllBut(count = 0): void {
  for (const { mask, positions } of recent.slice(count)) for (const node of [mask, positions]) node.release();
  recent = recent.slice(0, count);
}

function lastOf(a: NDArray): number {
  const [storage, data] = [storageOf(a), hostArrayOf(a.dtype, 1)];
  throwFaultsSync(storage.faults);
  storage.readSync(data, (a.size - 1) * bytesOf(a.dtype));
  return Number(data[0]);
}

/** Chunks are counted first, so that each knows where its own positions go. */
function inChunks(mask: NDArray): { positions: NDArray; count: number } {
  const { size } = mask;
  const isPadded = size <= MAX_PADDED;
  const padded = pad(mask, [0, roundUp(size, isPadded ? Math.max(CHUNK, powerOfTwoAbove(size) / 4) : CHUNK) - size]);
  storageOf(padded);
  const chunks = reshape(padded, [-1, CHUNK]);
  const ahead = pad(cumsum(sum(chunks, { axis: 1 })), [1, 0]);
  const count = lastOf(ahead);
  const type = {
    shape: [isPadded ? powerOfTwoAbove(count) : count],
    dtype: padded.size <= 2 ** 30 ? "int32" : "int64",
  } as const;
  const positions = bind(compact, type, [chunks.node, ahead.node]);
  storageOf(positions);
  return { positions, count };
}

function find(a: NDArray): NDArray {
  const { size, placement } = a.node;
  if (size === 0) return filled([0], 0, "int32", placement);
  const mask = flatten(astype(a, "bool"));
  const listed = size <= IN_TURN[placement.device.traits.schedule] && bind(compactInTurn, undefined, [mask.node]);
  const { positions, count } = listed ? { positions: listed, count: lastOf(listed) } : inChunks(mask);
  return sliceOf(positions, [new Slice(0, count)]);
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
