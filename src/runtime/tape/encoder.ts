// Writes descriptors, and deals them out to launches. Small instructions share a launch of one group, whose items wait
// for each other between them. A larger one needs many groups, which can't wait for each other: so it shares its launch
// only with instructions that leave each element to the same item.

import { rounds, SHORT_LENGTH, STRIP_ROWS, teamSizeFor } from "../../codegen/fixed-order.js";
import { bytesOf, isFloat } from "../../core/dtype.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Numbers } from "../../graph/node.js";
import { type Instruction, partOf, type Strided } from "../../graph/tape.js";
import type { ScalarType } from "../../ir/kernel.js";
import { AXES, DESCRIPTOR_WORDS, HEADER, MAX_OPERANDS, OPERAND, SLOTS } from "./descriptor.js";
import { interpreterGroupSize } from "./gpu-interpreter.js";
import type { Binding, Block } from "./memory.js";

/** One group gets through `alone` positions in about the time of another launch. Past that, each takes about `perGroup`. */
export const GROUPS = {
  cpu: { alone: 2 ** 14, perGroup: 2 ** 12, most: 256 },
  gpu: { alone: 2 ** 13, perGroup: 2 ** 10, most: 1024 },
};

/** A GPU's group does this many jobs, one after another, in about the time of two more launches. */
const FEW_JOBS = 4;

/** A descriptor's counts and strides are int32. */
const MAX_COUNT = 2 ** 30;
/** On a CPU, an innermost axis shorter than this changes places with the longest. */
const SHORT_AXIS = 8;

export interface Launch {
  /** Of descriptors. */
  readonly first: number;
  end: number;
  groups: number;
  /** In additions. */
  work: number;
  /** That it reads and writes, for profiles. */
  bytes: number;
  readonly bindings: Binding[];
}

let words = new Int32Array(1024 * DESCRIPTOR_WORDS);
let [floats, doubles] = [new Float32Array(words.buffer), new Float64Array(words.buffer)];

function writeScalar(at: number, type: ScalarType, value: number | bigint): void {
  if (isFloat(type)) {
    if (type === "float32") floats[at] = Number(value);
    else doubles[at / 2] = Number(value);
  } else if (typeof value === "number" && Math.abs(value) < 2 ** 31) {
    words[at] = value;
    words[at + 1] = value < 0 ? -1 : 0;
  } else {
    words[at] = Number(BigInt.asIntN(32, BigInt(value)));
    words[at + 1] = Number(BigInt.asIntN(32, BigInt(value) >> 32n));
  }
}

const lengthWord = (at: number, axis: number): number => at + HEADER.lengths + axis;
const strideWord = (at: number, operand: number, axis: number): number =>
  at + HEADER.words + operand * OPERAND.words + OPERAND.strides + axis;

function swapWords(first: number, second: number): void {
  const word = words[first];
  words[first] = words[second];
  words[second] = word;
}

/** A CPU's vectors run along the innermost axis. */
function putLongestFirst(at: number, rank: number, operands: number): void {
  let longest = 0;
  for (let axis = 1; axis < rank; axis++)
    if (words[lengthWord(at, axis)] > words[lengthWord(at, longest)]) longest = axis;
  swapWords(lengthWord(at, 0), lengthWord(at, longest));
  for (let k = 0; k < operands; k++) swapWords(strideWord(at, k, 0), strideWord(at, k, longest));
}

/** The operand's axis that is `back` from the instruction's last, or a negative number. A fold's result lacks the last. */
const axisOf = ({ shape }: Strided, back: number, isFolded: boolean): number =>
  isFolded ? (back === 1 ? -1 : shape.length - back + 1) : shape.length - back;

/** For each operand of the descriptor that is being written: the bytes of an element, or 1 if it is in no memory. */
const widths = new Int32Array(MAX_OPERANDS);

/**
 * Writes the axes into the descriptor at `at`, and gives their number, or -1 if they don't fit. It drops those of length 1,
 * and merges those that follow each other in all operands.
 */
function layOut(at: number, shape: Shape, operands: readonly Strided[], folds: boolean): number {
  const lengths = at + HEADER.lengths;
  let rank = 0;
  for (let back = 1; back <= shape.length; back++) {
    const length = shape[shape.length - back];
    if (length === 1 && !(folds && rank === 0)) continue;
    let merges = rank > (folds ? 1 : 0);
    for (let k = 0, word = strideWord(at, 0, rank); k < operands.length; k++, word += OPERAND.words) {
      const operand = operands[k];
      const axis = axisOf(operand, back, folds && k === 0);
      const stride = axis < 0 || operand.shape[axis] === 1 ? 0 : operand.strides[axis] * widths[k];
      if ((stride | 0) !== stride) return -1;
      if (rank < AXES) words[word] = stride;
      merges &&= stride === words[word - 1] * words[lengths + rank - 1];
    }
    if (merges) words[lengths + rank - 1] *= length;
    else if (rank === AXES) return -1;
    else words[lengths + rank++] = length;
  }
  // No position moves along the axes that are left, so their strides may be anything.
  for (let axis = rank; axis < AXES; axis++) words[lengths + axis] = 1;
  return rank;
}

function grow(): void {
  const grown = new Int32Array(2 * words.length);
  grown.set(words);
  [words, floats, doubles] = [grown, new Float32Array(grown.buffer), new Float64Array(grown.buffer)];
}

/** By an instruction's id: its place in the `instructions` of the encoder that used it last. */
const places: number[] = [];

/** Only one is in use at a time, since they share their memory. */
export class Encoder {
  readonly launches: Launch[] = [];
  /** In the order of their first use. Until `finish`, a descriptor's opcode is its instruction's place here. */
  readonly instructions: Instruction[] = [];
  count = 0;
  readonly #traits: Traits;
  readonly #alone: number;
  #launch: Launch | undefined;

  constructor(traits: Traits) {
    this.#traits = traits;
    this.#alone = GROUPS[traits.schedule].alone;
  }

  add(instruction: Instruction, shape: Shape, operands: readonly Strided[], numbers: Numbers): void {
    const count = sizeOf(shape);
    if (count === 0) return;
    const at = this.count * DESCRIPTOR_WORDS;
    if (at === words.length) grow();
    const folds = instruction.run === undefined;
    for (let k = 0; k < operands.length; k++)
      widths[k] = (operands[k].block as Block).binding ? bytesOf(operands[k].dtype) : 1;
    const rank = count > MAX_COUNT ? -1 : layOut(at, shape, operands, folds);
    if (rank < 0) this.#addInHalves(instruction, shape, operands, numbers);
    else {
      if (rank > 1 && !folds && words[lengthWord(at, 0)] < SHORT_AXIS && this.#traits.schedule === "cpu")
        putLongestFirst(at, rank, operands.length);
      this.#write(at, instruction, count, operands, numbers);
    }
  }

  /** Whether a CPU and a GPU could add in different orders. Ask before `finish`. */
  get dependsOnSchedule(): boolean {
    for (let at = 0; at < this.count * DESCRIPTOR_WORDS; at += DESCRIPTOR_WORDS) {
      const { reducer, runTeam } = this.instructions[words[at + HEADER.opcode]];
      if (runTeam || (reducer && rounds(reducer) && words[lengthWord(at, 0)] > SHORT_LENGTH)) return true;
    }
    return false;
  }

  /** The descriptors, with their opcodes in an interpreter. */
  finish(opcodes: ReadonlyMap<Instruction, number>): Int32Array {
    const table = this.instructions.map((instruction) => opcodes.get(instruction) as number);
    const end = this.count * DESCRIPTOR_WORDS;
    for (let at = HEADER.opcode; at < end; at += DESCRIPTOR_WORDS) words[at] = table[words[at]];
    return words.subarray(0, end);
  }

  /** What is too much for one descriptor is cut along its outermost axis. */
  #addInHalves(instruction: Instruction, shape: Shape, operands: readonly Strided[], numbers: Numbers): void {
    const outer = shape.findIndex((length) => length > 1);
    const half = Math.floor(shape[outer] / 2);
    for (const [start, length] of [
      [0, half],
      [half, shape[outer] - half],
    ]) {
      const parts = operands.map((operand, k) => {
        const axis = axisOf(operand, shape.length - outer, k === 0 && !instruction.run);
        return axis < 0 || operand.shape[axis] === 1 ? operand : partOf(operand, axis, start, length);
      });
      this.add(instruction, shape.with(outer, length), parts, numbers);
    }
  }

  #groupsFor(at: number, { reducer, runTeam, needs, dtypes, cost = 1 }: Instruction, positions: number): number {
    const length = words[lengthWord(at, 0)];
    const traits = this.#traits;
    const { alone, perGroup, most } = GROUPS[traits.schedule];
    const work = positions * (1 + cost / 16);
    const rows = positions / length;
    if (runTeam && traits.schedule === "gpu") return rows <= FEW_JOBS ? 1 : Math.min(most, rows);
    if (work <= alone || needs === "turns") return 1;
    if (!reducer && !runTeam) return Math.min(most, Math.ceil(work / perGroup));
    if (traits.schedule === "cpu") {
      const inStrips =
        rows >= STRIP_ROWS && dtypes.some((dtype, k) => Math.abs(words[strideWord(at, k, 0)]) > bytesOf(dtype));
      return Math.min(most, Math.ceil(rows / (inStrips ? STRIP_ROWS : 8)), Math.ceil(work / alone));
    }
    const items = rows * (length <= SHORT_LENGTH ? 1 : teamSizeFor(traits, length));
    return Math.min(most, Math.ceil(items / interpreterGroupSize(traits)));
  }

  /** Equal for operands whose elements the same items take: dense ones of one length, from their block's start. Else 0. */
  #patternOf(at: number, { run, needs }: Instruction, count: number, operand: Strided, k: number): number {
    const bytes = bytesOf(operand.dtype);
    if (!run || (needs && operand.shape.length === 0) || operand.offset !== 0) return 0;
    let stride = bytes;
    for (let axis = 0; axis < AXES && words[lengthWord(at, axis)] > 1; axis++) {
      if (words[strideWord(at, k, axis)] !== stride) return 0;
      stride *= words[lengthWord(at, axis)];
    }
    return needs && k === 1 ? 0 : 32 * count + bytes;
  }

  /** Whether, with several groups, an item could meet an element that another has yet to write or to read. */
  #clashes(at: number, instruction: Instruction, count: number, operands: readonly Strided[]): boolean {
    const launch = this.launches.length;
    return operands.some((operand, k) => {
      const block = operand.block as Block;
      if ((k === 0 ? block.usedIn : block.writtenIn) !== launch) return false;
      return block.pattern === 0 || block.pattern !== this.#patternOf(at, instruction, count, operand, k);
    });
  }

  #launchFor(at: number, instruction: Instruction, count: number, operands: readonly Strided[]): Launch {
    const groups = this.#groupsFor(at, instruction, count);
    let launch = this.#launch;
    const joins =
      launch?.groups === 1
        ? groups === 1
        : instruction.needs !== "turns" && !this.#clashes(at, instruction, count, operands);
    if (!launch || !joins || launch.bindings.length + operands.length > SLOTS) {
      launch = this.#launch = { first: this.count, end: this.count, groups, work: 0, bytes: 0, bindings: [] };
      this.launches.push(launch);
    }
    launch.groups = Math.max(launch.groups, groups);
    for (let k = 0; launch.groups > 1 && k < operands.length; k++) {
      const block = operands[k].block as Block;
      const pattern = this.#patternOf(at, instruction, count, operands[k], k);
      block.pattern = block.usedIn === this.launches.length && block.pattern !== pattern ? 0 : pattern;
      block.usedIn = this.launches.length;
      if (k === 0) block.writtenIn = this.launches.length;
    }
    return launch;
  }

  #write(at: number, instruction: Instruction, count: number, operands: readonly Strided[], numbers: Numbers): void {
    const work = count * (instruction.cost as number);
    let launch = this.#launch;
    // Nearly every instruction of a long tape is tiny, and joins the launch of one group that is under way.
    if (
      launch?.groups !== 1 ||
      count + work > this.#alone ||
      instruction.runTeam ||
      launch.bindings.length > SLOTS - MAX_OPERANDS
    )
      launch = this.#launchFor(at, instruction, count, operands);
    launch.end = ++this.count;
    launch.work += work;
    launch.bytes += count * widths[0] * operands.length;
    const { id } = instruction;
    while (places.length <= id) places.push(0);
    if (places[id] >= this.instructions.length || this.instructions[places[id]] !== instruction)
      places[id] = this.instructions.push(instruction) - 1;
    words[at + HEADER.opcode] = places[id];
    words[at + HEADER.count] = instruction.run ? count : count / words[lengthWord(at, 0)];
    const launches = this.launches.length;
    let first = at + HEADER.words;
    for (let k = 0; k < operands.length; k++, first += OPERAND.words) {
      const { block, offset } = operands[k];
      const { binding, start } = block as Block;
      if (binding && binding.launch !== launches) {
        binding.launch = launches;
        binding.slot = launch.bindings.push(binding) - 1;
      }
      const bytes = start + offset * widths[k];
      const high = (bytes | 0) === bytes ? bytes >> 31 : Math.floor(bytes / 2 ** 32);
      words[first + OPERAND.low] = bytes;
      words[first + OPERAND.high] = 256 * high + (binding ? binding.slot : SLOTS);
    }
    const types = instruction.scalarTypes as readonly ScalarType[];
    for (let k = 0; k < types.length; k++) writeScalar(first + 2 * k, types[k], numbers[k]);
  }
}
