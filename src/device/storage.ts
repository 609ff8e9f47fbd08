// The bytes of a computed array on one device. It is freed when its last holder lets go, or else when collected.
import { DeviceError } from "../core/errors.js";
import { counters } from "./counters.js";
import type { Device } from "./device.js";
import type { Lease } from "./pool.js";

/** A failure that a kernel may have found, and that spoils whatever was computed from its output. */
export interface Fault {
  /** Undefined until the kernel's record has been read; then its error, or null. */
  readonly outcome: Error | null | undefined;
  settle(): Promise<void>;
  settleSync(): void;
}

export const NO_FAULTS: readonly Fault[] = [];

let created = 0;

export class Storage {
  readonly device: Device;
  readonly bytes: number;
  /** Greater for later storage. */
  readonly serial = ++created;
  faults = NO_FAULTS;
  /** Queues work on this storage that has been held back, such as the later passes of a run that can be aborted. */
  catchUp: (() => void) | undefined;
  /** Keeps the lease for as long as this object lives. */
  readonly claim: object | undefined;
  readonly #lease: Lease | undefined;
  #holders = 1;
  /** A copy on the device that last needed one. */
  #mirror: Storage | undefined;

  /** Uninitialised, with one holder. Empty storage has no buffer. */
  constructor(device: Device, bytes: number) {
    this.device = device;
    this.bytes = bytes;
    this.#lease = bytes > 0 ? device.pool.acquire(bytes) : undefined;
    this.claim = this.#lease && device.pool.claim(this.#lease);
  }

  static from(device: Device, data: Uint8Array): Storage {
    const storage = new Storage(device, data.length);
    try {
      storage.write(data);
    } catch (error) {
      storage.release();
      throw error;
    }
    return storage;
  }

  /** The back end's buffer. */
  get buffer(): unknown {
    this.catchUp?.();
    const buffer = this.#lease?.buffer;
    if (buffer !== undefined || this.bytes === 0) return buffer;
    throw new DeviceError(`This array's data is gone, because ${this.device.name} was reset. Make the array again.`);
  }

  /** Whether a write would be seen by anyone but the one holder that asks. */
  get shared(): boolean {
    return this.#holders > 1;
  }

  retain(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders > 0) return;
    this.willChange();
    if (this.#lease) this.device.pool.release(this.#lease);
  }

  /** To be called before a kernel writes to storage that already has contents. */
  willChange(): void {
    this.#mirror?.release();
    this.#mirror = undefined;
  }

  /** Fills part of storage that nobody has read yet. */
  write(data: Uint8Array, byteOffset = 0): void {
    if (data.length > 0) this.device.pool.retrying(() => this.device.backend.write(this.buffer, byteOffset, data));
    counters.bytesUploaded += data.length;
  }

  readSync(into: Uint8Array, byteOffset = 0): void {
    if (into.length > 0) this.device.backend.readSync(this.buffer, byteOffset, into);
    counters.bytesDownloaded += into.length;
  }

  async read(into: Uint8Array, byteOffset = 0): Promise<void> {
    this.retain();
    try {
      if (into.length > 0) await this.device.backend.read(this.buffer, byteOffset, into);
      counters.bytesDownloaded += into.length;
    } finally {
      this.release();
    }
  }

  /** New storage with the same contents and faults, on this or another device. */
  copyTo(device: Device): Storage {
    let copy: Storage;
    if (device === this.device) {
      const source = this.buffer;
      copy = new Storage(device, this.bytes);
      if (this.bytes > 0) device.pool.retrying(() => device.backend.copy(source, copy.buffer, this.bytes));
    } else {
      const data = new Uint8Array(this.bytes);
      this.readSync(data);
      copy = Storage.from(device, data);
    }
    copy.faults = this.faults;
    return copy;
  }

  /** These contents on `device`, to read. The result belongs to this storage: retain it to keep it. */
  on(device: Device): Storage {
    if (device === this.device) return this;
    const mirror = this.#mirror;
    if (mirror?.device === device && mirror.#lease?.buffer !== undefined) return mirror;
    this.willChange();
    this.#mirror = this.copyTo(device);
    return this.#mirror;
  }
}
