// The sequential device: calls a kernel's own function item by item, so that breakpoints and console.log work.

import { NDArray } from "../array/ndarray.js";
import { dtypeOfTypedArray, isHalf } from "../core/dtype.js";
import { KernelError } from "../core/errors.js";
import { nearestHalf } from "../core/half.js";
import { range as upTo } from "../core/shape.js";
import type { DeviceEvent } from "../device/event.js";
import type { AtomicUpdate, Triple } from "../ir/kernel.js";
import type { Block, Word } from "../ir/philox.js";
import { blockOf } from "../lang/random.js";
import type { AnyFunction } from "../lang/source.js";
import { ATOMICS, VECTOR_SIZES } from "../lang/work-item.js";
import type { ArrayUse } from "./array-uses.js";
import { runOnHost } from "./host.js";
import { type CheckedRange, localSizeOf } from "./range.js";
import type { RandomStream } from "./types.js";

/** Any typed array. Bigints go through the same operators. */
type Elements = Record<number, number> & { readonly length: number };

class HostWord implements Word<HostWord> {
  readonly bits: number;

  constructor(bits: number) {
    this.bits = bits >>> 0;
  }
  add(y: number): HostWord {
    return new HostWord(this.bits + y);
  }
  mul(y: number): HostWord {
    return new HostWord(Math.imul(this.bits, y));
  }
  mulhi(y: number): HostWord {
    return new HostWord(
      Math.floor(((this.bits >>> 16) * y + Math.floor(((this.bits & 0xffff) * y) / 2 ** 16)) / 2 ** 16),
    );
  }
  xor(y: HostWord): HostWord {
    return new HostWord(this.bits ^ y.bits);
  }
}

function randomStream(given: number | bigint, ids: Triple, pass: number): RandomStream {
  const [low, high] = [0n, 32n].map((shift) => new HostWord(Number(BigInt.asUintN(32, BigInt(given) >> shift))));
  const [x, y, z] = ids.map((id) => new HostWord(id));
  let drawn = 0;
  let block: Block<HostWord>;
  const uniform = (): number => {
    if (drawn % 2 === 0)
      block = blockOf({ seed: [low, high], item: [x, y, z], pass: new HostWord(pass) }, new HostWord(drawn / 2));
    const at = 2 * (drawn++ % 2);
    return (block[at].bits >>> 8) * 2 ** -24 + (block[at + 1].bits >>> 3) * 2 ** -53;
  };
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos((uniform() - 0.5) * 2 * Math.PI) };
}

const UPDATES: Record<AtomicUpdate, (old: number, x: number, y: number) => number> = {
  add: (old, x) => old + x,
  sub: (old, x) => old - x,
  min: (old, x) => (x < old ? x : old),
  max: (old, x) => (x > old ? x : old),
  and: (old, x) => old & x,
  or: (old, x) => old | x,
  xor: (old, x) => old ^ x,
  exchange: (_, x) => x,
  compareExchange: (old, expected, x) => (old === expected ? x : old),
};

/** What `t` has that doesn't depend on the item. */
const METHODS = Object.fromEntries([
  ...Object.entries(ATOMICS).map(([name, update]) => [
    name,
    (array: Elements, index: number, ...operands: number[]): number => {
      const old = array[index];
      // An operand is converted as a store would, which only storing it can tell.
      const [x, y] = operands.map((operand) => {
        array[index] = operand;
        return array[index];
      });
      array[index] = UPDATES[update](old, x, y);
      return old;
    },
  ]),
  ...VECTOR_SIZES.flatMap((lanes) => [
    [
      `vload${lanes}`,
      (offset: number, array: Elements, start = 0) => upTo(lanes).map((k) => array[start + offset * lanes + k]),
    ],
    [
      `vstore${lanes}`,
      (vector: readonly number[], offset: number, array: Elements, start = 0): void => {
        for (let k = 0; k < lanes; k++) array[start + offset * lanes + k] = vector[k];
      },
    ],
  ]),
]);

/** JavaScript would let an index out of range pass in silence. It has no array that rounds to a half, either. */
function guarded(subject: string, use: ArrayUse | undefined, array: Elements): Elements {
  const name = use?.name ?? "an array";
  const half = use?.array instanceof NDArray && isHalf(use.array.dtype) ? use.array.dtype : undefined;
  const check = (key: string | symbol): void => {
    if (typeof key === "symbol" || key in array) return;
    throw new KernelError(`${subject}: index ${key} is out of range for ${name}, which has ${array.length} elements.`);
  };
  return new Proxy(array, {
    get(_, key): unknown {
      check(key);
      const found = Reflect.get(array, key);
      return typeof found === "function" ? found.bind(array) : found;
    },
    set(_, key, value): boolean {
      check(key);
      return Reflect.set(array, key, half ? nearestHalf(value, half) : value);
    },
  });
}

export interface SequentialRun {
  readonly subject: string;
  readonly fn: AnyFunction;
  readonly range: CheckedRange;
  readonly args: readonly unknown[];
  readonly uses: readonly ArrayUse[];
}

export function runInOrder({ subject, fn, range, args, uses }: SequentialRun): DeviceEvent {
  const { global, offset, passes, signal } = range;
  const local = localSizeOf(range, false);
  const itemAt = (place: Triple, pass: number): unknown => {
    const ids: Triple = [offset[0] + place[0], offset[1] + place[1], offset[2] + place[2]];
    return {
      __proto__: METHODS,
      x: ids[0],
      y: ids[1],
      z: ids[2],
      pass,
      globalId: (d = 0) => ids[d],
      localId: (d = 0) => place[d] % local[d],
      groupId: (d = 0) => Math.floor(place[d] / local[d]),
      globalSize: (d = 0) => global[d],
      localSize: (d = 0) => local[d],
      numGroups: (d = 0) => Math.ceil(global[d] / local[d]),
      random: (seed: number | bigint) => randomStream(seed, ids, pass),
    };
  };
  const useOf = (array: unknown): ArrayUse | undefined => uses.find((use) => use.array === array);
  const work = (host: unknown[]): void => {
    const watched = host.map((arg, at) =>
      dtypeOfTypedArray(arg) ? guarded(subject, useOf(args[at]), arg as Elements) : arg,
    );
    for (let pass = 0; pass < passes && !signal?.aborted; pass++) {
      for (let z = 0; z < global[2]; z++) {
        for (let y = 0; y < global[1]; y++)
          for (let x = 0; x < global[0]; x++) Reflect.apply(fn, undefined, [itemAt([x, y, z], pass), ...watched]);
      }
    }
  };
  return runOnHost(args, work, uses);
}
