// Turns OpenCL C into a built `cl_program`, from the disk cache where it can.
import { promisify } from "node:util";
import { BuildError } from "../../core/errors.js";
import type { Connection } from "./connection.js";
import { CL, errorName } from "./constants.js";
import { loadBinary, storeBinary } from "./disk-cache.js";
import { check, create, type Handle, queryNumber, queryText, words } from "./driver.js";

/** Builds take turns in this many lanes, which leaves libuv threads for file I/O. */
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];

/** An asynchronous call does not keep its arguments alive, so this one lives for good. */
const sizeSink = new BigUint64Array(new ArrayBuffer(8));

const keyOf = (connection: Connection, source: string, options: string): string =>
  JSON.stringify([connection.hardware.compilerIdentity, options, source]);

function fromSource({ driver, context }: Connection, source: string): Handle {
  return create(driver, "clCreateProgramWithSource", context, 1, driver.koffi.as([source], "const char **"), null);
}

function fromCache({ driver, context, hardware }: Connection, key: string, options: string): Handle | undefined {
  const binary = loadBinary(key);
  if (!binary) return undefined;
  const [device, status] = [words(hardware.handle), new Int32Array(1)];
  const pointer = driver.koffi.as([binary], "void **");
  const program = driver.clCreateProgramWithBinary(context, 1, device, words(binary.length), pointer, null, status);
  if (status[0] !== 0) return undefined;
  const built = driver.clBuildProgram(program, 1, device, options, null, null);
  hardware.libc.restoreSignals();
  if (built === 0) return program;
  driver.clReleaseProgram(program);
  return undefined;
}

function checkBuilt({ driver, hardware }: Connection, program: Handle, status: number): void {
  hardware.libc.restoreSignals();
  if (status === 0) return;
  try {
    const log = queryText(driver.clGetProgramBuildInfo, program, hardware.handle, CL.CL_PROGRAM_BUILD_LOG);
    throw new BuildError(`${hardware.facts.name} could not build a kernel (${errorName(status)}).\n${log}`, log);
  } finally {
    driver.clReleaseProgram(program);
  }
}

function binaryOf({ driver }: Connection, program: Handle): Uint8Array {
  const binary = Buffer.allocUnsafeSlow(queryNumber(driver.clGetProgramInfo, program, CL.CL_PROGRAM_BINARY_SIZES));
  const pointer = words(driver.koffi.address(binary.buffer));
  check("clGetProgramInfo", driver.clGetProgramInfo(program, CL.CL_PROGRAM_BINARIES, 8, pointer, null));
  return binary;
}

/** Builds from source alone, which drivers need in order to say what a kernel's arguments are. */
export function buildFromSource(connection: Connection, source: string, options: string): Handle {
  const program = fromSource(connection, source);
  checkBuilt(connection, program, connection.driver.clBuildProgram(program, 0, null, options, null, null));
  return program;
}

export function build(connection: Connection, source: string, options: string): Handle {
  const key = keyOf(connection, source, options);
  const cached = fromCache(connection, key, options);
  if (cached) return cached;
  const program = buildFromSource(connection, source, options);
  storeBinary(key, () => binaryOf(connection, program));
  return program;
}

export async function buildOffThread(connection: Connection, source: string, options: string): Promise<Handle> {
  const { driver } = connection;
  if (!driver.buildsOffThread) return build(connection, source, options);
  const key = keyOf(connection, source, options);
  const cached = fromCache(connection, key, options);
  if (cached) return cached;
  const program = fromSource(connection, source);
  const turn = (lanes.shift() as Promise<unknown>).then(async () => {
    const call = (name: "clBuildProgram" | "clGetProgramInfo", ...args: unknown[]): Promise<unknown> =>
      Reflect.apply(promisify(driver[name].async), undefined, [program, ...args]);
    const status = (await call("clBuildProgram", 0, null, options, null, null)) as number;
    // PoCL generates machine code when it is first asked for the binary's size.
    if (status === 0) await call("clGetProgramInfo", CL.CL_PROGRAM_BINARY_SIZES, 8, sizeSink, null);
    return status;
  });
  lanes.push(turn.catch(() => {}));
  checkBuilt(connection, program, await turn);
  storeBinary(key, () => binaryOf(connection, program));
  return program;
}
