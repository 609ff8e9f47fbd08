// The public API, and the only place that knows which back ends exist.
import { openclBackends } from "./backends/opencl/provider.js";
import { embeddedBackends } from "./backends/wasm/provider.js";
import { useProviders } from "./device/registry.js";

useProviders([openclBackends, embeddedBackends]);

export type { DType, HostArray, TypedArray } from "./core/dtype.js";
export * from "./core/errors.js";
export type { DeviceKind } from "./device/backend.js";
export { Device } from "./device/device.js";
export { DeviceEvent } from "./device/event.js";
export { type KernelProfile, type Profile, profile } from "./device/profile.js";
export { type DeviceSelector, defaultDevice, deviceProblems, devices, setDefaultDevice } from "./device/registry.js";
