// The devices of this machine in order of preference, and the selectors that name them.

import { setting } from "#host/settings";
import { whenWorkerEnds } from "#host/threads";
import { DeviceError } from "../core/errors.js";
import type { BackendProvider, DeviceKind, DeviceSearch } from "./backend.js";
import { Device } from "./device.js";

/** A device, a kind, `"opencl"` for the best OpenCL device, an id such as `"webgpu"`, or part of a name. */
export type DeviceSelector = Device | DeviceKind | "opencl" | "webgpu" | (string & {});

/** Where work runs. Work on a device that the user chose never falls back to another. */
export interface Placement {
  readonly device: Device;
  readonly chosen: boolean;
}

const KINDS: readonly DeviceKind[] = ["accelerator", "gpu", "cpu", "embedded", "sequential"];

interface Source {
  readonly provider: BackendProvider;
  found?: { devices: Device[]; problems: string[] };
}

let sources: Source[] = [];
let preferred: Placement | undefined;
const placements = new WeakMap<Device, readonly [automatic: Placement, chosen: Placement]>();

/** Installs the back ends. The last must always have a device. */
export function useProviders(providers: readonly BackendProvider[]): void {
  sources = providers.map((provider) => ({ provider }));
  preferred = undefined;
}

function discover(source: Source): { devices: Device[]; problems: string[] } {
  if (!source.found) {
    const { backends, problems } = source.provider();
    const found = backends.map((backend) => new Device(backend));
    source.found = { devices: found, problems };
    // What a driver holds would outlive the thread.
    if (backends.some(({ isAtRest }) => isAtRest))
      whenWorkerEnds(() => {
        for (const device of found) if (device.backend.isAtRest?.()) device.reset();
      });
  }
  return source.found;
}

export async function init(search: DeviceSearch | undefined): Promise<void> {
  const changed = await search?.();
  for (const source of sources) {
    if (!changed?.includes(source.provider)) continue;
    source.found = undefined;
    if (!preferred?.chosen) preferred = undefined;
  }
}

/** The lower the better. An emulator goes behind `embedded`, whatever kind it claims to be. */
function rankOf({ kind, backend: { facts } }: Device): number {
  if (facts.standing === "emulated") return KINDS.indexOf("embedded") + 0.75;
  return KINDS.indexOf(kind) + (facts.standing === "discrete" ? 0 : facts.standing === "portable" ? 0.75 : 0.5);
}

/** Best first. */
export function devices(): Device[] {
  return sources
    .flatMap((source) => discover(source).devices)
    .sort(
      (a, b) =>
        rankOf(a) - rankOf(b) || Number(b.traits.float64) - Number(a.traits.float64) || b.computeUnits - a.computeUnits,
    );
}

export function deviceProblems(): string[] {
  return sources.flatMap((source) => discover(source).problems);
}

/** The devices whose drivers have been loaded so far. */
export const discoveredDevices = (): Device[] => sources.flatMap((source) => source.found?.devices ?? []);

/** One object for each pair, so that placements compare by identity. */
export function placementOf(device: Device, chosen: boolean): Placement {
  const pair = placements.get(device) ?? [
    { device, chosen: false },
    { device, chosen: true },
  ];
  placements.set(device, pair);
  return pair[Number(chosen)];
}

export function selectDevice(selector: DeviceSelector): Device {
  if (selector instanceof Device) return selector;
  if (typeof selector !== "string" || selector.trim() === "") {
    throw new TypeError(
      `A device selector is a Device, a kind, an id or part of a name; got ${JSON.stringify(selector)}.`,
    );
  }
  const wanted = selector.trim().toLowerCase();
  const matches = (device: Device): boolean => {
    if (wanted === "opencl") return device.traits.openclC;
    return KINDS.includes(wanted as DeviceKind) ? device.kind === wanted : device.id === wanted;
  };
  // Asking for a device that is always there must not cost the loading of a driver.
  const builtIn = wanted === "embedded" || wanted === "sequential";
  const all = builtIn ? discover(sources[sources.length - 1]).devices : devices();
  const byName = !KINDS.includes(wanted as DeviceKind) && wanted !== "opencl";
  const device = all.find(matches) ?? all.find(({ name }) => byName && name.toLowerCase().includes(wanted));
  if (device) return device;
  const advice =
    wanted === "webgpu" && !deviceProblems().some((problem) => /WebGPU/.test(problem))
      ? ["Install the package `webgpu`."]
      : [];
  const listed = devices().map(({ name, id, kind }) => `${name} (${kind}, id ${id})`);
  throw new DeviceError(
    [`No device matches "${selector}". There are: ${listed.join("; ")}.`, ...deviceProblems(), ...advice].join(" "),
  );
}

/** Where new arrays go: on the selector's device if one is given, and else on the default. */
export function place(selector?: DeviceSelector): Placement {
  if (selector !== undefined) return placementOf(selectDevice(selector), true);
  if (preferred) return preferred;
  const fromEnvironment = setting("CLARRAY_DEVICE");
  preferred = fromEnvironment ? place(fromEnvironment) : placementOf(devices()[0], false);
  return preferred;
}

/** Puts another device in the default's place. Work falls back from it if it would have from the default. */
export function replaceDefaultDevice(device: Device): void {
  preferred = placementOf(device, place().chosen);
}

export function defaultDevice(): Device {
  return place().device;
}

export function setDefaultDevice(selector: DeviceSelector | undefined): void {
  preferred = selector === undefined ? undefined : place(selector);
}
