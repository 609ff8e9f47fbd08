// Finds the OpenCL devices of this machine, or says why there are none and how to get one.
import type { Backend, BackendProvider } from "../../device/backend.js";
import { OpenCLBackend } from "./backend.js";
import { CL } from "./constants.js";
import { check, type Driver, type Handle, loadDriver } from "./driver.js";
import { inspectDevice } from "./inspect.js";
import { type Libc, loadLibc } from "./libc.js";

const DEVICE_NOT_FOUND = -1;
const PLATFORM_NOT_FOUND = -1001;

const ADVICE: Partial<Record<NodeJS.Platform, string>> = {
  win32: "OpenCL comes with the graphics driver from NVIDIA, AMD or Intel: install or update that.",
  darwin: "OpenCL is part of macOS, but virtual machines have no device.",
  linux:
    "Install ocl-icd-libopencl1 and a driver: NVIDIA's own, rocm-opencl-runtime for AMD, intel-opencl-icd for Intel, " +
    "or pocl-opencl-icd for the CPU.",
};

function list(
  call: string,
  fill: (room: number, handles: BigUint64Array | null, count: Uint32Array) => number,
): Handle[] {
  const count = new Uint32Array(1);
  const status = fill(0, null, count);
  if (status === DEVICE_NOT_FOUND || status === PLATFORM_NOT_FOUND) return [];
  check(call, status);
  const handles = new BigUint64Array(count[0]);
  if (handles.length > 0) check(call, fill(handles.length, handles, count));
  return [...handles];
}

/** One broken driver or device doesn't hide the others. */
export function discoverOpenCL(load: () => Driver): ReturnType<BackendProvider> {
  const backends: Backend[] = [];
  const problems: string[] = [];
  const attempt = (what: string, step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (error instanceof RangeError) throw error;
      problems.push(`${what}: ${(error as Error).message.split("\n")[0].replace(/\.?$/, ".")}`);
    }
  };
  const addPlatforms = (driver: Driver, libc: Libc): void => {
    for (const platform of list("clGetPlatformIDs", driver.clGetPlatformIDs)) {
      attempt("An OpenCL driver was passed over", () => {
        const all = CL.CL_DEVICE_TYPE_ALL;
        for (const handle of list("clGetDeviceIDs", (...rest) => driver.clGetDeviceIDs(platform, all, ...rest))) {
          attempt("An OpenCL device was passed over", () => {
            backends.push(
              new OpenCLBackend(inspectDevice(driver, libc, platform, handle, `opencl:${backends.length}`)),
            );
          });
        }
      });
    }
  };
  attempt("OpenCL could not be loaded", () => {
    if (!process.arch.includes("64")) throw new Error("it needs a 64-bit build of Node");
    const driver = load();
    const libc = loadLibc(driver.koffi);
    libc.starting(() => addPlatforms(driver, libc));
  });
  if (backends.length === 0) problems.push(`No OpenCL device was found. ${ADVICE[process.platform] ?? ""}`.trim());
  return { backends, problems };
}

export const openclBackends: BackendProvider = () => discoverOpenCL(loadDriver);
