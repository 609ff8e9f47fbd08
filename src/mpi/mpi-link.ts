// The link between ranks over MPI's non-blocking calls.
import { DeviceError } from "../core/errors.js";
import { range } from "../core/shape.js";
import type { Launch } from "./launcher.js";
import { type CallName, type Library, loadLibrary } from "./library.js";
import type { Link, Regrouping, Request, SummedType } from "./link.js";

/** MPI counts in 32 bits, so more than this goes in several calls. */
const WINDOW_BYTES = 1 << 30;
const THREAD_FUNNELED = 1;

const windowsOf = (bytes: Uint8Array): Uint8Array[] =>
  range(Math.ceil(bytes.length / WINDOW_BYTES)).map((k) => bytes.subarray(k * WINDOW_BYTES, (k + 1) * WINDOW_BYTES));

/** A small typed array lives on V8's heap, where it may move, unless it is made over a buffer. */
const fixedInts = (values: readonly number[]): Int32Array => new Int32Array(Int32Array.from(values).buffer);

export class MpiLink implements Link {
  readonly rank: number;
  readonly size: number;
  readonly #library: Library;
  readonly #world: unknown;
  readonly #byte: unknown;
  readonly #flag = new Int32Array(1);
  readonly #status = new BigUint64Array(8);

  /** Returns once every rank has got this far. */
  constructor(launch: Launch) {
    const { size } = launch;
    const library = loadLibrary(launch);
    const { world, byte, errorsReturn } = library.handles;
    const ask = (name: CallName, ...args: unknown[]): number => {
      library.call(name, ...args, this.#flag);
      return this.#flag[0];
    };
    ask("Init_thread", null, null, THREAD_FUNNELED);
    library.call("Comm_set_errhandler", world, errorsReturn);
    [this.#library, this.#world, this.#byte] = [library, world, byte];
    [this.rank, this.size] = [ask("Comm_rank", world), ask("Comm_size", world)];
    if (this.size !== size) {
      throw new DeviceError(
        `world: the launcher started ${size} ranks, and the library sees ${this.size}. ` +
          "Set CLARRAY_MPI_LIBRARY to the library that came with the launcher.",
      );
    }
  }

  finalize(): void {
    this.#library.call("Finalize");
  }

  yieldCore(): void {
    this.#library.yieldCore();
  }

  send(bytes: Uint8Array, to: number, tag: number): Request[] {
    return windowsOf(bytes).map((part) => this.#start("Isend", part, part.length, this.#byte, to, tag));
  }

  receive(into: Uint8Array, from: number | undefined, tag: number): Request[] {
    const source = from ?? this.#library.anySource;
    return windowsOf(into).map((part) => this.#start("Irecv", part, part.length, this.#byte, source, tag));
  }

  broadcast(bytes: Uint8Array, root: number): Request[] {
    return windowsOf(bytes).map((part) => this.#start("Ibcast", part, part.length, this.#byte, root));
  }

  sum(own: Uint8Array, total: Uint8Array, type: SummedType): Request[] {
    const { handles } = this.#library;
    const width = type.endsWith("32") ? 4 : 8;
    const totals = windowsOf(total);
    return windowsOf(own).map((part, k) =>
      this.#start("Iallreduce", part, totals[k], part.length / width, handles[type], handles.sum),
    );
  }

  share(own: Uint8Array, all: Uint8Array): Request[] {
    return [this.#start("Iallgather", own, own.length, this.#byte, all, own.length, this.#byte)];
  }

  regroup(
    call: Regrouping,
    own: Uint8Array,
    whole: Uint8Array | undefined,
    bounds: readonly number[],
    root?: number,
  ): Request[] {
    return range(Math.ceil(bounds[this.size] / WINDOW_BYTES)).map((k) => {
      const start = k * WINDOW_BYTES;
      const offsets = bounds.map((bound) => Math.min(Math.max(bound - start, 0), WINDOW_BYTES));
      const counts = range(this.size).map((rank) => offsets[rank + 1] - offsets[rank]);
      const part = [own.subarray(Math.max(start - bounds[this.rank], 0)), counts[this.rank], this.#byte];
      const parts = [whole?.subarray(start) ?? null, fixedInts(counts), fixedInts(offsets), this.#byte];
      const sides = call === "Iscatterv" ? [...parts, ...part] : [...part, ...parts];
      return this.#start(call, ...sides, ...(root === undefined ? [] : [root]));
    });
  }

  #start(call: CallName, ...args: unknown[]): Request {
    const handle = new BigUint64Array(1);
    this.#library.call(call, ...args, this.#world, handle);
    const isDone = (): boolean => {
      this.#library.call("Test", handle, this.#flag, this.#status);
      return this.#flag[0] !== 0;
    };
    return { isDone, held: args };
  }
}
