// What a back end supplies for each of its devices. Pooling, caching, counting and fallback are built on top of this.
import type { Abilities } from "../ir/abilities.js";
import type { Kernel, Triple } from "../ir/kernel.js";
import type { NativeCompiler } from "./native.js";

/** The class of a device. The first three are OpenCL's. */
export type DeviceKind = "accelerator" | "gpu" | "cpu" | "embedded" | "sequential";

/** Whether it has many slow cores, and kernels that take less time than the host's bookkeeping. */
export const isGpuLike = (kind: DeviceKind): boolean => kind === "gpu" || kind === "accelerator";

/** What schedules may know about a device. Results' bits may depend on these, so none follows the thread count. */
export interface Traits extends Abilities {
  /** "gpu": many items, coalesced access and local memory. "cpu": groups of one item, each with long vector loops. */
  readonly schedule: "gpu" | "cpu";
  /** The width of one vector register, or on a GPU of the widest load. */
  readonly vectorBytes: number;
  readonly maxGroupSize: number;
  /** A GPU's compute units. A CPU has none here, since they are its threads. */
  readonly gpuUnits?: number;
  readonly localMemoryBytes: number;
  /** The local memory that is known to work, if that is more than the driver reports. */
  readonly provenLocalBytes?: number;
  /** Whether the calling thread can run small work as WebAssembly, whose maths functions may round otherwise than the device's. */
  readonly sharesHostMemory?: boolean;
  /** For a GPU: whether its arithmetic, maths functions aside, gives the embedded device's bits. */
  readonly roundsLikeHost?: boolean;
  /** For testing the schedules: whether even small and new work is fused. By default, `CLARRAY_FUSE` says. */
  readonly fusesAll?: boolean;
  /** Whether kernels may call OpenCL C functions. */
  readonly openclC: boolean;
}

/** A driver may add a few bytes to a kernel's local memory, and pads each array to its alignment. */
const LOCAL_MARGIN_BYTES = 512;

/** The local memory that a generated kernel may fill. */
export const localBudget = (reportedBytes: number): number => reportedBytes - LOCAL_MARGIN_BYTES;

export interface DeviceFacts {
  readonly id: string;
  readonly name: string;
  readonly kind: DeviceKind;
  readonly memoryBytes: number;
  readonly computeUnits: number;
  /** The largest buffer that is promised to work, if that is less than all memory. */
  readonly maxBufferBytes?: number;
  /**
   * A card of its own beats one that shares the host's memory, and that beats one behind a `portable` interface, which
   * hides some of what it can do. Any real device beats an emulated one.
   */
  readonly standing?: "discrete" | "portable" | "emulated";
  readonly traits: Traits;
}

/** Gives the executables once they are built, and then is spent. It throws if the build has failed. */
export type AsideBuild<Executable = unknown> = () => Executable[] | undefined;

/** A point in a device's queue. */
export interface Fence {
  /** Polls, and never throws: failed work is done too. */
  readonly done: boolean;
  /** True if the work is known, without polling, to have ended well, and its results cost next to nothing to read. */
  readonly succeeded?: boolean;
  /** Both waits throw if the device failed. This one leaves the event loop free. */
  wait(): Promise<void>;
  waitSync(): void;
  /** Once a timed launch is done: when it began and ended, in milliseconds on any one clock of the device. */
  readonly startMs: number;
  readonly endMs: number;
}

/**
 * One in-order queue: every write, read, copy and launch acts as if all earlier ones had finished. So a buffer may be
 * reused or freed as soon as the last work on it is queued. Failures are `OutOfMemoryError`, `BuildError` or
 * `DeviceError`. Nothing is started until the first call.
 */
export interface Backend<Memory = unknown, Executable = unknown> {
  readonly facts: DeviceFacts;

  /** Uninitialised memory, more than 0 bytes, aligned for any vector. */
  allocate(bytes: number): Memory;
  free(buffer: Memory): void;
  /** Whether memory that is freed now could be allocated again at once, cheaply and in any size. */
  canRecut?(): boolean;
  /** `data` may change as soon as this returns. It does not wait for queued kernels. */
  write(buffer: Memory, byteOffset: number, data: Uint8Array): void;
  /** Leaves the event loop free. The caller neither changes nor frees the buffer until it settles. */
  read(buffer: Memory, byteOffset: number, into: Uint8Array): Promise<void>;
  readSync(buffer: Memory, byteOffset: number, into: Uint8Array): void;
  copy(from: Memory, to: Memory, bytes: number): void;
  /** RGBA bytes as something that a canvas can draw at once, if the device can do that without the host. */
  picture?(buffer: Memory, width: number, height: number): unknown;
  /** Host memory that transfers fastest, if the device has such a thing. */
  pinned?(bytes: number): ArrayBuffer;

  /** The kernel as the device's compiler gets it, for people to read. */
  source(kernel: Kernel): string;
  compile(kernel: Kernel): Executable;
  /** For compilers that take long to start: makes one build of several kernels. So do the next two. */
  compileTogether?(kernels: readonly Kernel[]): Executable[];
  /** Leaves the event loop free. */
  compileAsync?(kernels: readonly Kernel[]): Promise<Executable[]>;
  /** Builds on another thread, for a program that may never yield. */
  compileAside?(kernels: readonly Kernel[]): AsideBuild<Executable>;
  /** Safe while launches of it are still queued. */
  discard(executable: Executable): void;
  /**
   * Queues a kernel over at least one group in each dimension. `args` has a buffer or a number for each parameter; a
   * 64-bit integer may be a number or a bigint. Gives a fence if `timed`.
   */
  launch(executable: Executable, groups: Triple, args: readonly unknown[], timed: boolean): Fence | undefined;
  /** A fence behind all the work queued so far. */
  fence(): Fence;
  /** Where exact times cost something, fences go by the host's clock until this is called. */
  useDeviceClock?(): void;

  /** For users' own programs, on a device that has `openclC`. */
  readonly native?: NativeCompiler;

  /** Comes first in a reset. It gives up on queued work that does not end soon, so that freeing can't block on it. */
  halt?(): void;
  /** For one whose memory outlives its thread: whether it has been started, and has no work running. */
  isAtRest?(): boolean;
  /** Lets go of queues, threads and the like, once all buffers are freed. The next call starts them again. */
  reset(): void;
}

/** Finds a back end's devices, or says why it has none. */
export type BackendProvider = () => { backends: Backend[]; problems: string[] };

/** Looks for devices that can be found only by waiting, and gives the providers that now have more to say. */
export type DeviceSearch = () => Promise<BackendProvider[]>;
