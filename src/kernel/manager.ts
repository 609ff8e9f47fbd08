// Decides on which devices a kernel is tried, and in what order.

import { define, defineMethods } from "../array/define.js";
import { named, naming } from "../core/call.js";
import type { Device } from "../device/device.js";
import { type DeviceSelector, devices, type Placement, place, selectDevice } from "../device/registry.js";
import type { AnyKernel } from "./kernel.js";

const lists = new WeakMap<KernelManager, WeakMap<AnyKernel, readonly Device[]>>();
const orders = new WeakMap<Placement, readonly Device[]>();

/** `home`, and unless the user chose it, the other devices after it, best first. */
function orderFrom(home: Placement): readonly Device[] {
  let order = orders.get(home);
  if (!order) {
    const others = home.chosen
      ? []
      : devices().filter((device) => device !== home.device && device.kind !== "sequential");
    order = [home.device, ...others];
    orders.set(home, order);
  }
  return order;
}

/**
 * Decides where kernels run. Subclass it, and install yours with `cl.setKernelManager`.
 *
 * @example
 * class SmallestFirst extends cl.KernelManager {
 *   override preferredDevices(kernel: cl.AnyKernel) { return super.preferredDevices(kernel).reverse(); }
 * }
 */
export class KernelManager {
  static {
    defineMethods(this, { preferredDevices: ["operand"], setPreferredDevices: ["operand", "value"] });
  }

  /**
   * The devices to try, in order: the kernel's own list if it has one, and else the default device and then the rest.
   */
  preferredDevices(kernel: AnyKernel): Device[] {
    return [...(lists.get(this)?.get(kernel) ?? orderFrom(place()))];
  }

  /** Gives one kernel its own list. `undefined` takes it away again. */
  setPreferredDevices(kernel: AnyKernel, preferred: readonly DeviceSelector[] | undefined): void {
    const own = lists.get(this) ?? new WeakMap();
    lists.set(this, own);
    if (preferred === undefined) own.delete(kernel);
    else own.set(kernel, selectAll(preferred));
  }
}

function selectAll(selectors: readonly DeviceSelector[]): Device[] {
  if (Array.isArray(selectors)) return selectors.map(selectDevice);
  throw new TypeError(named(`the devices go in a list, as in ["gpu", "embedded"]; got ${String(selectors)}.`));
}

let installed = new KernelManager();

/** The manager in force. */
export const getKernelManager = define("getKernelManager", [], (): KernelManager => installed);

/** Installs a manager for all kernels, from their next run on. */
export const setKernelManager = define("setKernelManager", ["value"], (manager: KernelManager): void => {
  if (!(manager instanceof KernelManager)) throw new TypeError(named("expected an instance of cl.KernelManager."));
  installed = manager;
});

/** The devices for one run. */
export interface Route {
  readonly devices: readonly Device[];
  /** Whether the user chose the one device, so that nothing may take its place. */
  readonly chosen: boolean;
  /** Whether a manager made the order. */
  readonly managed: boolean;
}

export const routeFrom = (home: Placement): Route => ({
  devices: orderFrom(home),
  chosen: home.chosen,
  managed: false,
});

/**
 * A kernel runs where its first array is, unless a manager has a list for it. A manager's list ends with the embedded device.
 */
export function routeOf(kernel: AnyKernel, home: Placement | undefined): Route {
  const isStock = installed.preferredDevices === KernelManager.prototype.preferredDevices;
  if (isStock && !lists.get(installed)?.has(kernel)) return routeFrom(home ?? place());
  const preferred = installed.preferredDevices(kernel);
  const listed = naming("preferredDevices", () => selectAll(preferred));
  if (listed.length === 1 && place().chosen && listed[0] === place().device) return routeFrom(place());
  return { devices: [...new Set([...listed, selectDevice("embedded")])], chosen: false, managed: true };
}
