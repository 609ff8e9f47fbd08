// The rules of the operations that hold a function: loops, `checkpoint` and `customVjp`.
import type { NDArray } from "../../array/ndarray.js";
import { isInexact } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import { where } from "../../numpy/choosing.js";
import { any } from "../../numpy/reductions.js";
import { flip } from "../../numpy/shapes.js";
import { stopGradient } from "../../ops/stop-gradient.js";
import { replayMapped } from "../batch.js";
import type { CustomParams } from "../custom.js";
import {
  Linearised,
  type ListFunction,
  type Pullback,
  type PullbackParams,
  pushForward,
  tangentsBy,
} from "../derivative.js";
import { type LoopProgram, loopOver } from "../loop-over.js";
import { apply, type Program, reach, replay, type Step, typeOf } from "../program.js";
import { recomputed } from "../recompute.js";
import {
  aligned,
  allMapped,
  type Dual,
  type Entry,
  type Maybe,
  moveAxis,
  noDerivative,
  plus,
  rules,
  spread,
  type Use,
  zerosOf,
} from "../rule.js";

type Loop = Use<LoopProgram>;

const marked = <T>(list: readonly T[], marks: readonly boolean[]): T[] => list.filter((_, k) => marks[k]);

/** Undoes `marked`. */
function atMarks<T>(list: readonly T[], marks: readonly boolean[]): (T | undefined)[] {
  let next = 0;
  return marks.map((isMarked) => (isMarked ? list[next++] : undefined));
}

/** Cuts a list into pieces of these lengths, and the rest. */
function cut<T>(list: readonly T[], ...lengths: number[]): T[][] {
  const rest = [...list];
  return [...lengths.map((length) => rest.splice(0, length)), rest];
}

const functionOf =
  (program: Program): ListFunction =>
  (args) =>
    replay(program, args);

const passesTangent =
  ({ types }: Program) =>
  ({ operation }: Step, output: number): boolean =>
    operation.key !== stopGradient && isInexact(types[output].dtype);

/** The marks of a body's parameters and results, once those of the carries have spread from step to step. */
function spreadOver(
  { program, carries }: LoopProgram,
  given: readonly boolean[],
  passes?: (step: Step, output: number) => boolean,
) {
  for (let inputs = given; ; ) {
    const reached = reach(program, inputs, passes);
    const results = program.results.map((place, k) => reached[place] || (k < carries && inputs[k]));
    if (range(carries).every((k) => inputs[k] === results[k])) return { inputs, results };
    inputs = [...results.slice(0, carries), ...inputs.slice(carries)];
  }
}

/** One loop carries the tangents along with the values. */
function loopForward({ params, inputs, types }: Loop, tangents: readonly Maybe[]): Dual {
  const { program, carries, sequences, length } = params;
  const active = spreadOver(params, tangents.map(Boolean), passesTangent(program));
  const [inCarries, inRows] = cut(active.inputs, carries, sequences);
  const inStacks = active.results.slice(carries);
  const [init, xs, captured] = cut(inputs, carries, sequences);
  const [ofInit, ofXs, ofCaptured] = cut(tangents, carries, sequences);
  const first = marked(
    ofInit.map((t, k) => t ?? zerosOf(types[k])),
    inCarries,
  );
  const loop = { carries: [...init, ...first], sequences: [...xs, ...(marked(ofXs, inRows) as NDArray[])], length };
  const results = loopOver(loop, (allCarries, allRows) => {
    const [[carry, ofCarry], [rows, ofRows]] = [cut(allCarries, carries), cut(allRows, sequences)];
    const given = [...atMarks(ofCarry, inCarries), ...atMarks(ofRows, inRows), ...ofCaptured];
    const dual = pushForward(functionOf(program), [...carry, ...rows, ...captured], given);
    const [next, ys] = cut(dual.values, carries);
    const [ofNext, ofYs] = cut(
      dual.values.map((value, k) => dual.tangents[k] ?? zerosOf(typeOf(value))),
      carries,
    );
    return [...next, ...marked(ofNext, inCarries), ...ys, ...marked(ofYs, inStacks)];
  });
  const [last, ofLast, stacks, ofStacks] = cut(results, carries, first.length, inStacks.length);
  return { values: [...last, ...stacks], tangents: atMarks([...ofLast, ...ofStacks], active.results) };
}

const reversed = (a: NDArray): NDArray => flip(a, { axis: 0 });

/** What is saved is the carry of each step, the sequences and what the body captures. Each step is computed again from that. */
const loopPullback =
  ({ program, carries, sequences, length }: LoopProgram, active: readonly boolean[]): Pullback =>
  (saved, cotangents) => {
    const [inCarries, inRows, inCaptured] = cut(active, carries, sequences);
    const [stacked, captured] = cut(saved, carries + sequences);
    const [ofLast, ofStacks] = cut(cotangents, carries);
    const zeros = (k: number): NDArray => zerosOf(program.types[program.parameters[k]]);
    const start = marked(
      ofLast.map((ct, k) => ct ?? zeros(k)),
      inCarries,
    );
    const totals = marked(
      captured.map((_, k) => zeros(carries + sequences + k)),
      inCaptured,
    );
    const given = ofStacks.filter((ct) => ct !== undefined);
    const loop = { carries: [...start, ...totals], sequences: [...stacked, ...given].map(reversed), length };
    const results = loopOver(loop, (allCarries, allRows) => {
      const [[ofNext, soFar], [args, ofYs]] = [cut(allCarries, start.length), cut(allRows, stacked.length)];
      const seeds = [...atMarks(ofNext, inCarries), ...atMarks(ofYs, ofStacks.map(Boolean))];
      const parts = new Linearised(functionOf(program), [...args, ...captured], active).pullBack(seeds, true);
      const [ofCarry, ofRows, ofCaptured] = cut(
        parts.map((part, k) => part ?? zeros(k)),
        carries,
        sequences,
      );
      const sums = marked(ofCaptured, inCaptured).map((part, k) => plus(soFar[k], part) as NDArray);
      return [...marked(ofCarry, inCarries), ...sums, ...marked(ofRows, inRows)];
    });
    const [ofInit, ofCaptured, ofXs] = cut(results, start.length, totals.length);
    return atMarks([...ofInit, ...ofXs.map(reversed), ...ofCaptured], active);
  };

function loopReverse({ operation, params, inputs }: Loop, tangents: readonly Maybe[]): Dual {
  const { program, carries, sequences, length } = params;
  const active = spreadOver(params, tangents.map(Boolean), passesTangent(program));
  if (length === undefined) {
    const refusal = noDerivative(
      "In reverse mode, whileLoop",
      "Write it with cl.scan or as a plain loop, or use cl.jvp.",
    );
    return {
      values: apply(operation, inputs),
      tangents: active.results.map((isActive) => (isActive ? refusal : undefined)),
    };
  }
  const [init, xs, captured] = cut(inputs, carries, sequences);
  const results = loopOver({ carries: init, sequences: xs, length }, (carry, rows) => [
    ...replay(program, [...carry, ...rows, ...captured]),
    ...carry,
  ]);
  const [values, history] = cut(results, program.results.length);
  const own = tangentsBy(
    loopPullback(params, active.inputs),
    tangents,
    [...history, ...xs, ...captured],
    values.map(typeOf),
  );
  return { values, tangents: own.map((tangent, k) => (active.results[k] ? tangent : undefined)) };
}

function loopMapped(use: Loop, given: readonly boolean[], size: number): NDArray[] {
  const { program, carries, sequences, length } = use.params;
  let marks = spreadOver(use.params, given);
  // If rows end at different steps, the loop goes on for as long as any does, and the others keep their carry.
  const isRagged = length === undefined && marks.inputs[0];
  if (isRagged)
    marks = spreadOver(
      use.params,
      given.map((isMapped, k) => isMapped || k < carries),
    );
  const whole = allMapped(use, given, size);
  const [init, xs, captured] = cut(
    use.inputs.map((input, k) => (marks.inputs[k] ? whole[k] : input)),
    carries,
    sequences,
  );
  const step = (carry: NDArray[], rows: NDArray[]): NDArray[] =>
    replayMapped(program, [...carry, ...rows, ...captured], marks.inputs, size, (k) => !marks.results[k]);
  if (isRagged) {
    const withTest = (carry: NDArray[]): NDArray[] => [any(carry[0]), ...carry];
    return loopOver({ carries: withTest(init), sequences: [], length }, ([, ...carry]) =>
      withTest(step(carry, []).map((next, k) => where(aligned(carry[0], next.ndim - 1), next, carry[k]))),
    ).slice(1);
  }
  const byStep = xs.map((x, k) => (marks.inputs[carries + k] ? moveAxis(x, 0, 1) : x));
  return loopOver({ carries: init, sequences: byStep, length }, step).map((result, k) => {
    if (!marks.results[k]) return spread(result, [size, ...result.shape]);
    return k < carries ? result : moveAxis(result, 1, 0);
  });
}

const recomputing =
  (program: Program, wanted: readonly boolean[]): Pullback =>
  (saved, cotangents) =>
    new Linearised(functionOf(program), saved, wanted).pullBack(cotangents, true);

export const functionRules = (): Entry[] => [
  rules<LoopProgram>("loop", {
    differentiate: (use, tangents, inReverse) => (inReverse ? loopReverse : loopForward)(use, tangents),
    batch: loopMapped,
  }),
  rules<Program>("checkpoint", {
    differentiate({ operation, params: program, inputs }, tangents, inReverse) {
      if (!inReverse) return pushForward(functionOf(program), inputs, tangents);
      const [values, wanted] = [apply(operation, inputs), tangents.map(Boolean)];
      const reached = reach(program, wanted, passesTangent(program));
      const own = tangentsBy(recomputing(program, wanted), tangents, inputs, values.map(typeOf));
      return { values, tangents: own.map((tangent, k) => (reached[program.results[k]] ? tangent : undefined)) };
    },
    batch: ({ params, inputs }, mapped, size) => recomputed(() => replayMapped(params, inputs, mapped, size)),
  }),
  rules<CustomParams>("customVjp", {
    differentiate({ operation, params, inputs }, tangents, inReverse) {
      if (inReverse) {
        const { values, saved, pullback } = params.forward(inputs);
        return { values, tangents: tangentsBy(pullback, tangents, saved, values.map(typeOf)) };
      }
      const values = apply(operation, inputs);
      return {
        values,
        tangents: values.map(() => noDerivative("In forward mode, a customVjp", "Use cl.vjp or cl.grad.")),
      };
    },
  }),
  rules<PullbackParams>("pullback", {
    transpose({ params: { pullback, active }, inputs }, ...cotangents) {
      const parts = pullback(inputs.slice(active.length), cotangents);
      return active.map((k) => parts[k]);
    },
  }),
];
