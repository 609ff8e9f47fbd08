// What a primitive is given in order to run with no plan: it writes instructions over strided arrays onto a tape, and
// one kernel then interprets many of them.
import { bytesOf, type DType, unsignedOfBytes } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import type { Shape } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { FaultExplainer } from "../device/faults.js";
import type { Builder } from "../ir/builder.js";
import type { AtomicUpdate, ScalarType } from "../ir/kernel.js";
import type { Element } from "../ir/ops/complex.js";
import type { Reducer } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import type { Numbers } from "./node.js";

/** Elements in a block of memory, which only the runtime looks into. The offset and the strides count elements. */
export interface Strided {
  readonly block: unknown;
  readonly dtype: DType;
  readonly shape: Shape;
  readonly offset: number;
  readonly strides: readonly number[];
}

/** The same memory, seen in another way. */
export const viewOf = (
  { block, dtype, offset }: Strided,
  shape: Shape,
  strides: readonly number[],
  skipped = 0,
): Strided => ({
  block,
  dtype,
  shape,
  offset: offset + skipped,
  strides,
});

/** `length` positions along one axis. */
export const partOf = (array: Strided, axis: number, start: number, length: number, step = 1): Strided =>
  viewOf(
    array,
    array.shape.with(axis, length),
    array.strides.with(axis, step * array.strides[axis]),
    start * array.strides[axis],
  );

/** Only the first element, for an instruction that reads or writes ahead of it. */
export const startOf = (array: Strided): Strided => viewOf(array, [], []);

/** The array itself if it is dense, and else a copy that lasts until the next node. */
export function denseOn(tape: Tape, array: Strided): Strided {
  if (isDense(array)) return array;
  const dense = tape.temporary(array.shape, array.dtype);
  tape.copy(dense, array);
  return dense;
}

/** Whether it is row-major with no gaps. */
export function isDense({ shape, strides }: Strided): boolean {
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--])
    if (shape[axis] > 1 && strides[axis] !== stride) return false;
  return true;
}

/** Inside the interpreter: one position of an instruction, or a vector of neighbouring ones. */
export interface Step {
  readonly b: Builder;
  readonly scalars: readonly Value[];
  /** Row-major, as an int32. */
  readonly position: Value;
  /** With `ahead`, that many elements past the operand's own. */
  read(operand: number, ahead?: Value): Element;
  write(element: Element, ahead?: Value): void;
  atomic(update: AtomicUpdate, value: Value, ahead: Value): void;
  fail(condition: Value, value: Value, site?: number): void;
  /** For an operand from `Tape.counting`. */
  count(operand: number): Value;
}

/** Inside the interpreter: one job of an instruction, which all items of a group share. On a CPU that is one item. */
export interface TeamStep extends Pick<Step, "b" | "scalars" | "position" | "fail"> {
  readonly traits: Traits;
  /** `lanes` neighbouring elements, from `ahead` elements past the job's own in that operand. */
  load(operand: number, ahead: Value, lanes?: number): Element;
  store(ahead: Value, element: Element, lanes?: number): void;
}

export interface InstructionDefinition {
  readonly name: string;
  /** Of the operands, of which the first is written. */
  readonly dtypes: readonly DType[];
  readonly scalarTypes?: readonly ScalarType[];
  /** In additions, roughly. */
  readonly cost?: number;
  /** "places": it reads or writes at places from data. "turns": it also needs its positions taken one by one. */
  readonly needs?: "places" | "turns";
  readonly explainFault?: FaultExplainer;
  /** An instruction has one of these three. A reducer folds the last axis, which its result lacks, and its divisor is the one scalar. */
  run?(step: Step): void;
  readonly reducer?: Reducer;
  /** It may have barriers. The last axis, which operand 0 lacks, only says how much work each job is. */
  runTeam?(step: TeamStep): void;
}

export type Instruction = InstructionDefinition & { readonly id: number; readonly fitsDescriptor: boolean };

let instructions = 0;

/** Make each only once, as with `memo`: the interpreter has code for every one. */
export function instruction({
  name,
  dtypes,
  scalarTypes = [],
  cost = 1,
  needs,
  explainFault,
  run,
  reducer,
  runTeam,
}: InstructionDefinition): Instruction {
  const fitsDescriptor = 6 * (dtypes.length + (explainFault ? 1 : 0)) + 2 * scalarTypes.length <= OPERAND_WORDS;
  return {
    id: instructions++,
    fitsDescriptor,
    name,
    dtypes,
    scalarTypes,
    cost,
    needs,
    explainFault,
    run,
    reducer,
    runTeam,
  };
}

/** A descriptor has room for this many words. An operand takes 6, as does a place for errors, and a scalar takes 2. */
export const OPERAND_WORDS = 26;

/** Instructions that only move elements go by their size, so that dtypes share them. */
export const bitsOf = memo((dtype: DType): DType => (dtype === "complex128" ? dtype : unsignedOfBytes(bytesOf(dtype))));

/** Gives a strided array of the present tape in place of one that an earlier tape wrote to or saved in. */
export type Relocate = (earlier: Strided) => Strided;

/** Where a write in place saves what it overwrites, for whoever still holds the old value. */
export interface Journal {
  allocate(shape: Shape, dtype: DType): Strided;
  onUndo(undo: (tape: Tape, relocate: Relocate) => void): void;
}

export interface Tape {
  readonly traits: Traits;
  /** An input of the node that is being written. */
  input(position: number): Strided;
  /** The same for a view, which needs none of the elements. */
  source(): Strided;
  /** Dense memory for the node's result. */
  result(): Strided;
  /** The result, and then all inputs. */
  operands(): Strided[];
  /** Dense memory that lasts until the next node. */
  temporary(shape: Shape, dtype: DType): Strided;
  /** The result, with the elements of input 0 in it. That is input 0's own memory if nothing else needs it. Call it before `input`. */
  overwrite(): Strided;
  /** Set if `overwrite` has taken memory that someone may want back. */
  readonly journal: Journal | undefined;
  /** Integers that take no memory: each is its own offset. */
  counting(shape: Shape, dtype: DType, start: number, strides: readonly number[]): Strided;
  /** Runs an instruction at each position of `shape`, to which the operands broadcast. */
  emit(instruction: Instruction, shape: Shape, operands: readonly Strided[], numbers?: Numbers): void;
  copy(to: Strided, from: Strided): void;
}
