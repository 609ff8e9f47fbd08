// `t`, a kernel's first parameter: the work-item's place, its group's memory, atomics and vectors.

import type { AtomicUpdate, Memory, Triple } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { fromElement, loadElements, storeElements, toIndex, updateAtomically } from "./arrays.js";
import { toBigInt } from "./bigints.js";
import { FIRST_PASS, type Read } from "./call.js";
import type { Context } from "./context.js";
import { arithmetic, int, intConstant, knownInteger, typeFor, wrapTo } from "./integers.js";
import { between, type Interval } from "./interval.js";
import { toConstant } from "./numbers.js";
import { randomStream } from "./random.js";
import { derive, fixedRange, type ValueRange } from "./ranges.js";
import { scratchArray } from "./scratch.js";
import { refuse } from "./source.js";
import { elementsOf, tupleOf } from "./tuples.js";
import {
  type AbstractValue,
  builtIn,
  expectArray,
  type Int,
  namespace,
  type ObjectValue,
  UNDEFINED,
} from "./values.js";

/** Where an item is in the box being launched. Each is an int32, for each dimension that the range has. */
export interface Position {
  readonly ids: readonly Value[];
  /** Present if the kernel has barriers or local memory, so that its groups are the device's. */
  readonly inGroup?: { readonly localIds: readonly Value[]; readonly groupIds: readonly Value[] };
}

export const VECTOR_SIZES = [2, 3, 4, 8, 16] as const;

export const ATOMICS = {
  atomicAdd: "add",
  atomicSub: "sub",
  atomicMin: "min",
  atomicMax: "max",
  atomicAnd: "and",
  atomicOr: "or",
  atomicXor: "xor",
  atomicExchange: "exchange",
  atomicCompareExchange: "compareExchange",
} as const satisfies Record<string, AtomicUpdate>;

/** The fact that a kernel's items need their groups, for local memory or a barrier. */
export const COOPERATES = "cooperates";

/** The fact that a kernel asks about an axis that its range lacks. */
export const asksForAxis = (dimension: number): string => `asks for axis ${dimension}`;

type Members = Record<string, () => AbstractValue>;

const below = (count: Interval): Interval => between(0, count.hi - 1);
const idsFrom = (offset: Interval, count: Interval): Interval => between(offset.lo, offset.hi + count.hi - 1);

function placeMembers(cx: Context, { ids, inGroup }: Position, local: Triple): Members {
  const { inputs } = cx;
  /** An int32 within the box, counted from a start that the host gives. */
  const shifted = (name: string, within: Value, start: Read<number>, range: ValueRange): Int => {
    const type = typeFor(cx, range);
    return int(cx, wrapTo(within, type).plus(inputs.scalar(`${name} start`, type, start)), range, name);
  };
  const globalSize = (d: number): Int => inputs.integer(`size ${d}`, ({ grid }) => grid.global[d]);
  const numGroups = (d: number): Int =>
    inputs.integer(`groups ${d}`, ({ grid }) => Math.ceil(grid.global[d] / local[d]));
  const globalId = (d: number): Int => {
    const offset = inputs.integer(`offset ${d}`, ({ grid }) => grid.offset[d]);
    const range = derive(idsFrom, offset.range, globalSize(d).range);
    return shifted(`id ${d}`, ids[d], ({ grid }) => grid.offset[d] + grid.box.origin[d], range);
  };
  const groupId = (d: number): Int => {
    const within = inGroup?.groupIds[d] ?? ids[d].cast("uint32").div(local[d]);
    const range = derive(below, numGroups(d).range);
    return shifted(`group ${d}`, within, ({ grid }) => grid.box.origin[d] / local[d], range);
  };
  const localId = (d: number): Int => {
    const value = inGroup?.localIds[d] ?? ids[d].cast("uint32").rem(local[d]).cast("int32");
    return int(cx, value, fixedRange(between(0, local[d] - 1)), `local ${d}`);
  };
  const along = (d: number, get: (d: number) => Int, absent: number): Int => {
    if (d < ids.length) return get(d);
    cx.facts.learn(asksForAxis(d));
    return intConstant(cx, absent);
  };
  const method = (name: string, get: (d: number) => Int, absent: number) => (): AbstractValue =>
    builtIn(name, ([dimension]) => {
      const d = dimension ? toConstant(cx, dimension, "A dimension") : 0;
      return d >= 0 && d < 3 ? along(d, get, absent) : refuse(`A dimension is 0, 1 or 2, not ${d}.`);
    });
  return {
    x: () => along(0, globalId, 0),
    y: () => along(1, globalId, 0),
    z: () => along(2, globalId, 0),
    globalId: method("globalId", globalId, 0),
    localId: method("localId", localId, 0),
    groupId: method("groupId", groupId, 0),
    globalSize: method("globalSize", globalSize, 1),
    localSize: method("localSize", (d) => intConstant(cx, local[d]), 1),
    numGroups: method("numGroups", numGroups, 1),
    pass: () => {
      const range = derive(below, inputs.integer("passes", ({ grid }) => grid.passes).range);
      return shifted("pass", cx.b.int(0), FIRST_PASS, range);
    },
  };
}

function vectorMembers(cx: Context, lanes: number): Members {
  const [vload, vstore] = [`vload${lanes}`, `vstore${lanes}`];
  const locate = (name: string, [offset, target, from]: readonly AbstractValue[]) => {
    const array = expectArray(name, target);
    const start = from ? toIndex(cx, array, from) : intConstant(cx, 0);
    const skipped = arithmetic(cx, "times", toIndex(cx, array, offset), intConstant(cx, lanes));
    return { array, index: arithmetic(cx, "plus", start, skipped), aligned: Number(knownInteger(start)) % lanes === 0 };
  };
  return {
    [vload]: () =>
      builtIn(vload, (args, site) => {
        const { array, index, aligned } = locate(vload, args);
        const elements = loadElements(cx, array, index, lanes, aligned);
        const items = elements.map((element) => fromElement(cx, element, array.memory));
        return tupleOf(cx, site, items);
      }),
    [vstore]: () =>
      builtIn(vstore, ([vector, ...args]) => {
        const items = elementsOf(vector, vstore);
        if (items.length !== lanes) refuse(`${vstore} stores ${lanes} elements, and this vector has ${items.length}.`);
        const { array, index, aligned } = locate(vstore, args);
        storeElements(cx, array, index, items, aligned);
        return UNDEFINED;
      }),
  };
}

/** Local memory that the kernel asks for is added to `locals`. */
export function workItemObject(cx: Context, position: Position, local: Triple, locals: Memory[]): ObjectValue {
  const members = placeMembers(cx, position, local);
  const word = (name: string): Value => wrapTo((members[name]() as Int).value, "uint32");
  members.local = () =>
    builtIn("local", ([kind, length]) => {
      cx.facts.learn(COOPERATES);
      const array = scratchArray(cx, "local", kind, toConstant(cx, length, "An array's length"));
      if (cx.flow.dryRuns === 0) locals.push(array.memory);
      return array;
    });
  members.barrier = () =>
    builtIn("barrier", () => {
      cx.facts.learn(COOPERATES);
      cx.b.barrier();
      return UNDEFINED;
    });
  members.random = () =>
    builtIn("random", ([given]) => {
      const seed = toBigInt(cx, given, "the seed").bits;
      const [low, high] = [seed, seed.shr(32)].map((half) => half.cast("uint32"));
      return randomStream(cx, { seed: [low, high], item: [word("x"), word("y"), word("z")], pass: word("pass") });
    });
  for (const [name, update] of Object.entries(ATOMICS)) {
    members[name] = () =>
      builtIn(name, ([array, ...operands]) => updateAtomically(cx, name, update, expectArray(name, array), operands));
  }
  return namespace("t", Object.assign(members, ...VECTOR_SIZES.map((lanes) => vectorMembers(cx, lanes))));
}
