// Asks the driver what a device is and can do.

import { checkChoice } from "../../core/check.js";
import { DeviceError } from "../../core/errors.js";
import type { DeviceFacts, Traits } from "../../device/backend.js";
import { CL } from "./constants.js";
import type { DeviceQueries, Dialect } from "./dialect.js";
import { type Driver, type Handle, query, queryNumber, queryText } from "./driver.js";
import type { Libc } from "./libc.js";
import { nvidiaExtras } from "./nvidia/abilities.js";
import { standardSubgroups } from "./subgroups.js";

export interface Hardware {
  readonly driver: Driver;
  readonly libc: Libc;
  readonly handle: Handle;
  readonly facts: DeviceFacts;
  readonly dialect: Dialect;
  /** Whether transfers cross a bus. */
  readonly discrete: boolean;
  /** In bytes, where a part of a buffer may start. */
  readonly partAlignment: number;
  /** All that a compiled binary depends on, besides its source and options. */
  readonly compilerIdentity: string;
}

/** Drivers that act out a GPU on the CPU. They are slower than `embedded`, and some flush subnormals or crash. */
const SOFTWARE_DEVICES = /Emulation|Basic Render|llvmpipe|softpipe|lavapipe|SwiftShader/i;

function queriesOf({ clGetDeviceInfo: get }: Driver, handle: Handle): DeviceQueries {
  const extensions = queryText(get, handle, CL.CL_DEVICE_EXTENSIONS).split(/\s+/);
  return {
    has: (extension) => extensions.includes(extension),
    text: (property) => queryText(get, handle, property),
    number: (property) => queryNumber(get, handle, property),
    numbers: (property) => Array.from(new BigUint64Array(Uint8Array.from(query(get, handle, property)).buffer), Number),
  };
}

/** Throws a `DeviceError` that says why, if the device can't be used. */
export function inspectDevice(driver: Driver, libc: Libc, platform: Handle, handle: Handle, id: string): Hardware {
  const queries = queriesOf(driver, handle);
  const { has, text, number } = queries;
  const name = text(CL.CL_DEVICE_NAME);
  const version = text(CL.CL_DEVICE_VERSION);
  if (/^OpenCL 1\.[01]\b/.test(version)) throw new DeviceError(`${name} has ${version}, and 1.2 is needed.`);
  if (!number(CL.CL_DEVICE_AVAILABLE) || !number(CL.CL_DEVICE_COMPILER_AVAILABLE)) {
    throw new DeviceError(`${name} is not available, or has no compiler.`);
  }
  if (text(CL.CL_DEVICE_PROFILE) !== "FULL_PROFILE" && !has("cles_khr_int64")) {
    throw new DeviceError(`${name} has no 64-bit integers.`);
  }

  const type = number(CL.CL_DEVICE_TYPE);
  const kind = type & CL.CL_DEVICE_TYPE_CPU ? "cpu" : type & CL.CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
  const wanted = process.env.CLARRAY_SCHEDULE || (kind === "cpu" ? "cpu" : "gpu");
  const schedule = checkChoice("CLARRAY_SCHEDULE", wanted as "cpu" | "gpu", ["cpu", "gpu"]);
  const float64 = has("cl_khr_fp64");
  const floatAbilities = number(CL.CL_DEVICE_SINGLE_FP_CONFIG);
  const exactDivision = (floatAbilities & CL.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) !== 0;
  const extrasOf = has("cl_nv_device_attribute_query") ? nvidiaExtras : standardSubgroups;
  const extras = schedule === "gpu" ? extrasOf(queries) : {};
  const computeUnits = number(CL.CL_DEVICE_MAX_COMPUTE_UNITS);
  const traits: Traits = {
    schedule,
    vectorBytes: schedule === "gpu" ? 16 : Math.max(16, 4 * number(CL.CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)),
    maxGroupSize: number(CL.CL_DEVICE_MAX_WORK_GROUP_SIZE),
    gpuUnits: kind === "cpu" ? undefined : computeUnits,
    addressType: "int64",
    localMemoryBytes: number(CL.CL_DEVICE_LOCAL_MEM_SIZE),
    float64,
    openclC: true,
    subgroupSize: 1,
    floatAtomics: false,
    atomics64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
    matrixUnits: [],
    forwardProgress: false,
    stopFlag: kind === "cpu",
    sharesHostMemory: kind === "cpu" && !(type & CL.CL_DEVICE_TYPE_GPU) && schedule === "cpu",
    roundsLikeHost: kind !== "cpu" && exactDivision && (floatAbilities & CL.CL_FP_DENORM) !== 0,
    ...extras.traits,
  };
  const memoryBytes = number(CL.CL_DEVICE_GLOBAL_MEM_SIZE);
  const platformVersion = queryText(driver.clGetPlatformInfo, platform, CL.CL_PLATFORM_VERSION);
  const isPoclCpu = kind === "cpu" && /pocl/i.test(platformVersion);
  const discrete = kind !== "cpu" && !number(CL.CL_DEVICE_HOST_UNIFIED_MEMORY);
  const standing = SOFTWARE_DEVICES.test(name) ? "emulated" : discrete ? "discrete" : undefined;
  const maxBufferBytes = number(CL.CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  return {
    driver,
    libc,
    handle,
    facts: { id, name, kind, memoryBytes, maxBufferBytes, computeUnits, standing, traits },
    dialect: {
      float64,
      fusedMultiplyAdd: (floatAbilities & CL.CL_FP_FMA) !== 0,
      exactDivision,
      splitsVectors: isPoclCpu,
      misroundsNaN: isPoclCpu,
      buildsAlone: /oclgrind/i.test(platformVersion),
      ...extras.dialect,
    },
    discrete,
    partAlignment: number(CL.CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
    compilerIdentity: [platformVersion, name, version, text(CL.CL_DRIVER_VERSION)].join("\n"),
  };
}
