// One OpenCL device behind the back-end interface.
import { DEBUG, logDebug } from "../../core/debug.js";
import { DeviceError, OutOfMemoryError } from "../../core/errors.js";
import type { Backend, DeviceFacts, Fence } from "../../device/backend.js";
import { type Kernel, type Triple, usesSubgroups } from "../../ir/kernel.js";
import { expandMaths } from "../../ir/maths/expand.js";
import { runPasses } from "../../ir/passes/pipeline.js";
import { build, buildOffThread } from "./compiler.js";
import { Connection, type DeviceBuffer } from "./connection.js";
import type { Handle } from "./driver.js";
import type { Hardware } from "./inspect.js";
import { KernelHandle } from "./kernel-handle.js";
import { nativeCompiler } from "./native.js";
import { lendPinned } from "./pinned.js";
import { entryName, printKernel } from "./print.js";
import { type Allocation, Slabs } from "./slabs.js";
import { Transfers } from "./transfers.js";

interface Executable {
  readonly kernel: Kernel;
  readonly handle: KernelHandle;
}

interface Started {
  readonly connection: Connection;
  readonly slabs: Slabs;
  readonly transfers: Transfers;
}

export class OpenCLBackend implements Backend<Allocation, Executable> {
  readonly facts: DeviceFacts;
  readonly native = nativeCompiler(() => this.#started.connection);
  readonly #hardware: Hardware;
  #open: Started | undefined;

  constructor(hardware: Hardware) {
    this.facts = hardware.facts;
    this.#hardware = hardware;
  }

  get #started(): Started {
    if (!this.#open) {
      const connection = new Connection(this.#hardware);
      this.#open = { connection, slabs: new Slabs(connection), transfers: new Transfers(connection) };
    }
    return this.#open;
  }

  allocate(bytes: number): Allocation {
    const { slabs } = this.#started;
    try {
      return slabs.allocate(bytes);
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
    this.#started.slabs.free(buffer);
  }

  write(buffer: DeviceBuffer, byteOffset: number, data: Uint8Array): void {
    this.#started.transfers.write(buffer, byteOffset, data);
  }

  read(buffer: DeviceBuffer, byteOffset: number, into: Uint8Array): Promise<void> {
    return this.#started.transfers.read(buffer, byteOffset, into);
  }

  readSync(buffer: DeviceBuffer, byteOffset: number, into: Uint8Array): void {
    this.#started.transfers.readSync(buffer, byteOffset, into);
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
    const { dialect } = this.#hardware;
    // On a CPU our own formulas beat the driver's functions, most of them severalfold.
    const passes = this.facts.traits.schedule === "cpu" ? { expandMaths } : { ...dialect.passes };
    return printKernel(runPasses(kernel, passes), dialect);
  }

  compile(kernel: Kernel): Executable {
    const { connection } = this.#started;
    return this.#executable(connection, kernel, build(connection, ...this.#buildOf(kernel)));
  }

  async compileAsync(kernel: Kernel): Promise<Executable> {
    const { connection } = this.#started;
    return this.#executable(connection, kernel, await buildOffThread(connection, ...this.#buildOf(kernel)));
  }

  discard({ handle }: Executable): void {
    handle.release();
  }

  launch({ kernel, handle }: Executable, groups: Triple, args: readonly unknown[], timed: boolean): Fence | undefined {
    const { parameters, groupSize: local } = kernel;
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

  reset(): void {
    this.#open?.transfers.close();
    this.#open?.connection.close();
    this.#open = undefined;
  }

  #buildOf(kernel: Kernel): [source: string, options: string] {
    const { exactDivision, subgroupOptions } = this.#hardware.dialect;
    const source = this.source(kernel);
    if (DEBUG.sources) logDebug(`source of ${kernel.name}\n${source}`);
    // `-w`, because PoCL prints the count of its warnings on the user's terminal.
    const options = exactDivision ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    return [source, subgroupOptions && usesSubgroups(kernel) ? `${options} ${subgroupOptions}` : options];
  }

  #executable(connection: Connection, kernel: Kernel, program: Handle): Executable {
    try {
      if (connection.closed) throw new DeviceError(`${this.facts.name} was reset while a kernel was being built.`);
      return { kernel, handle: new KernelHandle(connection, program, entryName(kernel)) };
    } finally {
      connection.driver.clReleaseProgram(program);
    }
  }
}
