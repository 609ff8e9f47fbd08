// Runs a loop over lists of arrays. Under a transform, the loop is one operation, whose rules make other loops of it.
import { outsideCall } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { tracing } from "../array/tracing.js";
import { transforming } from "../array/transforming.js";
import { named } from "../core/call.js";
import { ClarrayError } from "../core/errors.js";
import { type Placement, place } from "../device/registry.js";
import { item } from "../numpy/download.js";
import { add } from "../numpy/elementwise.js";
import { apply, type Program, type Recording, record, replay, typed, typeOf } from "./program.js";
import { runLoop } from "./run-loop.js";
import { trace } from "./trace.js";

export interface LoopOver {
  readonly carries: readonly NDArray[];
  /** Each step gets one row of each. */
  readonly sequences: readonly NDArray[];
  /** Without it, the loop goes on for as long as its first carry is true. */
  readonly length: number | undefined;
}

/** Gives the next carries, and then the rows to stack. */
export type LoopBody = (carries: NDArray[], rows: NDArray[]) => readonly NDArray[];

/** The operation's inputs are the carries, the sequences, and what the body captures. */
export interface LoopProgram {
  readonly program: Program;
  readonly carries: number;
  readonly sequences: number;
  readonly length: number | undefined;
}

const placementOf = ({ carries, sequences }: LoopOver): Placement =>
  (carries[0] ?? sequences[0])?.node.placement ?? place();

function endDraws(endings: Recording["endings"], length: number | undefined, count: NDArray): void {
  const steps = (): number => {
    if (length === undefined && tracing.current)
      throw new ClarrayError(
        named(
          "inside another loop it can't draw random numbers, since nobody knows how many it takes. Draw them ahead of it.",
        ),
      );
    return length ?? Number(item(count));
  };
  for (const end of endings) end(steps);
}

function plainLoop(loop: LoopOver, fn: LoopBody): NDArray[] {
  const [{ carries, sequences, length }, placement] = [loop, placementOf(loop)];
  const { body, captured, endings } = trace({ carries, sequences, placement, mayNotRun: length === undefined }, fn);
  const [count, ...results] = runLoop({ body, length, placement }, [...carries, ...captured]);
  endDraws(endings, length, count);
  return results;
}

function runnerOf({ program, carries, sequences, length }: LoopProgram) {
  return (inputs: readonly NDArray[]): NDArray[] => {
    const loop = { carries: inputs.slice(0, carries), sequences: inputs.slice(carries, carries + sequences), length };
    return plainLoop(loop, (carry, rows) => replay(program, [...carry, ...rows, ...inputs.slice(carries + sequences)]));
  };
}

function recordedLoop({ carries, sequences, length }: LoopOver, fn: LoopBody, counter?: number): NDArray[] {
  const rows = sequences.map((xs) => ({ ...typeOf(xs), shape: xs.shape.slice(1) }));
  const count = carries.length;
  const { program, captured, endings } = record(
    [...carries.map(typeOf), ...rows],
    (args) => fn(args.slice(0, count), args.slice(count)),
    counter,
  );
  const params: LoopProgram = { program, carries: count, sequences: sequences.length, length };
  const types = program.results.map((result, k) => {
    const type = program.types[result];
    return k < count ? type : { ...type, shape: [length ?? 0, ...type.shape] };
  });
  const operation = typed("loop", params, types, runnerOf(params));
  const results = apply(operation, [...carries, ...sequences, ...captured]);
  if (counter !== undefined) endDraws(endings, length, results[counter]);
  return results;
}

/** Gives the last carries and the stacks. */
export const loopOver = (loop: LoopOver, fn: LoopBody): NDArray[] =>
  (transforming.current ? recordedLoop : plainLoop)(loop, fn);

/** The same for a user's body, which may draw random numbers, and so needs the steps counted. */
export function loopOverUsers(loop: LoopOver, fn: LoopBody): NDArray[] {
  if (!transforming.current) return plainLoop(loop, fn);
  const at = loop.carries.length;
  const carries = [...loop.carries, filled([], 0, "int64", placementOf(loop))];
  const counting: LoopBody = (carry, rows) =>
    outsideCall(() => fn(carry.slice(0, at), rows)).toSpliced(at, 0, add(carry[at], 1));
  return recordedLoop({ ...loop, carries }, counting, at).toSpliced(at, 1);
}
