// The bytes of a computed array on one device. It is freed when its last holder lets go, or else when collected.
import { DeviceError } from "../core/errors.js";
import { counters } from "./counters.js";
import type { Device } from "./device.js";
import { Mirrors } from "./mirrors.js";
import type { Lease } from "./pool.js";

/** A failure that a kernel may have found, and that spoils whatever was computed from its output. */
export interface Fault {
  /** Undefined until the kernel's record has been read; then its error, or null. */
  readonly outcome: Error | null | undefined;
  settle(): Promise<void>;
  settleSync(): void;
}

export const NO_FAULTS: readonly Fault[] = [];

/** Node 20 has no view of more than 2^32 bytes, so host data moves in windows. */
const WINDOW_BYTES = 2 ** 30;

let created = 0;
const mirrors = new Mirrors<Storage>();

function windowsOf({ buffer, byteOffset, byteLength }: ArrayBufferView): { start: number; bytes: Uint8Array }[] {
  const windows = [];
  for (let start = 0; start < byteLength; start += WINDOW_BYTES) {
    const length = Math.min(WINDOW_BYTES, byteLength - start);
    windows.push({ start, bytes: new Uint8Array(buffer, byteOffset + start, length) });
  }
  return windows;
}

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

  /** Uninitialised, with one holder. Empty storage has no buffer. */
  constructor(device: Device, bytes: number) {
    this.device = device;
    this.bytes = bytes;
    this.#lease = bytes > 0 ? device.pool.acquire(bytes) : undefined;
    this.claim = this.#lease && device.pool.claim(this.#lease);
  }

  static from(device: Device, data: ArrayBufferView): Storage {
    const storage = new Storage(device, data.byteLength);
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
    this.dropMirror();
    if (this.#lease) this.device.pool.release(this.#lease);
  }

  /** To be called before a kernel writes to storage that already has contents. */
  dropMirror(): void {
    mirrors.drop(this.serial);
  }

  /** Fills part of storage that nobody has read yet. Only arrays' data counts as uploaded. */
  write(data: ArrayBufferView, byteOffset = 0, isData = true): void {
    const { pool, backend } = this.device;
    for (const { start, bytes } of windowsOf(data))
      pool.retrying(() => backend.write(this.buffer, byteOffset + start, bytes));
    if (isData) counters.bytesUploaded += data.byteLength;
  }

  readSync(into: ArrayBufferView, byteOffset = 0): void {
    for (const { start, bytes } of windowsOf(into))
      this.device.backend.readSync(this.buffer, byteOffset + start, bytes);
    counters.bytesDownloaded += into.byteLength;
  }

  async read(into: ArrayBufferView, byteOffset = 0): Promise<void> {
    this.retain();
    try {
      for (const { start, bytes } of windowsOf(into))
        await this.device.backend.read(this.buffer, byteOffset + start, bytes);
      counters.bytesDownloaded += into.byteLength;
      await this.device.pool.pause;
    } finally {
      this.release();
    }
  }

  /** Overwrites small storage of the same size on another device. It blocks, and counts as no download or upload. */
  transferTo(other: Storage): void {
    const bytes = new Uint8Array(this.bytes);
    this.device.backend.readSync(this.buffer, 0, bytes);
    other.write(bytes, 0, false);
  }

  /** New storage with the same contents and faults, on this or another device. */
  copyTo(device: Device): Storage {
    if (device !== this.device) {
      const data = new DataView(new ArrayBuffer(this.bytes));
      this.readSync(data);
      for (const fault of this.faults) fault.settleSync();
      return this.#arrive(device, data);
    }
    const source = this.buffer;
    const copy = new Storage(device, this.bytes);
    if (this.bytes > 0) device.pool.retrying(() => device.backend.copy(source, copy.buffer, this.bytes));
    copy.faults = this.faults;
    return copy;
  }

  /** These contents on `device`, to read. Retain the result before asking for another. */
  on(device: Device): Storage {
    return this.#presentOn(device) ?? mirrors.set(this.serial, this.copyTo(device));
  }

  /** Does the waiting that `on` would do, if there is any, with the event loop free. */
  prefetch(device: Device): Promise<void> | undefined {
    if (this.#presentOn(device)) return undefined;
    const data = new DataView(new ArrayBuffer(this.bytes));
    this.retain();
    return Promise.all([this.read(data), ...this.faults.map((fault) => fault.settle())])
      .then(() => void mirrors.set(this.serial, this.#arrive(device, data)))
      .finally(() => this.release());
  }

  #presentOn(device: Device): Storage | undefined {
    if (device === this.device) return this;
    const mirror = mirrors.get(this.serial);
    return mirror?.device === device && mirror.#lease?.buffer !== undefined ? mirror : undefined;
  }

  /** Faults must be settled by now, so that the copy needs nothing more from this device. */
  #arrive(device: Device, data: ArrayBufferView): Storage {
    const copy = Storage.from(device, data);
    copy.faults = this.faults;
    return copy;
  }
}
