// Writes descriptors, and deals them out to launches. Small instructions share a launch of one group, whose items wait
// for each other between them. A larger one needs many groups, which can't wait for each other: so it shares its launch
// only with instructions that leave each element to the same item.

import { SHORT_LENGTH, STRIP_ROWS, teamSizeFor } from "../../codegen/fixed-order.js";
import { bytesOf, isFloat } from "../../core/dtype.js";
import type { Shape } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Numbers } from "../../graph/node.js";
import type { Instruction, Strided } from "../../graph/tape.js";
import type { ScalarType } from "../../ir/kernel.js";
import { AXES, DESCRIPTOR_WORDS, HEADER, MAX_OPERANDS, OPERAND, operandWord, SLOTS } from "./descriptor.js";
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
/** Before an operation is cut down to a descriptor's. */
const MAX_AXES = 72;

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

/** The instruction that is being written: its axes, the innermost first, and each operand's byte strides and offset. */
const lengths = new Float64Array(MAX_AXES);
const strides = new Float64Array(MAX_AXES * MAX_OPERANDS);
const offsets = new Float64Array(MAX_OPERANDS);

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

function swapAxes(first: number, second: number): void {
  [lengths[first], lengths[second]] = [lengths[second], lengths[first]];
  for (let k = 0; k < MAX_OPERANDS; k++) {
    const x = first * MAX_OPERANDS + k;
    const y = second * MAX_OPERANDS + k;
    [strides[x], strides[y]] = [strides[y], strides[x]];
  }
}

/** Fills in the axes and gives their number. It drops those of length 1, and merges those that follow each other in all operands. */
function layOut(shape: Shape, operands: readonly Strided[], folds: boolean): number {
  let rank = 0;
  for (let back = 1; back <= shape.length; back++) {
    const length = shape[shape.length - back];
    const staysApart = folds && rank <= 1;
    if (length === 1 && !(folds && rank === 0)) continue;
    let merges = rank > 0 && !staysApart;
    for (let k = 0; k < operands.length; k++) {
      const operand = operands[k];
      // A reduction's result lacks the last axis.
      const axis = folds && k === 0 ? (back === 1 ? -1 : operand.shape.length - back + 1) : operand.shape.length - back;
      const stride = axis < 0 || operand.shape[axis] === 1 ? 0 : operand.strides[axis] * elementBytes(operand);
      strides[rank * MAX_OPERANDS + k] = stride;
      merges &&= stride === strides[(rank - 1) * MAX_OPERANDS + k] * lengths[rank - 1];
    }
    if (merges) lengths[rank - 1] *= length;
    else lengths[rank++] = length;
  }
  return rank;
}

const elementBytes = ({ block, dtype }: Strided): number => ((block as Block).binding ? bytesOf(dtype) : 1);

/** Only one is in use at a time, since they share their memory. */
export class Encoder {
  readonly launches: Launch[] = [];
  /** In the order of their first use. Until `finish`, a descriptor's opcode is its instruction's place here. */
  readonly instructions: Instruction[] = [];
  count = 0;
  readonly #places = new Map<Instruction, number>();
  readonly #traits: Traits;
  #launch: Launch | undefined;

  constructor(traits: Traits) {
    this.#traits = traits;
  }

  add(instruction: Instruction, shape: Shape, operands: readonly Strided[], numbers: Numbers): void {
    const folds = instruction.run === undefined;
    const rank = layOut(shape, operands, folds);
    for (let k = 0; k < operands.length; k++)
      offsets[k] = (operands[k].block as Block).start + operands[k].offset * elementBytes(operands[k]);
    if (rank > 1 && !folds && lengths[0] < SHORT_AXIS && this.#traits.schedule === "cpu") {
      let longest = 0;
      for (let axis = 1; axis < rank; axis++) if (lengths[axis] > lengths[longest]) longest = axis;
      swapAxes(0, longest);
    }
    this.#addInParts(instruction, rank, operands, numbers);
  }

  /** The descriptors, with their opcodes in an interpreter. */
  finish(opcodes: ReadonlyMap<Instruction, number>): Int32Array {
    const table = this.instructions.map((instruction) => opcodes.get(instruction) as number);
    const end = this.count * DESCRIPTOR_WORDS;
    for (let at = HEADER.opcode; at < end; at += DESCRIPTOR_WORDS) words[at] = table[words[at]];
    return words.subarray(0, end);
  }

  /** What is too much for one descriptor is cut along its outermost axis. */
  #addInParts(instruction: Instruction, rank: number, operands: readonly Strided[], numbers: Numbers): void {
    let count = 1;
    let widest = 0;
    for (let axis = 0; axis < rank; axis++) {
      count *= lengths[axis];
      for (let k = 0; k < operands.length; k++) widest = Math.max(widest, Math.abs(strides[axis * MAX_OPERANDS + k]));
    }
    if (rank <= AXES && count <= MAX_COUNT && widest < 2 ** 31) {
      if (count > 0) this.#write(instruction, rank, count, operands, numbers);
      return;
    }
    const outer = rank - 1;
    const length = lengths[outer];
    const before = offsets.slice();
    const piece = rank > AXES || widest >= 2 ** 31 ? 1 : Math.max(1, Math.floor((MAX_COUNT * length) / count));
    for (let start = 0; start < length; start += piece) {
      lengths[outer] = Math.min(piece, length - start);
      for (let k = 0; k < operands.length; k++) offsets[k] = before[k] + start * strides[outer * MAX_OPERANDS + k];
      this.#addInParts(instruction, piece === 1 ? outer : rank, operands, numbers);
    }
    lengths[outer] = length;
    offsets.set(before);
  }

  #groupsFor({ reducer, runTeam, needs, dtypes, cost = 1 }: Instruction, positions: number): number {
    const traits = this.#traits;
    const { alone, perGroup, most } = GROUPS[traits.schedule];
    const work = positions * (1 + cost / 16);
    const rows = positions / lengths[0];
    if (runTeam && traits.schedule === "gpu") return rows <= FEW_JOBS ? 1 : Math.min(most, rows);
    if (work <= alone || needs === "turns") return 1;
    if (!reducer && !runTeam) return Math.min(most, Math.ceil(work / perGroup));
    if (traits.schedule === "cpu") {
      const inStrips = rows >= STRIP_ROWS && dtypes.some((dtype, k) => Math.abs(strides[k]) > bytesOf(dtype));
      return Math.min(most, Math.ceil(rows / (inStrips ? STRIP_ROWS : 8)), Math.ceil(work / alone));
    }
    const items = rows * (lengths[0] <= SHORT_LENGTH ? 1 : teamSizeFor(traits, lengths[0]));
    return Math.min(most, Math.ceil(items / interpreterGroupSize(traits)));
  }

  /** Equal for operands whose elements the same items take: dense ones of one length, from their block's start. Else 0. */
  #patternOf({ run, needs }: Instruction, rank: number, count: number, operand: Strided, k: number): number {
    const bytes = bytesOf(operand.dtype);
    if (!run || (needs && operand.shape.length === 0) || offsets[k] !== (operand.block as Block).start) return 0;
    for (let axis = 0, stride = bytes; axis < rank; stride *= lengths[axis++])
      if (strides[axis * MAX_OPERANDS + k] !== stride) return 0;
    return needs && k === 1 ? 0 : 32 * count + bytes;
  }

  /** Whether, with several groups, an item could meet an element that another has yet to write or to read. */
  #clashes(instruction: Instruction, rank: number, count: number, operands: readonly Strided[]): boolean {
    const launch = this.launches.length;
    return operands.some((operand, k) => {
      const block = operand.block as Block;
      if ((k === 0 ? block.usedIn : block.writtenIn) !== launch) return false;
      return block.pattern === 0 || block.pattern !== this.#patternOf(instruction, rank, count, operand, k);
    });
  }

  #launchFor(instruction: Instruction, rank: number, count: number, operands: readonly Strided[]): Launch {
    const groups = this.#groupsFor(instruction, count);
    let launch = this.#launch;
    const joins =
      launch?.groups === 1
        ? groups === 1
        : instruction.needs !== "turns" && !this.#clashes(instruction, rank, count, operands);
    if (!launch || !joins || launch.bindings.length + operands.length > SLOTS) {
      launch = this.#launch = { first: this.count, end: this.count, groups, work: 0, bytes: 0, bindings: [] };
      this.launches.push(launch);
    }
    launch.groups = Math.max(launch.groups, groups);
    for (let k = 0; launch.groups > 1 && k < operands.length; k++) {
      const block = operands[k].block as Block;
      const pattern = this.#patternOf(instruction, rank, count, operands[k], k);
      block.pattern = block.usedIn === this.launches.length && block.pattern !== pattern ? 0 : pattern;
      block.usedIn = this.launches.length;
      if (k === 0) block.writtenIn = this.launches.length;
    }
    return launch;
  }

  #write(instruction: Instruction, rank: number, count: number, operands: readonly Strided[], numbers: Numbers): void {
    const launch = this.#launchFor(instruction, rank, count, operands);
    const at = this.count * DESCRIPTOR_WORDS;
    launch.end = ++this.count;
    launch.work += count * (instruction.cost as number);
    launch.bytes += count * bytesOf(operands[0].dtype) * operands.length;
    if (at === words.length) {
      const grown = new Int32Array(2 * at);
      grown.set(words);
      [words, floats, doubles] = [grown, new Float32Array(grown.buffer), new Float64Array(grown.buffer)];
    }
    let place = this.#places.get(instruction);
    if (place === undefined) {
      place = this.instructions.push(instruction) - 1;
      this.#places.set(instruction, place);
    }
    words[at + HEADER.opcode] = place;
    words[at + HEADER.count] = instruction.run ? count : count / lengths[0];
    for (let axis = 0; axis < AXES; axis++) words[at + HEADER.lengths + axis] = axis < rank ? lengths[axis] : 1;
    for (let k = 0; k < operands.length; k++) {
      const first = at + operandWord(k);
      const { binding } = operands[k].block as Block;
      if (binding && binding.launch !== this.launches.length) {
        binding.launch = this.launches.length;
        binding.slot = launch.bindings.push(binding) - 1;
      }
      words[first + OPERAND.low] = offsets[k];
      words[first + OPERAND.high] = 256 * Math.floor(offsets[k] / 2 ** 32) + (binding ? binding.slot : SLOTS);
      for (let axis = 0; axis < AXES; axis++)
        words[first + OPERAND.strides + axis] = axis < rank ? strides[axis * MAX_OPERANDS + k] : 0;
    }
    const types = instruction.scalarTypes as readonly ScalarType[];
    for (let k = 0; k < types.length; k++) writeScalar(at + operandWord(operands.length) + 2 * k, types[k], numbers[k]);
  }
}
