// A small write goes into an array's own buffer, though others may still hold the old value: JavaScript doesn't tell who
// does. So what it overwrites is saved, and the old value becomes "the new one, with the writes undone".
import { bytesOf, type DType } from "../../core/dtype.js";
import { type Shape, sizeOf, stridesOf } from "../../core/shape.js";
import type { Fault, Storage } from "../../device/storage.js";
import { Node } from "../../graph/node.js";
import { primitive } from "../../graph/primitive.js";
import type { Journal, Relocate, Strided, Tape } from "../../graph/tape.js";
import { Binding, Block } from "./memory.js";

/** Up to this size, copying an array costs less than saving its parts. */
const COPIED_BYTES = 2 ** 16;
/** An old value is rebuilt through every later journal, so after this many the array is copied instead. */
const MAX_JOURNALS = 1024;

/** The share of each buffer that journals have saved since it was made. */
const journalled = new WeakMap<Storage, number>();

/** Past this share of an array, saving what a write covers costs more than copying it all. */
const MAX_SAVED_SHARE = 1 / 4;

export const isWorthAJournal = (storage: Storage, share: number): boolean =>
  storage.bytes > COPIED_BYTES && share <= MAX_SAVED_SHARE && !storage.shared && (journalled.get(storage) ?? 0) < 1;

interface RestoreParams {
  readonly undos: readonly ((tape: Tape, relocate: Relocate) => void)[];
  /** The block that they saved in. */
  readonly saved: Block;
  /** The old value's own. Those of the writes don't concern it. */
  readonly faults: readonly Fault[];
}

/** Input 0, with the writes undone whose journal is input 1. */
export const restore = primitive<RestoreParams>({
  name: "restore",
  kind: "other",
  type: (inputs) => inputs[0],
  interpret(tape, { params: { undos, saved } }) {
    const [result, journal] = [tape.overwrite(), tape.input(1)];
    const relocate: Relocate = (earlier) => ({ ...earlier, block: (earlier.block === saved ? journal : result).block });
    for (const undo of undos.toReversed()) undo(tape, relocate);
    return result;
  },
});

/** For a node of `restore`. */
export const ownFaultsOf = ({ params }: Node): readonly Fault[] => (params as RestoreParams).faults;

/** The writes of one tape into one array. */
export class ArrayJournal implements Journal {
  readonly saved = new Block(new Binding());
  readonly old: Node;
  readonly #undos: RestoreParams["undos"][number][] = [];

  constructor(old: Node) {
    this.old = old;
  }

  allocate(shape: Shape, dtype: DType): Strided {
    const start = (this.saved.binding as Binding).extend(sizeOf(shape) * bytesOf(dtype));
    return { block: this.saved, dtype, shape, offset: start / bytesOf(dtype), strides: stridesOf(shape) };
  }

  onUndo(undo: (tape: Tape, relocate: Relocate) => void): void {
    this.#undos.push(undo);
  }

  /** Makes the old node pending, on `latest`, which is about to get its storage. */
  close(latest: Node): void {
    const { old, saved } = this;
    const [storage, own] = [old.storage as Storage, saved.binding?.storage as Storage];
    journalled.set(storage, (journalled.get(storage) ?? 0) + Math.max(own.bytes / storage.bytes, 1 / MAX_JOURNALS));
    const journal = new Node([own.bytes], "uint8", old.placement).settle(own.retain());
    old.redefine(restore, { undos: this.#undos, saved, faults: storage.faults }, [latest, journal]);
    storage.dropMirror();
    storage.release();
  }
}
