// Runs pending nodes on the tape, in the order in which they were recorded. Views are only strides, temporaries share
// scratch memory, and a write goes into its array's own memory. If anything throws, the graph is as it was.

import { bytesOf, type DType, type RealDType } from "../../core/dtype.js";
import { memo } from "../../core/memo.js";
import { type Shape, sizeOf, stridesOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { QueuedWork } from "../../device/event.js";
import { joinFaults } from "../../device/faults.js";
import type { Program } from "../../device/programs.js";
import type { Placement } from "../../device/registry.js";
import { type Fault, NO_FAULTS, Storage } from "../../device/storage.js";
import { NO_NUMBERS, type Node, type Numbers } from "../../graph/node.js";
import { bitsOf, type Instruction, instruction, isDense, partOf, type Strided, type Tape } from "../../graph/tape.js";
import { FAULT_WORDS } from "../../ir/faults.js";
import { scatter } from "../../ops/scatter.js";
import { update } from "../../ops/update.js";
import { explainerFor } from "../execute.js";
import { workspace } from "../workspace.js";
import { Encoder } from "./encoder.js";
import { FaultTable, joinSuspects, type Suspects } from "./faults.js";
import { interpreterFor } from "./interpreters.js";
import { ArrayJournal, isWorthAJournal, ownFaultsOf, restore } from "./journal.js";
import { launchTape } from "./launch.js";
import { Binding, Block, Scratch } from "./memory.js";
import { standInFor } from "./stand-in.js";

const copying = memo((bits: DType) =>
  instruction({ name: "copy", dtypes: [bits, bits], run: ({ read, write }) => write(read(1)) }),
);

/** The scalar is the first number. */
const counting = memo((dtype: RealDType) =>
  instruction({
    name: "iota",
    dtypes: [dtype, "uint8"],
    scalarTypes: ["int64"],
    run: ({ count, write, scalars }) => write([count(1).cast(dtype).add(scalars[0].cast(dtype))]),
  }),
);

export const overwrites = ({ op }: Node): boolean => op === update || op === scatter || op === restore;

const takesOverInput = (node: Node): boolean =>
  overwrites(node) || (node.op?.kind === "view" && node.size === node.inputs[0].size);

const NO_STRIDES: readonly number[] = [];
const UNIT_STRIDE: readonly number[] = [1];

/** An output's `readers` are never used up. */
const OUTPUT = 2 ** 30;

const [newReaders, newNeedsBuffer] = [workspace(), workspace()];

/** Only one is in use at a time, since they share their tables. */
export class TapeRun implements Tape {
  readonly traits: Traits;
  journal: ArrayJournal | undefined;
  readonly #placement: Placement;
  readonly #nodes: readonly Node[];
  readonly #encoder: Encoder;
  readonly #scratch = new Scratch();
  readonly #nowhere = new Block(undefined);
  // By position:
  readonly #arrays: (Strided | undefined)[];
  /** How many nodes have yet to read it. */
  readonly #readers: Int32Array;
  /** Whether its memory will end as an output's, and so must be a buffer of its own. */
  readonly #needsBuffer: Int32Array;
  #suspects: (Suspects | undefined)[] | undefined;
  #inherited: (readonly Fault[] | undefined)[] | undefined;

  /** All storage that this holds until it ends. */
  readonly #held: Storage[] = [];
  readonly #journals = new Map<Block, ArrayJournal>();
  readonly #results: { node: Node; storage: Storage }[] = [];
  readonly #temporaries: Block[] = [];
  #faults: { table: FaultTable; block: Block } | undefined;
  #node: Node;

  /** `nodes` has all that the outputs follow from, each after its inputs and at its `position`. It may have more. */
  constructor(placement: Placement, nodes: readonly Node[], outputs: readonly Node[]) {
    this.#placement = placement;
    this.traits = placement.device.traits;
    this.#nodes = nodes;
    this.#node = nodes[0];
    this.#encoder = new Encoder(this.traits);
    this.#arrays = new Array(nodes.length).fill(undefined);
    const readers = newReaders(nodes.length);
    const needsBuffer = newNeedsBuffer(nodes.length);
    this.#readers = readers;
    this.#needsBuffer = needsBuffer;
    for (let k = 0; k < outputs.length; k++) {
      readers[outputs[k].position] = OUTPUT;
      needsBuffer[outputs[k].position] = 1;
    }
    for (let k = nodes.length - 1; k >= 0; k--) {
      const { inputs } = nodes[k];
      if (readers[k] === 0 || inputs.length === 0) continue;
      if (needsBuffer[k] && readers[inputs[0].position] === 0 && takesOverInput(nodes[k]))
        needsBuffer[inputs[0].position] = 1;
      for (let i = 0; i < inputs.length; i++) readers[inputs[i].position]++;
    }
  }

  /** What running it would have to build. */
  static programsFor(placement: Placement, nodes: readonly Node[], outputs: readonly Node[]): Program[] {
    const run = new TapeRun(placement, nodes, outputs);
    try {
      const { instructions, count } = run.#encode();
      return count > 0 ? [interpreterFor(placement.device, instructions, count).program] : [];
    } finally {
      run.#release();
    }
  }

  #encode(): Encoder {
    const nodes = this.#nodes;
    for (let k = 0; k < nodes.length; k++) if (this.#readers[k] > 0) this.#interpret(nodes[k]);
    return this.#encoder;
  }

  /** With `timed`, gives the span of the launches, if there were any. */
  run(timed: boolean): QueuedWork | undefined {
    try {
      const span = this.#encode().count > 0 ? this.#launch(timed) : undefined;
      this.#settle();
      return span;
    } finally {
      this.#release();
    }
  }

  #release(): void {
    for (const storage of this.#held) storage.release();
  }

  source(): Strided {
    return this.#arrays[this.#node.inputs[0].position] as Strided;
  }

  input(position: number): Strided {
    const array = this.#arrays[this.#node.inputs[position].position] as Strided;
    if (array.block !== this.#nowhere) return array;
    const stored = this.temporary(array.shape, array.dtype);
    this.copy(stored, array);
    return stored;
  }

  result(): Strided {
    const { shape, dtype, position } = this.#node;
    const result = this.#allocate(shape, dtype, this.#needsBuffer[position] === 1);
    (result.block as Block).owner = position;
    return result;
  }

  operands(): Strided[] {
    const count = this.#node.inputs.length;
    const operands: Strided[] = new Array(1 + count);
    operands[0] = this.result();
    for (let k = 0; k < count; k++) operands[1 + k] = this.input(k);
    return operands;
  }

  temporary(shape: Shape, dtype: DType): Strided {
    const array = this.#allocate(shape, dtype, false);
    this.#temporaries.push(array.block as Block);
    return array;
  }

  overwrite(): Strided {
    const target = this.#node.inputs[0];
    const array = this.source();
    const block = array.block as Block;
    const { storage } = target;
    const isFree = block.owner === target.position && this.#readers[target.position] === 1;
    if (!isFree || (storage && !this.#mayJournal(storage, block)) || !this.#moveViewsFrom(block, target.size)) {
      const result = this.result();
      this.copy(result, array);
      return result;
    }
    if (storage) this.#journals.set(block, new ArrayJournal(target));
    this.journal = this.#journals.size > 0 ? this.#journals.get(block) : undefined;
    block.owner = this.#node.position;
    return array;
  }

  counting(shape: Shape, dtype: DType, offset: number, strides: readonly number[]): Strided {
    return { block: this.#nowhere, dtype, shape, offset, strides };
  }

  emit(instruction: Instruction, shape: Shape, operands: readonly Strided[], numbers: Numbers = NO_NUMBERS): void {
    this.#encoder.add(
      instruction,
      shape,
      instruction.explainFault ? [...operands, this.#newRecord(instruction)] : operands,
      numbers,
    );
  }

  copy(to: Strided, from: Strided): void {
    if (from.block === this.#nowhere) this.#count(to, from);
    else this.emit(copying(bitsOf(to.dtype)), to.shape, [to, from]);
  }

  /** An address may have only 32 bits, so numbers that lie further apart are written in halves. */
  #count(to: Strided, from: Strided): void {
    const reaches = from.strides.map((stride, axis) => Math.abs(stride) * (from.shape[axis] - 1));
    if (reaches.reduce((sum, reach) => sum + reach, 0) < 2 ** 31) {
      this.emit(counting(from.dtype as RealDType), to.shape, [to, { ...from, offset: 0 }], [from.offset]);
      return;
    }
    const axis = reaches.indexOf(Math.max(...reaches));
    const half = from.shape[axis] >> 1;
    for (const [start, length] of [
      [0, half],
      [half, from.shape[axis] - half],
    ])
      this.#count(partOf(to, axis, start, length), partOf(from, axis, start, length));
  }

  /** An old value that took a buffer back would only make the new one pay in turn. */
  #mayJournal(storage: Storage, { binding }: Block): boolean {
    const { op, size } = this.#node;
    const share = (op?.positions?.(this.#node) ?? size) / size;
    return op !== restore && binding?.storage === storage && isWorthAJournal(storage, share);
  }

  #allocate(shape: Shape, dtype: DType, alone: boolean): Strided {
    const bytes = sizeOf(shape) * bytesOf(dtype);
    const block = alone ? new Block(new Binding(this.#newStorage(bytes))) : this.#scratch.take(bytes);
    return {
      block,
      dtype,
      shape,
      offset: 0,
      strides: shape.length > 1 ? stridesOf(shape) : shape.length > 0 ? UNIT_STRIDE : NO_STRIDES,
    };
  }

  #newStorage(bytes: number): Storage {
    return this.#held[this.#held.push(new Storage(this.#placement.device, bytes)) - 1];
  }

  /** Copies out the views of a block that are still to be read, unless that is more work than `size`. */
  #moveViewsFrom(block: Block, size: number): boolean {
    if (block.views.length === 0) return true;
    let work = 0;
    for (let k = 0; k < block.views.length; k++)
      if (this.#readers[block.views[k]] > 0) work += this.#nodes[block.views[k]].size;
    if (work >= size) return false;
    while (block.views.length > 0) {
      const position = block.views.pop() as number;
      if (this.#readers[position] === 0) continue;
      const view = this.#arrays[position] as Strided;
      const moved = this.#allocate(view.shape, view.dtype, false);
      this.copy(moved, view);
      this.#arrays[position] = moved;
      (moved.block as Block).users++;
      block.users--;
    }
    return true;
  }

  #newRecord({ explainFault }: Instruction): Strided {
    this.#faults ??= { table: new FaultTable(), block: new Block(new Binding()) };
    const { position } = this.#node;
    const record = this.#faults.table.add(explainerFor(this.#node, explainFault as NonNullable<typeof explainFault>));
    this.#suspects ??= new Array(this.#nodes.length).fill(undefined);
    this.#suspects[position] = joinSuspects(this.#suspects[position], record);
    return {
      block: this.#faults.block,
      dtype: "int32",
      shape: NO_STRIDES,
      offset: record * FAULT_WORDS,
      strides: NO_STRIDES,
    };
  }

  #inherit({ position }: Node, faults: readonly Fault[]): void {
    if (faults.length === 0) return;
    this.#inherited ??= new Array(this.#nodes.length).fill(undefined);
    const before = this.#inherited[position];
    this.#inherited[position] = before && before !== faults ? joinFaults(before, faults) : faults;
  }

  #passOnFaults(node: Node): void {
    const { inputs, position } = node;
    for (let i = 0; i < inputs.length; i++) {
      const from = inputs[i].position;
      this.#inherit(node, this.#inherited?.[from] ?? NO_FAULTS);
      if (this.#suspects) this.#suspects[position] = joinSuspects(this.#suspects[position], this.#suspects[from]);
    }
  }

  #stored(node: Node, storage: Storage): Strided {
    const { device } = this.#placement;
    const own = storage.on(device);
    // A copy from another device could be let go of while others are fetched.
    if (own !== storage) this.#held.push(own.retain());
    const block = new Block(new Binding(own));
    block.owner = node.position;
    this.#inherit(node, storage.faults);
    return { block, dtype: node.dtype, shape: node.shape, offset: 0, strides: stridesOf(node.shape) };
  }

  #interpret(node: Node): void {
    const { op, inputs, position, storage } = node;
    this.#node = node;
    this.journal = undefined;
    if (op === restore) this.#inherit(node, ownFaultsOf(node));
    else if (this.#suspects || this.#inherited) this.#passOnFaults(node);
    let array = storage ? this.#stored(node, storage) : (op?.interpret?.(this, node) as Strided);
    if (!storage && this.#readers[position] >= OUTPUT) array = this.#keep(node, array);
    const block = array.block as Block;
    this.#arrays[position] = array;
    block.users++;
    if (block.owner !== position && block.owner >= 0) block.views.push(position);
    while (this.#temporaries.length > 0) this.#scratch.giveBack(this.#temporaries.pop() as Block);
    for (let i = 0; i < inputs.length; i++) {
      if (--this.#readers[inputs[i].position] > 0) continue;
      const read = this.#arrays[inputs[i].position]?.block as Block;
      if (--read.users === 0) this.#scratch.giveBack(read);
    }
  }

  /** Brings an output into a buffer of its own, unless it is all of one already. */
  #keep(node: Node, given: Strided): Strided {
    const { binding } = given.block as Block;
    const isWhole = given.offset === 0 && isDense(given) && binding?.storage?.bytes === node.size * bytesOf(node.dtype);
    const array = isWhole ? given : this.#allocate(node.shape, node.dtype, true);
    if (!isWhole) this.copy(array, given);
    const block = array.block as Block;
    const storage = block.binding?.storage as Storage;
    // A copy that becomes an array of its own lives as long as that array, and no longer.
    if (isWhole && block.owner >= 0 && this.#nodes[block.owner].storage?.device !== storage.device)
      this.#nodes[block.owner].storage?.dropMirror();
    if (isWhole && block.owner >= 0 && block.owner !== node.position && this.#journals.has(block))
      this.#results.push({ node: this.#nodes[block.owner], storage });
    block.owner = -1;
    this.#results.push({ node, storage });
    return array;
  }

  #launch(timed: boolean): QueuedWork | undefined {
    const { device } = this.#placement;
    const encoder = this.#encoder;
    const storageOf = (binding: Binding): Storage => {
      binding.storage ??= this.#newStorage(binding.bytes);
      return binding.storage;
    };
    if (this.#faults) (this.#faults.block.binding as Binding).storage = this.#faults.table.open(device);
    if (!timed && device.traits.roundsLikeHost && standInFor(device, encoder, storageOf)) return undefined;
    const interpreter = interpreterFor(device, encoder.instructions, encoder.count);
    const span = launchTape(device, encoder, interpreter, storageOf, timed);
    device.pool.submitted();
    // Results then need not carry faults that never were.
    if (this.#faults && device.backend.fence().succeeded) this.#faults.table.settleSync();
    return span;
  }

  #settle(): void {
    const results = this.#results;
    for (const [block, journal] of this.#journals) {
      const storage = block.binding?.storage as Storage;
      if (block.owner >= 0) results.push({ node: this.#nodes[block.owner], storage });
      this.#held.push(storage.retain());
      journal.close((results.find((result) => result.storage === storage) as (typeof results)[number]).node);
    }
    // Consumers settle first, so that a result which only they held is freed at once.
    results.sort((a, b) => b.node.position - a.node.position);
    for (const { node, storage } of results) {
      if (!node.op) continue;
      const inherited = this.#inherited?.[node.position];
      storage.faults =
        this.#faults?.table.faultsOf(this.#suspects?.[node.position], inherited) ?? inherited ?? NO_FAULTS;
      if (node.placement.device !== storage.device) node.placement = this.#placement;
      node.settle(storage.retain());
    }
  }
}
