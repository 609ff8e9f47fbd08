// Runs signals through a cascade of recursive filters. The inputs are the coefficients, `[sections, 2, order + 1]` with
// each denominator led by 1; the signals, `[lines, length]`; and their states, `[lines, 1, sections * order]`.
//
// Lines that are too few to fill the device are cut into chunks. Each is filtered from rest, a scan turns the states
// that this leaves into the true ones, and each is filtered again from its own.
import { forEachUnit, lanesFor } from "../../codegen/launch.js";
import { Register } from "../../codegen/variables.js";
import { partCount, partOf } from "../../core/dtype.js";
import { powerOfTwoBelow, range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { type Coords, type Index, unflatten } from "../../graph/symbolic.js";
import { formatOf, smallestNormal } from "../../ir/maths/floats.js";
import { type Element, isNonZero, neg, select } from "../../ir/ops/complex.js";
import { narrowed, type Twofold, twofoldMultiplyAdd, widened } from "../../ir/ops/twofold.js";
import type { Value } from "../../ir/value.js";
import { multiplyAdd } from "../products/tile.js";

/** A state of up to this many elements is kept in registers. */
export const MAX_STATE = 32;

/** Up to `lines` lines of at least `length` are cut. */
const CUTTING = { cpu: { lines: 3, length: 2 ** 18 }, gpu: { lines: 2 ** 12, length: 2 ** 11 } };
/** A chunk is this many strides long. */
const STRIDES = 16;
/** They are odd, so that neighbouring chunks fall in different sets of the cache. */
const [SHORT_STRIDE, LONG_STRIDE] = [17, 129];
/** Walks are long, so small groups spread them over more of a GPU. */
const GROUP_SIZE = 64;

/** The states of higher orders swell by many digits before they decay. Squaring their matrices that early would lose those. */
const isTame = ({ inputs: [sections] }: RoutinePlan): boolean => sections.shape[2] <= 3;

type Section = readonly [forward: readonly Element[], back: readonly Element[]];

const indexOf = (k: RoutineKernel, value: number, length: number): Index =>
  k.index(k.b.constant(k.indexType, value), length);

function sectionsOf(plan: RoutinePlan, k: RoutineKernel): Section[] {
  const { shape } = plan.inputs[0];
  const side = (section: number, row: number): Element[] =>
    range(shape[2]).map((tap) =>
      k.load(
        plan.input(0),
        [section, row, tap].map((at, axis) => indexOf(k, at, shape[axis])),
      ),
    );
  return range(shape[0]).map((section) => [side(section, 0), side(section, 1).map(neg)]);
}

/** Takes one sample through every section, in the transposed direct form II, as SciPy does. */
function step(sections: readonly Section[], state: readonly Register[], sample: Element, mad = multiplyAdd): Element {
  const zero = sample.map((part) => part.like(0));
  return sections.reduce((x, [forward, back], section) => {
    const order = forward.length - 1;
    const delays = state.slice(section * order, (section + 1) * order);
    const before = [...delays.map((delay) => delay.get()), zero];
    const y = mad(forward[0], x, before[0]);
    for (const [j, delay] of delays.entries()) delay.set(mad(back[j + 1], y, mad(forward[j + 1], x, before[j + 1])));
    return y;
  }, sample);
}

/** Chunks of all lines. In `at`, the middle axis counts them from `first`. */
interface Pass {
  readonly first: number;
  readonly chunks: number;
  readonly length: number;
  readonly writes: boolean;
  /** By default, they start from rest. */
  start?(k: RoutineKernel, at: Coords): Element;
  end?(k: RoutineKernel, at: Coords, element: Element): void;
}

function walk(plan: RoutinePlan, { first, chunks, length, writes, start, end }: Pass): void {
  const [, { shape, dtype }, states] = plan.inputs;
  const [count, size] = [shape[0] * chunks, states.shape[2]];
  // One walk waits on its own last step, so a CPU takes several at once.
  const lanes =
    plan.traits.schedule === "cpu" ? Math.min(4, lanesFor(plan.traits, [dtype]), powerOfTwoBelow(count)) : 1;
  const units = { name: "filter", count: Math.ceil(count / lanes), work: 4 * count * length * size };
  forEachUnit(plan, { ...units, maxGroupSize: GROUP_SIZE }, (k, unit) => {
    const { b } = k;
    const [last, offset, samples] = k.sizes(count - 1, first, length);
    // Lanes past the end repeat the last walk, and write the same values.
    const own = b.ramp(k.indexType, lanes).plus(unit.times(lanes)).min(last);
    const [line, chunk] = unflatten(k.index(own, count), [shape[0], chunks]);
    const places = range(size).map((j) => [line, chunk, indexOf(k, j, size)]);
    const rest = range(partCount(dtype)).map(() => b.constant(partOf(dtype), 0));
    const state = places.map(
      (at) =>
        new Register(
          b,
          (start?.(k, at) ?? rest).map((part) => part.splat(lanes)),
        ),
    );
    const [sections, from] = [sectionsOf(plan, k), k.valueAt(chunk).times(samples).plus(offset)];
    b.for(0, samples, 1, (i) => {
      const at = [line, k.index(from.plus(i), shape[1])];
      const y = step(sections, state, k.read(1, at));
      if (writes) k.store(plan.result(), at, y);
    });
    for (const [j, at] of places.entries()) end?.(k, at, state[j].get());
  });
}

/**
 * Lists of states, `[lists, states, size]`, in twice the precision. The matrix that takes a narrow filter's state across
 * a chunk has huge terms that cancel, and the filter would magnify their rounding once more.
 */
class WideStates {
  readonly shape: readonly number[];
  readonly #parts: readonly Slot[];

  constructor(plan: RoutinePlan, shape: readonly number[]) {
    const { dtype } = plan.inputs[1];
    this.shape = shape;
    this.#parts = range(2 * partCount(dtype)).map(() => plan.temporary({ shape, dtype: partOf(dtype) }));
  }

  get(k: RoutineKernel, at: Coords): Twofold {
    return this.#parts.map((slot) => k.load(slot, at)[0]);
  }

  set(k: RoutineKernel, at: Coords, z: Twofold): void {
    for (const [part, slot] of this.#parts.entries()) k.store(slot, at, [z[part]]);
  }
}

/** A decaying state would end among the denormals, which a CPU is very slow at. */
const flushed = (x: Value): Value =>
  x
    .abs()
    .lt(smallestNormal(x) * 2 ** formatOf(x).mantissa)
    .select(0, x);

/** What each unit state becomes in so many samples of silence: the columns of the matrix that crosses them. */
function transition(plan: RoutinePlan, samples: number): WideStates {
  const { shape, dtype } = plan.inputs[2];
  const size = shape[2];
  const matrix = new WideStates(plan, [1, size, size]);
  forEachUnit(plan, { name: "filter_transition", count: size, work: 64 * samples * size * size }, (k, column) => {
    const real = (x: Value): Twofold => widened([x, x.like(0)].slice(0, partCount(dtype)));
    const state = range(size).map((j) => new Register(k.b, real(column.eq(j).cast(partOf(dtype)))));
    const sections = sectionsOf(plan, k).map(([forward, back]): Section => [forward.map(widened), back.map(widened)]);
    const mad = (x: Twofold, y: Twofold, z: Twofold): Twofold => twofoldMultiplyAdd(x, y, z).map(flushed);
    k.b.for(0, k.sizes(samples)[0], 1, () => step(sections, state, real(k.b.constant(partOf(dtype), 0)), mad));
    for (const [j, each] of state.entries())
      matrix.set(k, [indexOf(k, 0, 1), k.index(column, size), indexOf(k, j, size)], each.get());
  });
  return matrix;
}

/** To each state, adds the matrix times the state `distance` before it. With a distance of 0, it gives just the product. */
function advanced(plan: RoutinePlan, matrix: WideStates, states: WideStates, distance: number): WideStates {
  const { shape } = states;
  const [count, result] = [shape[0] * shape[1] * shape[2], new WideStates(plan, shape)];
  forEachUnit(plan, { name: "filter_scan", count, work: 32 * count * shape[2] }, (k, unit) => {
    const at = unflatten(k.index(unit, count), shape);
    const [back, size] = k.sizes(distance, shape[2]);
    const earlier = k.valueAt(at[1]).minus(back);
    const total = new Register(
      k.b,
      states.get(k, at).map((part) => back.eq(0).select(0, part)),
    );
    k.b.for(0, earlier.lt(0).select(0, size), 1, (term) => {
      const j = k.index(term, shape[2]);
      const x = states.get(k, [at[0], k.index(earlier, shape[1]), j]);
      const sum = twofoldMultiplyAdd(matrix.get(k, [indexOf(k, 0, 1), j, at[2]]), x, total.get());
      // An unstable filter's matrix overflows, but silence stays silence.
      total.set(select(isNonZero(x), sum, total.get()));
    });
    result.set(k, at, total.get());
  });
  return result;
}

/** The states ahead of each chunk, and after the last, by a scan that doubles its reach in each round. */
function statesBetween(plan: RoutinePlan, chunks: number, length: number): WideStates {
  const [lines, , size] = plan.inputs[2].shape;
  let states = new WideStates(plan, [lines, chunks + 1, size]);
  plan.forEach("filter_start", [lines, 1, size], (k, at) => states.set(k, at, widened(k.load(plan.input(2), at))), 1);
  const end: Pass["end"] = (k, at, z) => states.set(k, at.with(1, at[1].plus(1)), widened(z));
  walk(plan, { first: 0, chunks, length, writes: false, end });
  const stepped = isTame(plan) ? length / STRIDES : length;
  let matrix = transition(plan, stepped);
  for (let samples = stepped; samples < length; samples *= 2) matrix = advanced(plan, matrix, matrix, 0);
  for (let distance = 1; distance <= chunks; distance *= 2) {
    if (distance > 1) matrix = advanced(plan, matrix, matrix, 0);
    states = advanced(plan, matrix, states, distance);
  }
  return states;
}

/** Gives the filtered signals and their last states. */
export function planCascade(plan: RoutinePlan): void {
  const [lines, samples] = plan.inputs[1].shape;
  const cutting = CUTTING[plan.traits.schedule];
  const length = STRIDES * (plan.traits.schedule === "gpu" && isTame(plan) ? SHORT_STRIDE : LONG_STRIDE);
  const chunks = lines <= cutting.lines && samples >= cutting.length ? Math.ceil(samples / length) - 1 : 0;
  let start: Pass["start"] = (k, at) => k.load(plan.input(2), at);
  if (chunks > 0) {
    const states = statesBetween(plan, chunks, length);
    walk(plan, { first: 0, chunks, length, writes: true, start: (k, at) => narrowed(states.get(k, at)) });
    start = (k, at) => narrowed(states.get(k, at.with(1, k.index(k.sizes(chunks)[0], chunks + 1))));
  }
  const [first, end] = [chunks * length, (k: RoutineKernel, at: Coords, z: Element) => k.store(plan.result(1), at, z)];
  walk(plan, { first, chunks: 1, length: samples - first, writes: true, start, end });
}

/** A denominator too long for registers, such as an echo's, reads its own results back. Each line is one walk. */
export function planFeedback(plan: RoutinePlan): void {
  const [[taps], [lines, length]] = plan.inputs.map(({ shape }) => shape);
  forEachUnit(plan, { name: "feedback", count: lines, work: lines * length * taps }, (k, unit) => {
    const [samples, most] = k.sizes(length, taps);
    const at = (i: Value): Coords => [k.index(unit, lines), k.index(i, length)];
    k.memory(plan.result(), "write");
    k.b.for(0, samples, 1, (i) => {
      const total = new Register(k.b, k.read(1, at(i)));
      k.b.for(1, most.min(i.plus(1)), 1, (j) => {
        const weight = neg(k.load(plan.input(0), [k.index(j, taps)]));
        total.set(multiplyAdd(weight, k.load(plan.result(), at(i.minus(j))), total.get()));
      });
      k.store(plan.result(), at(i), total.get());
    });
  });
}
