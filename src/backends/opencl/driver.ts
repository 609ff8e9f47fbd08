// The OpenCL 1.2 functions, bound through koffi, and the few idioms for calling them.
import type Koffi from "koffi";
import { COMPILER_STACK_BYTES, loadKoffi } from "#host/koffi";
import { warn } from "#host/warnings";
import { DeviceError, OutOfMemoryError } from "../../core/errors.js";
import { errorName } from "./constants.js";

/** Any OpenCL object. */
export type Handle = bigint;

// p: pointer, u: cl_uint, l: cl_ulong, z: size_t, s: string. `Create` and `Map` return a pointer, the rest a status.
const SIGNATURES = {
  clGetPlatformIDs: "upp",
  clGetPlatformInfo: "puzpp",
  clGetDeviceIDs: "plupp",
  clGetDeviceInfo: "puzpp",
  clCreateContext: "pupppp",
  clReleaseContext: "p",
  clCreateCommandQueue: "pplp",
  clReleaseCommandQueue: "p",
  clCreateBuffer: "plzpp",
  clCreateSubBuffer: "plupp",
  clReleaseMemObject: "p",
  clCreateProgramWithSource: "puppp",
  clCreateProgramWithBinary: "puppppp",
  clBuildProgram: "pupspp",
  clGetProgramInfo: "puzpp",
  clGetProgramBuildInfo: "ppuzpp",
  clRetainProgram: "p",
  clReleaseProgram: "p",
  clCreateKernel: "psp",
  clGetKernelInfo: "puzpp",
  clGetKernelArgInfo: "puuzpp",
  clGetKernelWorkGroupInfo: "ppuzpp",
  clReleaseKernel: "p",
  clSetKernelArg: "puzp",
  clEnqueueNDRangeKernel: "ppupppupp",
  clEnqueueReadBuffer: "ppuzzpupp",
  clEnqueueWriteBuffer: "ppuzzpupp",
  clEnqueueCopyBuffer: "pppzzzupp",
  clEnqueueMapBuffer: "ppulzzuppp",
  clEnqueueUnmapMemObject: "pppupp",
  clEnqueueMarkerWithWaitList: "pupp",
  clGetEventInfo: "puzpp",
  clGetEventProfilingInfo: "puzpp",
  clWaitForEvents: "up",
  clReleaseEvent: "p",
  clFlush: "p",
  clFinish: "p",
} as const;

const C_TYPES: Record<string, string> = { p: "void *", u: "uint32_t", l: "uint64_t", z: "size_t", s: "const char *" };

type FunctionName = keyof typeof SIGNATURES;
export type CreatingFunction = Extract<FunctionName, `clCreate${string}` | "clEnqueueMapBuffer">;

interface Foreign<Result> {
  (...args: unknown[]): Result;
  /** Runs on libuv's pool. The last argument is `(error, result) => void`. */
  async(...args: unknown[]): void;
}

export type Driver = { readonly [Name in FunctionName]: Foreign<Name extends CreatingFunction ? Handle : number> } & {
  readonly koffi: typeof Koffi;
  /** Whether koffi's threads have stack enough for a compiler. */
  readonly buildsOffThread: boolean;
  /** Held, since collecting it would unload the library. */
  readonly library: unknown;
};

const LIBRARY_NAMES: Partial<Record<NodeJS.Platform, string[]>> = {
  win32: ["OpenCL.dll"],
  darwin: ["/System/Library/Frameworks/OpenCL.framework/OpenCL"],
};

/** A machine may well lack a driver. A program that lacks koffi was shipped wrongly, and would lose its GPU in silence. */
function koffiOrWarn(): typeof Koffi {
  try {
    return loadKoffi();
  } catch (error) {
    const [reason] = (error as Error).message.split("\n");
    warn("CLARRAY_NO_ADDON", `No OpenCL device can be used: ${reason} To do without, set CLARRAY_DEVICE=embedded.`);
    throw error;
  }
}

/** Throws if there is no OpenCL library, or one older than 1.2. */
export function loadDriver(): Driver {
  const koffi = koffiOrWarn();
  const override = process.env.CLARRAY_OPENCL_LIBRARY;
  const names = override ? [override] : (LIBRARY_NAMES[process.platform] ?? ["libOpenCL.so.1", "libOpenCL.so"]);
  const failures: string[] = [];
  for (const name of names) {
    try {
      const library = koffi.load(name);
      const functions = Object.entries(SIGNATURES).map(([symbol, letters]) => {
        const result = /Create|MapBuffer/.test(symbol) ? "void *" : "int32_t";
        const parameters = [...letters].map((letter) => C_TYPES[letter]);
        return [symbol, library.func("__stdcall", symbol, result, parameters)];
      });
      const buildsOffThread = Number(koffi.config().async_stack_size) >= COMPILER_STACK_BYTES;
      return { ...Object.fromEntries(functions), koffi, buildsOffThread, library };
    } catch (error) {
      failures.push(`${name}: ${(error as Error).message}`);
    }
  }
  throw new DeviceError(failures[0]);
}

/** Allocation may be lazy, so any call can report that memory ran out; a buffer too large is "invalid". */
const OUT_OF_MEMORY = /MEM_OBJECT_ALLOCATION_FAILURE|OUT_OF_RESOURCES|OUT_OF_HOST_MEMORY|INVALID_BUFFER_SIZE/;

export function check(call: string, status: number): void {
  if (status === 0) return;
  const name = errorName(status);
  if (OUT_OF_MEMORY.test(name))
    throw new OutOfMemoryError(`The OpenCL device ran out of memory: ${call} gave ${name}.`);
  throw new DeviceError(`The OpenCL driver failed: ${call} gave ${name}.`);
}

const lastStatus = new Int32Array(1);

/** Calls a function that reports its status through a last pointer. */
export function create(driver: Driver, name: CreatingFunction, ...args: unknown[]): Handle {
  const handle = driver[name](...args, lastStatus);
  check(name, lastStatus[0]);
  return handle;
}

/** Calls a `clGet...Info` function for the size of its answer, and again for the answer. */
export function query(get: Foreign<number>, ...subject: unknown[]): Buffer {
  const size = new BigUint64Array(1);
  check(get.name, get(...subject, 0, null, size));
  const answer = Buffer.alloc(Number(size[0]));
  if (answer.length > 0) check(get.name, get(...subject, answer.length, answer, null));
  return answer;
}

export const queryText = (get: Foreign<number>, ...subject: unknown[]): string =>
  query(get, ...subject)
    .toString()
    .replaceAll("\0", "")
    .trim();

export function queryNumber(get: Foreign<number>, ...subject: unknown[]): number {
  const answer = query(get, ...subject);
  return answer.length === 8 ? Number(answer.readBigUInt64LE()) : answer.readUInt32LE();
}

/** An array of `size_t`, or of pointers. */
export const words = (...values: readonly (number | bigint)[]): BigUint64Array => BigUint64Array.from(values, BigInt);
