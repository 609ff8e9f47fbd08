// A small write into a computed array's own buffer, so that it costs its region and not the array.
import { bytesOf } from "../core/dtype.js";
import { type Shape, sizeOf } from "../core/shape.js";
import { isDeviceFailure } from "../device/fallback.js";
import type { Storage } from "../device/storage.js";
import { Node } from "../graph/node.js";
import { type Primitive, primitive } from "../graph/primitive.js";
import { broadcastCoords } from "../graph/symbolic.js";
import { offsetLimitsOf, placeOf, type Region } from "../ops/region.js";
import { placeIn, scatter, writeInto } from "../ops/scatter.js";
import { update } from "../ops/update.js";
import { realize, realizeWithoutFallback } from "./realize.js";
import { remnants } from "./remnants.js";

/** A region of up to this share of the array is worth writing in place. */
const SMALL_SHARE = 1 / 4;
/** A few small writes to a pending array, such as a stencil's borders, are fused. More are made in place. */
const MAX_FUSED_WRITES = 8;
/** Below this many elements, copying the array costs less than waiting to check the positions. */
const SCATTERED_IN_PLACE = 2 ** 16;
/** Up to this size, a copy of the array is cheaper than a patch. */
const COPIED_BYTES = 2 ** 16;
/** An old value is rebuilt through every later patch, so after this many the array is copied instead. */
const MAX_PATCHES = 1024;

/** The share of each buffer that has been saved in patches. */
const patched = new WeakMap<Storage, number>();

/** An `update` or `scatter` into the very buffer of input 0. With `saves`, its result is what was there before. */
const inPlace = primitive<{ region?: Region; distinct: boolean; saves: boolean; shape: Shape }>({
  name: "overwrite",
  kind: "routine",
  type: ([{ dtype }], { saves, shape }) => ({ shape: saves ? shape : [0], dtype }),
  lower: ([target, values], { region, distinct, saves, shape }) => ({
    kind: "routine",
    name: "set",
    offsetLimits: region && offsetLimitsOf(region, target.shape),
    readCounts: [0, 1, 1],
    plan(plan): void {
      const slot = plan.input(0);
      if (!region) {
        if (saves)
          plan.forEach("save", shape, (k, at) => k.store(plan.result(), at, k.load(slot, placeIn(slot, k, at))));
        writeInto(plan, slot, distinct);
        return;
      }
      plan.forEach("set", shape, (k, at) => {
        const place = placeOf(region, at, k.offsets);
        k.memory(slot, "write");
        if (saves) k.store(plan.result(), at, k.load(slot, place));
        k.store(slot, place, k.read(1, broadcastCoords(at, values.shape)));
      });
    },
  }),
});

const writtenShape = ({ op, params, inputs }: Node): Shape =>
  op === update ? (params as Region).shape : inputs[1].shape;

const isSmallWrite = (node: Node): boolean =>
  (node.op === update || node.op === scatter) && sizeOf(writtenShape(node)) <= SMALL_SHARE * node.size;

/** The write can't be taken back, so it waits to learn whether the indices behind its sources were in range. */
function isSound({ storage }: Node): boolean {
  for (const fault of storage?.faults ?? []) fault.settleSync();
  return storage?.faults.every(({ outcome }) => !outcome) ?? false;
}

function isDue(write: Node): boolean {
  if (write.op === scatter) return write.size >= SCATTERED_IN_PLACE;
  let count = 0;
  for (let node = write.inputs[0]; isSmallWrite(node) && count < MAX_FUSED_WRITES; node = node.inputs[0]) count++;
  return count >= MAX_FUSED_WRITES || write.inputs[0].storage !== undefined;
}

/** Computes a write that has just been recorded, if that is worth doing in place. Whoever else holds the old value needn't be known. */
export function overwrite(write: Node): void {
  if (!isSmallWrite(write) || !isDue(write)) return;
  const { params, numbers, dtype, placement, size } = write;
  const [op, shape, [old, ...sources]] = [write.op as Primitive<unknown>, writtenShape(write), write.inputs];
  // Slices and sums that still wait on the old value are cheaper to compute now than through the patches later.
  realize([old]);
  realize([...sources, ...[...remnants].filter(({ inputs }) => inputs[0] === old)]);
  let [patch, target]: (Node | undefined)[] = [];
  try {
    if (!sources.every(isSound)) return;
    const current = old.storage as Storage;
    const share = (patched.get(current) ?? 0) + Math.max(sizeOf(shape) / size, 1 / MAX_PATCHES);
    const isOwn = !current.shared && current.device === placement.device && !sources.includes(old);
    const saves = isOwn && old.holders > 1 && share <= 1 && size * bytesOf(dtype) > COPIED_BYTES;
    const storage = saves || (isOwn && old.holders === 1) ? current.retain() : current.copyTo(placement.device);
    storage.dropMirror();
    target = new Node(old.shape, dtype, placement).settle(storage).retain();
    const how = {
      region: op === update ? (params as Region) : undefined,
      distinct: op === scatter && (params as { distinct: boolean }).distinct,
      saves,
      shape,
    };
    patch = new Node(saves ? shape : [0], dtype, placement)
      .define(inPlace, how, [target, ...sources], numbers)
      .retain();
    realizeWithoutFallback(patch);
    if (saves) {
      patched.set(storage, share);
      storage.release();
      old.define(op, params, op === update ? [write, patch] : [write, sources[0], patch], numbers);
    }
    write.settle(storage.retain());
  } catch (error) {
    if (!isDeviceFailure(error)) throw error;
  } finally {
    patch?.release();
    target?.release();
  }
}
