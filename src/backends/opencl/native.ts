// Builds users' own OpenCL C, and asks the driver what its kernels take.
import { DEBUG, logDebug } from "../../core/debug.js";
import type { RealDType } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { KernelParameter, NativeCompiler, NativeKernel, NativeProgram } from "../../device/native.js";
import { C_NAMES } from "./c-types.js";
import { buildFromSource } from "./compiler.js";
import type { Connection, DeviceBuffer } from "./connection.js";
import { CL } from "./constants.js";
import { query, queryNumber, queryText } from "./driver.js";
import { KernelHandle } from "./kernel-handle.js";

const SPACES: Readonly<Record<number, KernelParameter["space"]>> = {
  [CL.CL_KERNEL_ARG_ADDRESS_GLOBAL]: "global",
  [CL.CL_KERNEL_ARG_ADDRESS_LOCAL]: "local",
  [CL.CL_KERNEL_ARG_ADDRESS_CONSTANT]: "constant",
  [CL.CL_KERNEL_ARG_ADDRESS_PRIVATE]: "value",
};

const DTYPE_BY_NAME = new Map(Object.entries(C_NAMES).map(([dtype, name]) => [name, dtype as RealDType]));

const unused = new FinalizationRegistry<KernelHandle>((handle) => handle.release());

/** Drivers report a typedef by its own name, so a plain one that the source has once is looked up there. */
function elementsOf(typeName: string, source: string, depth = 0): Pick<KernelParameter, "dtype" | "lanes"> {
  const name = typeName
    .replace("*", "")
    .trim()
    .replace(/^unsigned\s+/, "u");
  const [, base, lanes] = /^(.*?)(2|3|4|8|16)?$/.exec(name) as RegExpExecArray;
  const dtype = DTYPE_BY_NAME.get(base);
  if (dtype) return { dtype, lanes: Number(lanes ?? 1) };
  const meanings = [...source.matchAll(/\btypedef\s+((?:unsigned\s+)?\w+)\s+(\w+)\s*;/g)].filter(
    (match) => match[2] === name,
  );
  return meanings.length === 1 && depth < 8 ? elementsOf(meanings[0][1], source, depth + 1) : { dtype, lanes: 1 };
}

function parametersOf({ handle, connection: { driver } }: KernelHandle, source: string): KernelParameter[] {
  return range(queryNumber(driver.clGetKernelInfo, handle, CL.CL_KERNEL_NUM_ARGS)).map((position) => {
    const text = (property: number): string => queryText(driver.clGetKernelArgInfo, handle, position, property);
    const number = (property: number): number => queryNumber(driver.clGetKernelArgInfo, handle, position, property);
    const [typeName, space] = [text(CL.CL_KERNEL_ARG_TYPE_NAME), SPACES[number(CL.CL_KERNEL_ARG_ADDRESS_QUALIFIER)]];
    const written = space === "global" && !(number(CL.CL_KERNEL_ARG_TYPE_QUALIFIER) & CL.CL_KERNEL_ARG_TYPE_CONST);
    return { name: text(CL.CL_KERNEL_ARG_NAME), typeName, space, written, ...elementsOf(typeName, source) };
  });
}

function nativeKernel(handle: KernelHandle, name: string, source: string): NativeKernel {
  const { driver, hardware } = handle.connection;
  const subject = [driver.clGetKernelWorkGroupInfo, handle.handle, hardware.handle] as const;
  const required = query(...subject, CL.CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  const requiredGroup = [0, 8, 16].map((offset) => Number(required.readBigUInt64LE(offset)));
  const parameters = parametersOf(handle, source);
  const kernel: NativeKernel = {
    parameters,
    requiredGroup: requiredGroup[0] > 0 ? requiredGroup : undefined,
    maxGroupSize: queryNumber(...subject, CL.CL_KERNEL_WORK_GROUP_SIZE),
    launch(sizes, args, timed) {
      if (DEBUG.launches) logDebug(`launch ${name} on ${hardware.facts.id}: [${sizes.global}] items`);
      parameters.forEach(({ space }, position) => {
        const arg = args[position];
        if (space === "local") handle.setBytes(position, arg as number, null);
        else if (space === "value")
          handle.setBytes(position, (arg as ArrayBufferView).byteLength, arg as ArrayBufferView);
        else handle.setBuffer(position, arg as DeviceBuffer | undefined);
      });
      return handle.enqueue(sizes, timed);
    },
  };
  unused.register(kernel, handle);
  return kernel;
}

function buildProgram(connection: Connection, source: string, options: string): NativeProgram {
  const { driver, hardware } = connection;
  if (DEBUG.sources) logDebug(`source of a program\n${source}`);
  const doubles = hardware.dialect.float64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
  const quiet = options.includes("-Werror") ? "" : "-w";
  const program = buildFromSource(connection, doubles + source, `-cl-kernel-arg-info ${quiet} ${options}`);
  try {
    const names = queryText(driver.clGetProgramInfo, program, CL.CL_PROGRAM_KERNEL_NAMES).split(";").filter(Boolean);
    return {
      kernels: new Map(
        names.map((name) => [name, nativeKernel(new KernelHandle(connection, program, name), name, source)]),
      ),
      get stale(): boolean {
        return connection.closed;
      },
    };
  } finally {
    driver.clReleaseProgram(program);
  }
}

export const nativeCompiler = (connection: () => Connection): NativeCompiler => ({
  build: (source, options) => buildProgram(connection(), source, options),
  typeName: (dtype) => C_NAMES[dtype],
});
