// Copies of storage on the devices whose work needed them, kept for a while in case it needs them again.

/** The latest copy is kept whatever its size. */
const MAX_BYTES = 256 * 2 ** 20;

interface Copy {
  readonly bytes: number;
  release(): void;
}

export class Mirrors<T extends Copy> {
  /** By the serial of the original, which is not held. The least recently used come first. */
  readonly #copies = new Map<number, T>();
  #bytes = 0;

  get(serial: number): T | undefined {
    const copy = this.#copies.get(serial);
    if (copy && this.#copies.delete(serial)) this.#copies.set(serial, copy);
    return copy;
  }

  /** Takes over the caller's hold. */
  set(serial: number, copy: T): T {
    this.drop(serial);
    this.#bytes += copy.bytes;
    for (const older of this.#copies.keys()) if (this.#bytes > MAX_BYTES || this.#copies.size >= 1024) this.drop(older);
    this.#copies.set(serial, copy);
    return copy;
  }

  drop(serial: number): void {
    const copy = this.#copies.size > 0 ? this.#copies.get(serial) : undefined;
    if (!copy) return;
    this.#copies.delete(serial);
    this.#bytes -= copy.bytes;
    copy.release();
  }
}
