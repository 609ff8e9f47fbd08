// An in-order command queue and its fences. Waits poll, since callbacks can deadlock and blocking calls use up
// libuv's threads.
import { setImmediate, setTimeout } from "node:timers/promises";
import { DeviceError } from "../../core/errors.js";
import type { Fence } from "../../device/backend.js";
import { CL, errorName } from "./constants.js";
import { check, create, type Driver, type Handle } from "./driver.js";
import { waitUntil } from "./wait-until.js";

/** An await polls on each turn of the event loop for this long, and then on a timer. */
const EAGER_POLLING_MS = 0.5;
const LONGEST_POLL_MS = 8;
/** Drivers slow down with many live events, so finished ones are released once there are this many. */
const LIVE_EVENTS = 32;
/** Apple's are off or zero. */
const HAS_TIMESTAMPS = process.platform !== "darwin";

/** The status of a command that was given up. OpenCL's own final ones are 0 or less. */
const ABANDONED = 1;

class QueueFence implements Fence {
  startMs = 0;
  endMs = 0;
  /** Undefined until the command has ended, then its final status. */
  status: number | undefined;
  /** Host memory that the commands before this fence still use. */
  held: unknown;
  readonly event: Handle;
  /** Whether the device took its times. */
  readonly timed: boolean;
  readonly #queue: Queue;

  constructor(queue: Queue, event: Handle, timed: boolean) {
    this.#queue = queue;
    this.event = event;
    this.timed = timed;
  }

  get done(): boolean {
    if (this.status === undefined) this.#queue.retire();
    return this.status !== undefined || this.#queue.abandoned;
  }

  async wait(): Promise<void> {
    const start = performance.now();
    while (!this.done) {
      const waited = performance.now() - start;
      await (waited < EAGER_POLLING_MS ? setImmediate() : setTimeout(Math.min(waited / 16, LONGEST_POLL_MS)));
    }
    this.#throwFailure();
  }

  waitSync(): void {
    if (this.status === undefined && !this.#queue.abandoned) this.#queue.block(this);
    this.#throwFailure();
  }

  #throwFailure(): void {
    if ((this.status ?? ABANDONED) === ABANDONED)
      throw new DeviceError("The OpenCL device was reset before its work had ended.");
    if (this.status) throw new DeviceError(`The OpenCL device failed while it ran: ${errorName(this.status)}.`);
  }
}

export class Queue {
  handle: Handle;
  /** Once set, fences that have not ended fail at once. Their host memory is held for as long as they run. */
  abandoned = false;
  readonly #driver: Driver;
  readonly #pending: QueueFence[] = [];
  readonly #word = new BigUint64Array(1);
  readonly #status = new Int32Array(1);
  readonly #open: (properties: number) => Handle;
  /** By the host's clock, a launch lasts from when it is queued until it is seen to have ended. */
  #hostClock: boolean;
  /** Whether commands have been queued since the last fence. */
  #unfenced = false;
  #epoch: bigint | undefined;

  constructor(driver: Driver, context: Handle, device: Handle, deviceClock = false) {
    this.#driver = driver;
    this.#open = (properties) => create(driver, "clCreateCommandQueue", context, device, properties);
    this.#hostClock = !(deviceClock && HAS_TIMESTAMPS);
    this.handle = this.#open(this.#hostClock ? 0 : CL.CL_QUEUE_PROFILING_ENABLE);
  }

  /** Goes on in a queue with timestamps, which add some 8 µs to each wait on a GPU. */
  useDeviceClock(): void {
    if (!this.#hostClock || !HAS_TIMESTAMPS) return;
    const timed = this.#open(CL.CL_QUEUE_PROFILING_ENABLE);
    let unused = timed;
    try {
      const behind = this.idle ? undefined : (this.fence() as QueueFence);
      if (behind && behind.status === undefined) {
        this.#word[0] = behind.event;
        this.send("clEnqueueMarkerWithWaitList", this.#driver.clEnqueueMarkerWithWaitList(timed, 1, this.#word, null));
      }
      [unused, this.handle] = [this.handle, timed];
      this.#hostClock = false;
    } finally {
      this.#driver.clReleaseCommandQueue(unused);
    }
  }

  /** Whether all commands are known to have ended. */
  get idle(): boolean {
    this.retire();
    return !this.#unfenced && this.#pending.length === 0;
  }

  /** Queues a command that needs no fence. */
  send(call: string, status: number): void {
    check(call, status);
    this.#unfenced = true;
  }

  /** Notes that a blocking command has ended, and so has all before it. */
  drained(call: string, status: number): void {
    check(call, status);
    this.#unfenced = false;
    this.retire();
  }

  /** Queues a command, which is given the place for its event, and starts the device on it. */
  fenced(
    call: string,
    enqueue: (event: BigUint64Array) => number,
    options: { timed?: boolean; held?: unknown },
  ): Fence {
    if (this.#pending.length >= LIVE_EVENTS) this.retire();
    const start = performance.now();
    check(call, enqueue(this.#word));
    const fence = new QueueFence(this, this.#word[0], options.timed === true && !this.#hostClock);
    fence.held = options.held;
    fence.startMs = start;
    this.#pending.push(fence);
    this.#unfenced = false;
    // The command is queued, so it is too late to throw: if it can't be started, its fence reports that.
    if (this.#driver.clFlush(this.handle) !== 0) this.finish();
    return fence;
  }

  fence(): Fence {
    const last = this.#pending.at(-1);
    if (last && !this.#unfenced) return last;
    const marker = (event: BigUint64Array): number =>
      this.#driver.clEnqueueMarkerWithWaitList(this.handle, 0, null, event);
    return this.fenced("clEnqueueMarkerWithWaitList", marker, {});
  }

  /** Releases the events of the commands that have ended. */
  retire(): void {
    while (this.#pending.length > 0) {
      const { event } = this.#pending[0];
      const failure = this.#driver.clGetEventInfo(event, CL.CL_EVENT_COMMAND_EXECUTION_STATUS, 4, this.#status, null);
      if (failure !== 0) this.finish();
      else if (this.#status[0] > CL.CL_COMPLETE) return;
      else this.#end(this.#status[0]);
    }
  }

  block(fence: QueueFence): void {
    this.#word[0] = fence.event;
    const status = this.#driver.clWaitForEvents(1, this.#word);
    if (status !== 0) this.finish(status);
    while (fence.status === undefined) this.#end(0);
  }

  /** Waits that long at most for all commands to end, well or badly. */
  endsWithin(limitMs: number): boolean {
    try {
      if (this.#unfenced) this.fence();
    } catch {
      // A queue that takes no more commands has failed, which ends its work.
      return true;
    }
    return waitUntil(() => this.idle, limitMs);
  }

  close(): void {
    this.finish();
    this.#driver.clReleaseCommandQueue(this.handle);
  }

  /** Ends all commands, so that none is left running on host memory that is no longer held. */
  finish(failure = 0): void {
    const status = this.#driver.clFinish(this.handle) || failure;
    while (this.#pending.length > 0) this.#end(status);
  }

  #end(status: number): void {
    const fence = this.#pending.shift() as QueueFence;
    fence.status = this.abandoned ? ABANDONED : status;
    fence.held = undefined;
    if (fence.timed && status === 0) {
      fence.startMs = this.#timestamp(fence.event, CL.CL_PROFILING_COMMAND_START);
      fence.endMs = this.#timestamp(fence.event, CL.CL_PROFILING_COMMAND_END);
    } else fence.endMs = performance.now();
    this.#driver.clReleaseEvent(fence.event);
  }

  #timestamp(event: Handle, which: number): number {
    if (this.#driver.clGetEventProfilingInfo(event, which, 8, this.#word, null) !== 0) return 0;
    // Some clocks count from 1970, which leaves a double too few digits for microseconds.
    this.#epoch ??= this.#word[0];
    return Number(this.#word[0] - this.#epoch) / 1e6;
  }
}
