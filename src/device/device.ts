// A place where arrays live and kernels run: a back end with its pool, its kernel cache and a bound on queued work.
import { noteLaunch } from "../core/call.js";
import { checkDType } from "../core/check.js";
import { DEBUG, logDebug } from "../core/debug.js";
import { type DType, needsFloat64 } from "../core/dtype.js";
import type { Triple } from "../ir/kernel.js";
import type { Backend, DeviceKind, Fence, Traits } from "./backend.js";
import { counters } from "./counters.js";
import { Pool } from "./pool.js";
import { isProfiling, recordLaunch } from "./profile.js";
import { type Program, Programs } from "./programs.js";

/** A producer may run this many batches of launches ahead of the device before it waits. */
const BATCH_LAUNCHES = 256;
const BATCHES_AHEAD = 4;

/** @internal */
export interface LaunchOptions {
  /** Whether to give a fence that has the launch's times. */
  readonly timed?: boolean;
  /** The memory that the launch reads and writes, for profiles. */
  readonly bytes?: number;
}

/** A processor that can run array operations and kernels. `cl.devices()` lists them. */
export class Device {
  /** Names the device as a selector, such as `"opencl:0"` or `"embedded"`. */
  readonly id: string;
  /** What the driver calls it. */
  readonly name: string;
  /** Its class, which sets its place in `cl.devices()`. */
  readonly kind: DeviceKind;
  /** All the memory that it has. */
  readonly memoryBytes: number;
  /** Its cores, threads or multiprocessors. */
  readonly computeUnits: number;
  /** @internal */
  readonly traits: Traits;
  readonly #backend: Backend;
  readonly #pool: Pool;
  readonly #programs: Programs;
  #batches: Fence[] = [];
  #launches = 0;

  /** @internal */
  constructor(backend: Backend, traits: Traits = backend.facts.traits) {
    const { facts } = backend;
    this.id = facts.id;
    this.name = facts.name;
    this.kind = facts.kind;
    this.memoryBytes = facts.memoryBytes;
    this.computeUnits = facts.computeUnits;
    this.traits = traits;
    this.#backend = backend;
    this.#pool = new Pool(backend);
    this.#programs = new Programs(backend);
  }

  /** Whether the device can compute in `dtype`. All can in every one, though some have to emulate float64. */
  supports(dtype: DType): boolean {
    checkDType(dtype);
    return true;
  }

  /** Whether it computes in `dtype` by integer arithmetic, with the same results but many times more slowly. */
  emulates(dtype: DType): boolean {
    return needsFloat64(checkDType(dtype)) && !this.traits.float64;
  }

  /** Abandons unfinished work, and frees all that the device holds. Its arrays then throw when read; new ones work. */
  reset(): void {
    this.#backend.halt?.();
    this.#batches = [];
    this.#pool.clear();
    this.#programs.clear();
    this.#backend.reset();
  }

  /** Its name and id. */
  toString(): string {
    return `${this.name} (${this.id})`;
  }

  /** @internal */
  get backend(): Backend {
    return this.#backend;
  }

  /** @internal */
  get pool(): Pool {
    return this.#pool;
  }

  /** @internal */
  get programs(): Programs {
    return this.#programs;
  }

  /** @internal Queues a kernel. `args` has a back end's buffer or a number for each parameter. */
  launch(program: Program, groups: Triple, args: readonly unknown[], options: LaunchOptions = {}): Fence | undefined {
    const executable = this.#programs.executable(program);
    if (DEBUG.launches)
      logDebug(`launch ${program.kernel.name} on ${this.id}: [${groups}] groups of [${program.kernel.groupSize}]`);
    return this.enqueue(program.kernel.name, options, (timed) => this.#backend.launch(executable, groups, args, timed));
  }

  /** @internal Counts, profiles and paces one launch, which `start` hands to the back end. */
  enqueue(name: string, options: LaunchOptions, start: (timed: boolean) => Fence | undefined): Fence | undefined {
    // Whatever may throw comes first, so that a launch which throws has not been queued.
    if (++this.#launches % BATCH_LAUNCHES === 0) {
      this.#batches.push(this.#backend.fence());
      if (this.#batches.length > BATCHES_AHEAD) this.#batches.shift()?.waitSync();
    }
    const profiling = isProfiling();
    if (profiling) this.#backend.useDeviceClock?.();
    const fence = this.#pool.retrying(() => start(profiling || options.timed === true));
    counters.launches++;
    noteLaunch();
    if (profiling && fence) recordLaunch({ name, device: this.name, bytes: options.bytes ?? 0, fence });
    return fence;
  }
}
