// One OpenCL device behind the back-end interface.

import { DEBUG, logDebug } from "../../core/debug.js";
import { DeviceError, OutOfMemoryError } from "../../core/errors.js";
import type { AsideBuild, Backend, DeviceFacts, Fence } from "../../device/backend.js";
import {
  checksForStop,
  contains,
  type Kernel,
  type Statement,
  type Triple,
  usesFloat64,
  usesSubgroups,
} from "../../ir/kernel.js";
import { emulateFloat64 } from "../../ir/legalise/float64.js";
import { callMaths } from "../../ir/legalise/maths.js";
import { expandMaths } from "../../ir/maths/expand.js";
import { runPasses } from "../../ir/passes/pipeline.js";
import type { Executable as HostExecutable } from "../wasm/program.js";
import { build, buildAside, buildOffThread } from "./compiler.js";
import { Connection, type DeviceBuffer } from "./connection.js";
import type { Handle } from "./driver.js";
import { HostBuffer, HostMemory } from "./host-memory.js";
import type { Hardware } from "./inspect.js";
import { KernelHandle } from "./kernel-handle.js";
import { nativeCompiler } from "./native.js";
import { lendPinned } from "./pinned.js";
import { entryName, printProgram } from "./print.js";
import { type Allocation, Slabs } from "./slabs.js";
import { Transfers } from "./transfers.js";

/** A device that starts no command in this long is not going to. */
const SERVICE_MS = 2000;
/** Enough for an idle queue to show that it is. */
const MARKER_MS = 50;

const isNative = (s: Statement): boolean => s.kind === "value" && s.instruction.op === "native";

interface Built {
  readonly kernel: Kernel;
  readonly handle: KernelHandle;
  /** If so, the stop flag follows its own parameters. */
  readonly checksForStop: boolean;
}

/** A kernel that runs on the host. The driver builds it only for arrays that are not in the host's memory. */
interface Hosted {
  readonly kernel: Kernel;
  readonly onHost: HostExecutable;
  built?: Built;
}

type Executable = Built | Hosted;

interface Started {
  readonly connection: Connection;
  readonly slabs: Slabs;
  readonly transfers: Transfers;
  readonly host: HostMemory | undefined;
}

export class OpenCLBackend implements Backend<Allocation, Executable> {
  readonly facts: DeviceFacts;
  readonly native = nativeCompiler(() => this.#started.connection);
  readonly #hardware: Hardware;
  #open: Started | undefined;
  /** Those whose work was abandoned, and a new one that is waiting to be served behind that work. */
  #abandoned: Connection[] = [];
  #waiting: Connection | undefined;

  constructor(hardware: Hardware) {
    this.facts = hardware.facts;
    this.#hardware = hardware;
  }

  get #started(): Started {
    if (!this.#open) {
      const connection = this.#connect();
      try {
        this.#open = {
          connection,
          slabs: new Slabs(connection),
          transfers: new Transfers(connection),
          host: this.facts.traits.sharesHostMemory ? HostMemory.open(connection) : undefined,
        };
      } catch (error) {
        connection.close();
        throw error;
      }
    }
    return this.#open;
  }

  /** Abandoned work can take all of a device. Throwing lets new work fall back, where waiting would hang. */
  #connect(): Connection {
    const waitMs = this.#waiting ? 0 : SERVICE_MS;
    const connection = this.#waiting ?? new Connection(this.#hardware);
    this.#abandoned = this.#abandoned.filter(({ hasAbandonedWork }) => hasAbandonedWork);
    if (this.#abandoned.length > 0 && !this.#waiting) connection.queue.fence();
    this.#waiting = connection.queue.endsWithin(waitMs) ? undefined : connection;
    if (!this.#waiting) return connection;
    throw new DeviceError(
      `${this.facts.name} is taken up by a kernel that reset() could not stop. Use another device.`,
    );
  }

  allocate(bytes: number): Allocation {
    const { slabs, host } = this.#started;
    try {
      return host?.allocate(bytes) ?? slabs.allocate(bytes);
    } catch (cause) {
      const { name, maxBufferBytes = Infinity } = this.facts;
      if (bytes <= maxBufferBytes) throw cause;
      throw new OutOfMemoryError(
        `${name} takes no array over ${maxBufferBytes} bytes, and one needs ${bytes}. Work in parts.`,
        { cause },
      );
    }
  }

  free(buffer: Allocation): void {
    const { connection, slabs, host } = this.#started;
    connection.release(() => (buffer instanceof HostBuffer ? host?.free(buffer) : slabs.free(buffer)));
  }

  write(buffer: DeviceBuffer, byteOffset: number, data: Uint8Array): void {
    const { host, transfers } = this.#started;
    if (host?.isIdle(buffer)) host.embedded.write(buffer.block, byteOffset, data);
    else transfers.write(buffer, byteOffset, data);
  }

  read(buffer: DeviceBuffer, byteOffset: number, into: Uint8Array): Promise<void> {
    const { host, transfers } = this.#started;
    return host?.isIdle(buffer)
      ? host.embedded.read(buffer.block, byteOffset, into)
      : transfers.read(buffer, byteOffset, into);
  }

  readSync(buffer: DeviceBuffer, byteOffset: number, into: Uint8Array): void {
    const { host, transfers } = this.#started;
    if (host?.isIdle(buffer)) host.embedded.readSync(buffer.block, byteOffset, into);
    else transfers.readSync(buffer, byteOffset, into);
  }

  copy(from: DeviceBuffer, to: DeviceBuffer, bytes: number): void {
    const { driver, queue } = this.#started.connection;
    queue.send(
      "clEnqueueCopyBuffer",
      driver.clEnqueueCopyBuffer(queue.handle, from.handle, to.handle, 0, 0, bytes, 0, null, null),
    );
  }

  pinned(bytes: number): ArrayBuffer {
    return this.#hardware.discrete && bytes > 0 ? lendPinned(this.#started.connection, bytes) : new ArrayBuffer(bytes);
  }

  source(kernel: Kernel): string {
    return this.#sourceOf([kernel]);
  }

  compile(kernel: Kernel): Executable {
    return this.#forHost(kernel) ?? this.compileTogether([kernel])[0];
  }

  compileTogether(kernels: readonly Kernel[]): Built[] {
    const { connection } = this.#started;
    return this.#executables(connection, kernels, build(connection, ...this.#buildOf(kernels)));
  }

  async compileAsync(kernels: readonly Kernel[]): Promise<Executable[]> {
    const { connection } = this.#started;
    const hosted = kernels.length === 1 && this.#forHost(kernels[0]);
    return hosted
      ? [hosted]
      : this.#executables(connection, kernels, await buildOffThread(connection, ...this.#buildOf(kernels)));
  }

  compileAside(kernels: readonly Kernel[]): AsideBuild<Built> {
    const { connection } = this.#started;
    const poll = buildAside(connection, ...this.#buildOf(kernels));
    return () => {
      const program = poll();
      return program ? this.#executables(connection, kernels, program) : undefined;
    };
  }

  discard(executable: Executable): void {
    if ("onHost" in executable) this.#open?.host?.embedded.discard(executable.onHost);
    ("onHost" in executable ? executable.built : executable)?.handle.release();
  }

  launch(executable: Executable, groups: Triple, args: readonly unknown[], timed: boolean): Fence | undefined {
    if ("onHost" in executable) {
      const isOnHost = args.every((arg) => typeof arg !== "object" || arg instanceof HostBuffer);
      if (isOnHost) return this.#started.host?.run(executable.onHost, groups, args, timed);
      executable.built ??= this.compileTogether([executable.kernel])[0];
      return this.launch(executable.built, groups, args, timed);
    }
    const { kernel, handle } = executable;
    const { parameters, groupSize: local } = kernel;
    if (executable.checksForStop) handle.setBuffer(parameters.length, handle.connection.stopFlag);
    for (let position = 0; position < parameters.length; position++) {
      const parameter = parameters[position];
      if (parameter.kind === "memory") handle.setBuffer(position, args[position] as DeviceBuffer | undefined);
      else handle.setScalar(position, parameter.type, args[position] as number | bigint);
    }
    return handle.enqueue({ global: [groups[0] * local[0], groups[1] * local[1], groups[2] * local[2]], local }, timed);
  }

  fence(): Fence {
    return this.#started.connection.queue.fence();
  }

  useDeviceClock(): void {
    this.#open?.connection.queue.useDeviceClock();
  }

  halt(): void {
    this.#open?.connection.halt();
  }

  isAtRest(): boolean {
    return this.#open?.connection.queue.endsWithin(MARKER_MS) ?? false;
  }

  reset(): void {
    if (!this.#open) return;
    const { connection, transfers, host } = this.#open;
    this.#open = undefined;
    if (connection.hasAbandonedWork) this.#abandoned.push(connection);
    connection.release(() => {
      transfers.close();
      if (host) connection.queue.finish();
      host?.close();
    });
    connection.close();
  }

  #forHost(kernel: Kernel): Hosted | undefined {
    const { host } = this.#started;
    return host && kernel.isSmall && !contains(kernel.body, isNative)
      ? { kernel, onHost: host.embedded.compile(kernel) }
      : undefined;
  }

  #sourceOf(kernels: readonly Kernel[]): string {
    const { dialect } = this.#hardware;
    // On a CPU our own formulas beat the driver's functions, most of them severalfold.
    const passes = this.facts.traits.schedule === "cpu" ? { expandMaths } : { ...dialect.passes };
    const emulating = {
      ...dialect.passes,
      callMaths: (kernel: Kernel) => callMaths(kernel, ["float64"]),
      emulateFloat64,
    };
    return printProgram(
      kernels.map((kernel) => runPasses(kernel, !dialect.float64 && usesFloat64(kernel) ? emulating : passes)),
      dialect,
    );
  }

  #buildOf(kernels: readonly Kernel[]): [source: string, options: string] {
    const { exactDivision, subgroupOptions } = this.#hardware.dialect;
    const source = this.#sourceOf(kernels);
    if (DEBUG.sources) logDebug(`source of ${kernels.map(({ name }) => name).join(", ")}\n${source}`);
    // `-w`, because PoCL prints the count of its warnings on the user's terminal.
    const options = exactDivision ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    return [source, subgroupOptions && kernels.some(usesSubgroups) ? `${options} ${subgroupOptions}` : options];
  }

  #executables(connection: Connection, kernels: readonly Kernel[], program: Handle): Built[] {
    const handles: KernelHandle[] = [];
    try {
      if (connection.closed) throw new DeviceError(`${this.facts.name} was reset while a kernel was being built.`);
      for (const [place, kernel] of kernels.entries())
        handles.push(new KernelHandle(connection, program, entryName(kernel, place)));
      return kernels.map((kernel, place) => ({ kernel, handle: handles[place], checksForStop: checksForStop(kernel) }));
    } catch (error) {
      for (const handle of handles) handle.release();
      throw error;
    } finally {
      connection.driver.clReleaseProgram(program);
    }
  }
}
