// GPUs that are not at hand. Each answers a driver's questions as the real one does, keeps its kernels' source, and runs nothing.
import { OpenCLBackend } from "../../src/backends/opencl/backend.js";
import { CL } from "../../src/backends/opencl/constants.js";
import { inspectDevice } from "../../src/backends/opencl/inspect.js";
import { Device } from "../../src/device/device.js";
import { backendLike } from "./common.js";

const ATOMICS_64 = "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

const USUAL = {
  CL_PLATFORM_VERSION: "OpenCL 3.0",
  CL_DEVICE_NAME: "A stand-in",
  CL_DEVICE_VERSION: "OpenCL 3.0",
  CL_DRIVER_VERSION: "1.0",
  CL_DEVICE_PROFILE: "FULL_PROFILE",
  CL_DEVICE_EXTENSIONS: `cl_khr_fp64 ${ATOMICS_64}`,
  CL_DEVICE_TYPE: CL.CL_DEVICE_TYPE_GPU,
  CL_DEVICE_AVAILABLE: 1,
  CL_DEVICE_COMPILER_AVAILABLE: 1,
  CL_DEVICE_SINGLE_FP_CONFIG: CL.CL_FP_FMA | CL.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
  CL_DEVICE_MAX_COMPUTE_UNITS: 132,
  CL_DEVICE_MAX_WORK_GROUP_SIZE: 1024,
  CL_DEVICE_LOCAL_MEM_SIZE: 48 * 1024,
  CL_DEVICE_GLOBAL_MEM_SIZE: 80 * 2 ** 30,
  CL_DEVICE_MAX_MEM_ALLOC_SIZE: 20 * 2 ** 30,
};

export const nvidia = (major, minor) => ({
  CL_DRIVER_VERSION: "580.65.06",
  CL_DEVICE_EXTENSIONS: `${USUAL.CL_DEVICE_EXTENSIONS} cl_nv_device_attribute_query`,
  CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: major,
  CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: minor,
});

export const withExtensions = (names, answers) => ({
  CL_DEVICE_EXTENSIONS: `${USUAL.CL_DEVICE_EXTENSIONS} ${names}`,
  ...answers,
});

/** What clarray makes of a device that gives these answers. Any other answer is 0. */
export function inspected(answers = {}) {
  const byProperty = new Map(Object.entries({ ...USUAL, ...answers }).map(([name, answer]) => [CL[name], answer]));
  const get = (_, property, __, into, size) => {
    const answer = byProperty.get(property) ?? 0;
    const bytes = Buffer.from(
      typeof answer === "string" ? answer : BigUint64Array.from([answer].flat(), BigInt).buffer,
    );
    if (size) size[0] = BigInt(bytes.length);
    into?.set(bytes);
    return 0;
  };
  return inspectDevice({ clGetDeviceInfo: get, clGetPlatformInfo: get }, {}, 0n, 0n, "opencl:0");
}

export function standIn(answers) {
  const backend = new OpenCLBackend(inspected(answers));
  const sources = [];
  const nothing = () => {};
  const fence = () => ({ done: true, wait: async () => {}, waitSync: nothing });
  const methods = {
    ...Object.fromEntries(["free", "write", "read", "readSync", "copy", "discard"].map((name) => [name, nothing])),
    allocate: () => ({}),
    compile: (kernel) => sources.push(backend.source(kernel)),
    launch: fence,
    fence,
  };
  return { device: new Device(backendLike(backend, { methods, traits: { fusesAll: true } })), sources };
}
