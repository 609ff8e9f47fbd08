// The real OpenCL driver behind a wrapper that counts its objects, and can make one call fail.
import { loadDriver } from "../../src/backends/opencl/driver.js";
import { discoverOpenCL } from "../../src/backends/opencl/provider.js";
import { embeddedBackends } from "../../src/backends/wasm/provider.js";
import { useProviders } from "../../src/device/registry.js";
import { backendLike } from "./common.js";

const HOST_UNIFIED_MEMORY = 0x1035;
const DEVICE_TYPE = 0x1000;
const SINGLE_FP_CONFIG = 0x101b;
const EXTENSIONS = 0x1030;

/**
 * Installs it, ahead of the embedded device. Call number `failAt` of the function `failing` gives `status`. With `asGpu`,
 * the device claims to be a GPU behind a bus, which brings in staged transfers. With `basic`, it claims to have neither
 * float64 nor IEEE division, as on a Mac.
 */
export function watchDriver({
  failing = "",
  failAt = 0,
  status = -5,
  asGpu = false,
  basic = false,
  fusesAll = false,
} = {}) {
  const real = loadDriver();
  const watch = { calls: new Map(), objects: 0, failed: "" };
  const wrap = (name) => {
    const creates = /^clCreate|MapBuffer/.test(name);
    const call = (...args) => {
      const earlier = watch.calls.get(name) ?? 0;
      if (!/Release|Retain|Unmap/.test(name)) watch.calls.set(name, earlier + 1);
      if (name.startsWith("clRelease")) watch.objects--;
      else if (name === failing && earlier === failAt) {
        watch.failed = name;
        if (!creates) return status;
        args.at(-1)[0] = status;
        return null;
      }
      const result = real[name](...args);
      const makesEvent = name.startsWith("clEnqueue") && !creates && args.at(-1) !== null && result === 0;
      if ((name.startsWith("clCreate") && result) || makesEvent) watch.objects++;
      if (asGpu && name === "clGetDeviceInfo" && args[3]) {
        if (args[1] === DEVICE_TYPE) args[3].writeUInt32LE(4);
        if (args[1] === HOST_UNIFIED_MEMORY) args[3].writeUInt32LE(0);
      }
      if (basic && name === "clGetDeviceInfo" && args[3]) {
        if (args[1] === EXTENSIONS) args[3].write(args[3].toString().replace("cl_khr_fp64", "           "));
        if (args[1] === SINGLE_FP_CONFIG) args[3][0] &= ~128;
      }
      return result;
    };
    return Object.assign(call, { async: real[name].async });
  };
  const functions = Object.keys(real).filter((name) => name.startsWith("cl"));
  const driver = { ...real, ...Object.fromEntries(functions.map((name) => [name, wrap(name)])) };
  const discover = () => {
    const { backends, problems } = discoverOpenCL(() => driver);
    return { backends: backends.map((backend) => backendLike(backend, { traits: { fusesAll } })), problems };
  };
  useProviders([discover, () => embedded]);
  return watch;
}

const embedded = embeddedBackends();
