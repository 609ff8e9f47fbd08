// Turns OpenCL C into a built `cl_program`, from the disk cache where it can.

import { promisify } from "node:util";
import { BuildError } from "../../core/errors.js";
import type { Connection } from "./connection.js";
import { CL, errorName } from "./constants.js";
import { loadBinary, storeBinary } from "./disk-cache.js";
import { check, create, type Handle, queryNumber, queryText, words } from "./driver.js";
import { waitUntil } from "./wait-until.js";

/** Builds take turns in this many lanes, which leaves libuv threads for file I/O. */
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];

/** An asynchronous call does not keep its arguments alive, so this one lives for good. */
const sizeSink = new BigUint64Array(new ArrayBuffer(8));

const keyOf = (connection: Connection, source: string, options: string): string =>
  JSON.stringify([connection.hardware.compilerIdentity, options, source]);

const buildsOffThread = ({ driver, hardware }: Connection): boolean =>
  driver.buildsOffThread && !hardware.dialect.buildsAlone;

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

/** Some compilers ignore `#line`, and count the lines of the whole source, which they call `<kernel>`. */
export function withUsersLines(log: string, source: string): string {
  const lines = source.split("\n");
  return log.replaceAll(/^<kernel>:(\d+)/gm, (place, row) => {
    const directive = lines.slice(0, row - 1).findLastIndex((line) => /^#line 1 ".*"$/.test(line));
    return directive < 0 ? place : `${lines[directive].split('"')[1]}:${row - 1 - directive}`;
  });
}

function checkBuilt({ driver, hardware }: Connection, source: string, program: Handle, status: number): void {
  hardware.libc.restoreSignals();
  if (status === 0) return;
  try {
    const log = withUsersLines(
      queryText(driver.clGetProgramBuildInfo, program, hardware.handle, CL.CL_PROGRAM_BUILD_LOG),
      source,
    );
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
  checkBuilt(connection, source, program, connection.driver.clBuildProgram(program, 0, null, options, null, null));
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
  if (!buildsOffThread(connection)) return build(connection, source, options);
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
  checkBuilt(connection, source, program, await turn);
  storeBinary(key, () => binaryOf(connection, program));
  return program;
}

/** The longest that an ending process waits for a build. A driver can crash if it is unloaded in the middle of one. */
const EXIT_WAIT_MS = 10_000;
/** Asynchronous calls end only when the program yields, and koffi allows a few hundred. */
const MAX_UNENDED = 128;

const unended = new Set<() => boolean>();

const awaitUnended = (): void => void waitUntil(() => [...unended].every((isOver) => isOver()), EXIT_WAIT_MS);

/** Gives a function that polls the build, and gives the program once it is there. */
export function buildAside(connection: Connection, source: string, options: string): () => Handle | undefined {
  const { driver, hardware } = connection;
  const key = keyOf(connection, source, options);
  const isPossible = buildsOffThread(connection) && unended.size < MAX_UNENDED;
  const ready = isPossible ? fromCache(connection, key, options) : build(connection, source, options);
  if (ready) return () => ready;
  const program = fromSource(connection, source);
  let returned: number | undefined;
  const statusOf = (): number => {
    const status = Int32Array.of(CL.CL_BUILD_ERROR);
    driver.clGetProgramBuildInfo(program, hardware.handle, CL.CL_PROGRAM_BUILD_STATUS, 4, status, null);
    return status[0];
  };
  const isOver = (): boolean => [CL.CL_BUILD_SUCCESS, CL.CL_BUILD_ERROR].some((status) => status === statusOf());
  // The call has a hold of its own, since the program may be used and released before it ends.
  driver.clRetainProgram(program);
  if (unended.size === 0) process.on("exit", awaitUnended);
  unended.add(isOver);
  driver.clBuildProgram.async(program, 0, null, options, null, null, (_: unknown, status: number) => {
    returned = status;
    driver.clReleaseProgram(program);
    unended.delete(isOver);
    if (unended.size === 0) process.off("exit", awaitUnended);
  });
  return () => {
    if (returned === undefined && statusOf() !== CL.CL_BUILD_SUCCESS) return undefined;
    checkBuilt(connection, source, program, returned ?? 0);
    storeBinary(key, () => binaryOf(connection, program));
    return program;
  };
}
