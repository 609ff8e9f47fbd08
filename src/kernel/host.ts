// Runs JavaScript on a kernel's arguments: each `NDArray` is lent as a typed array, and takes back what changed.
import { readElementsSync } from "../array/elements.js";
import { NDArray } from "../array/ndarray.js";
import { asStored, storageOf, writableStorageOf } from "../array/storage.js";
import { asBytes, hostArrayOf, type TypedArray } from "../core/dtype.js";
import { KernelError } from "../core/errors.js";
import type { Fence } from "../device/backend.js";
import { DeviceEvent } from "../device/event.js";
import { joinFaults, throwFaultsSync } from "../device/faults.js";
import { selectDevice } from "../device/registry.js";
import { type ArrayUse, faultsLeft, faultsRead, settledFault } from "./array-uses.js";

function lend(array: NDArray): TypedArray {
  const data = hostArrayOf(array.dtype, array.size);
  readElementsSync(storageOf(array), { data, dtype: array.dtype });
  return data;
}

function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

/** Without `known` uses, every array counts as read, and as written if it changes. */
export function runOnHost(
  args: readonly unknown[],
  work: (args: unknown[]) => void,
  known?: readonly ArrayUse[],
): DeviceEvent {
  const arrays = [...new Set(args.filter((arg) => arg instanceof NDArray))];
  const uses = arrays.map((array) => known?.find((use) => use.array === array) ?? { array, name: "", written: false });
  const lent = arrays.map(lend);
  const originals = lent.map((data) => asBytes(data).slice());
  let faults = faultsRead(known ?? uses);
  const startMs = performance.now();
  try {
    work(args.map((arg) => lent[arrays.indexOf(arg as NDArray)] ?? arg));
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    faults = joinFaults(faults, [settledFault(error)]);
  }
  const fence: Fence = { done: true, startMs, endMs: performance.now(), wait: async () => {}, waitSync: () => {} };
  arrays.forEach((array, at) => {
    const bytes = asBytes(lent[at]);
    if (!uses[at].written && sameBytes(originals[at], bytes)) return;
    const storage = writableStorageOf(array, array.node.placement);
    storage.write(asStored(lent[at], array.dtype));
    storage.faults = faultsLeft(uses[at], storage.faults, faults);
  });
  const writesTypedArray = known?.some(({ array, written }) => written && ArrayBuffer.isView(array));
  if (writesTypedArray ?? args.some(ArrayBuffer.isView)) throwFaultsSync(faults);
  return new DeviceEvent([{ device: selectDevice("sequential"), first: fence, last: fence }], faults);
}
