// The memory that one tape works on: arrays' buffers, and a scratch buffer that its temporaries share.
import type { Storage } from "../../device/storage.js";

/** What a launch binds. Scratch, journals and the like get their storage only once the tape's end has shown their size. */
export class Binding {
  storage: Storage | undefined;
  /** How much has been handed out, if it is shared out in parts. */
  bytes = 0;
  /** The last launch that bound it, and its slot there. */
  launch = -1;
  slot = 0;

  constructor(storage?: Storage) {
    this.storage = storage;
  }

  /** Gives where the part starts. Parts are aligned for any element. */
  extend(bytes: number): number {
    const start = this.bytes;
    this.bytes += Math.ceil(bytes / 16) * 16;
    return start;
  }
}

/** One array's worth of memory. */
export class Block {
  /** Undefined for `Tape.counting`. */
  readonly binding: Binding | undefined;
  /** In bytes. */
  readonly start: number;
  /** For a temporary: it needs at most 2 to this power of bytes. */
  readonly sizeClass: number;
  /** The position of the node whose elements it has, in their order. It is -1 once they must not change. */
  owner = -1;
  /** The positions of the views that were taken of it. */
  readonly views: number[] = [];
  /** How many nodes that are still to be read lie in it. */
  users = 0;
  /** For launches of several groups: the last ones that used it and that wrote it, and how. See `Encoder.#clashes`. */
  usedIn = -1;
  writtenIn = -1;
  pattern = 0;

  constructor(binding: Binding | undefined, start = 0, sizeClass = -1) {
    this.binding = binding;
    this.start = start;
    this.sizeClass = sizeClass;
  }
}

const SMALLEST_CLASS = 6;
/** A temporary of more bytes than 2 to this power has a buffer of its own, since parts are handed out in powers of two. */
const LARGEST_SHARED_CLASS = 24;

export class Scratch {
  readonly binding = new Binding();
  /** By size class. The last that was freed is the first to be taken, since it is still in the cache. */
  readonly #free: Block[][] = [];

  take(bytes: number): Block {
    const sizeClass = bytes <= 2 ** SMALLEST_CLASS ? SMALLEST_CLASS : bytes < 2 ** 31 ? 32 - Math.clz32(bytes - 1) : 32;
    while (this.#free.length <= sizeClass) this.#free.push([]);
    const free = this.#free[sizeClass].pop();
    if (sizeClass <= LARGEST_SHARED_CLASS)
      return free ?? new Block(this.binding, this.binding.extend(2 ** sizeClass), sizeClass);
    const block = free ?? new Block(new Binding(), 0, sizeClass);
    const binding = block.binding as Binding;
    binding.bytes = Math.max(binding.bytes, bytes);
    return block;
  }

  /** Blocks from elsewhere are passed over. */
  giveBack(block: Block): void {
    if (block.sizeClass < 0) return;
    block.owner = -1;
    if (block.views.length > 0) block.views.length = 0;
    this.#free[block.sizeClass].push(block);
  }
}
