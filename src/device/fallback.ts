// What happens when a device can't do some work: the next one does it, and the user is told why, once.
import { warn } from "#host/warnings";
import { BuildError, DeviceError, OutOfMemoryError } from "../core/errors.js";
import type { Device } from "./device.js";
import { devices, type Placement, placementOf } from "./registry.js";

const warned = new WeakMap<Device, Set<string>>();

/** Whether an error is the device's own, so that another device may well succeed. */
export const isDeviceFailure = (error: unknown): error is Error =>
  error instanceof DeviceError || error instanceof BuildError || error instanceof OutOfMemoryError;

/** Warns the first time that `from` fails in this way. `subject` is what moves, such as a kernel's name. */
export function warnOfFallback(from: Device, to: string, reason: Error, subject = "array operations"): void {
  const seen = warned.get(from) ?? new Set();
  warned.set(from, seen);
  const key = `${reason.name} ${subject}`;
  if (seen.has(key)) return;
  seen.add(key);
  const cause = reason.message.split("\n")[0];
  warn("CLARRAY_FALLBACK", `${subject} fell back from ${from.name} to ${to}: ${cause}`);
}

/** The devices to try after `device`. `sequential` and a GPU that is only acted out are never chosen unasked. */
function successorsOf(device: Device): Device[] {
  const all = devices();
  const isReal = ({ kind, backend }: Device): boolean => kind !== "sequential" && backend.facts.standing !== "emulated";
  return all.slice(all.indexOf(device) + 1).filter(isReal);
}

/**
 * Why float64 work should go to the next device, if it should. A device without float64 emulates it, at some hundred
 * operations each, and that leaves an integrated GPU behind its own CPU.
 */
export function float64Refusal({ device, chosen }: Placement): DeviceError | undefined {
  if (device.traits.float64 || chosen || device.backend.facts.standing !== undefined) return undefined;
  return new DeviceError(
    `${device.name} has no float64. Use dtype "float32" to stay on it, or choose it to emulate float64.`,
  );
}

/** The placement for float64 work that was meant for `placement`. */
export function withFloat64(placement: Placement): Placement {
  const reason = float64Refusal(placement);
  const next = reason && successorsOf(placement.device).find(({ traits }) => traits.float64);
  if (!next) return placement;
  warnOfFallback(placement.device, next.name, reason);
  return placementOf(next, false);
}

/** Runs `work` on the placement's device or, failing that, on the next. `work` must change nothing if it throws. */
export function withFallback<T>(placement: Placement, work: (placement: Placement) => T): T {
  try {
    return work(placement);
  } catch (reason) {
    if (placement.chosen || !isDeviceFailure(reason)) throw reason;
    for (const device of successorsOf(placement.device)) {
      try {
        const result = work(placementOf(device, false));
        warnOfFallback(placement.device, device.name, reason);
        return result;
      } catch (error) {
        if (!isDeviceFailure(error)) throw error;
      }
    }
    throw reason;
  }
}
