// Loads, stores and atomic updates of typed arrays, with their conversions and bounds checks.
import { bytesOf, integerRange, is64BitInteger, isFloat } from "../core/dtype.js";
import { range as upTo } from "../core/shape.js";
import type { AtomicUpdate } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { bigOf, bigToInt } from "./bigints.js";
import type { Context } from "./context.js";
import { extreme, int, intConstant, mayRelyOn, wrapTo } from "./integers.js";
import { add, between, type Interval, offsetsInto, point } from "./interval.js";
import { float, toFloat, toNumeric, toWhole, truncated } from "./numbers.js";
import { derive, fixedRange } from "./ranges.js";
import { refuse } from "./source.js";
import { type Int, nameOf, type Thing, type TypedArrayThing } from "./things.js";

/** Some consecutive elements. They may be touched only if `ok`, which is known to be true unless items carry on. */
interface Spot {
  readonly at: Value;
  readonly ok: Value;
}

const offsetsIntoLongest = (length: Interval, lanes: Interval): Interval => between(0, length.hi - lanes.lo);

const indexTypeOf = ({ length }: TypedArrayThing): "int32" | "int64" =>
  length.value.type === "int32" ? "int32" : "int64";

export function toIndex(cx: Context, array: TypedArrayThing, thing: Thing | undefined): Int {
  if (thing?.kind === "bigint") return bigToInt(cx, thing);
  if (thing?.kind === "bool") refuse(`A boolean is no index into ${array.name}. Convert it, as in Number(x).`);
  return toWhole(cx, thing, `an index into ${array.name}`, indexTypeOf(array));
}

function locate(cx: Context, array: TypedArrayThing, index: Int, lanes: number, writes: boolean): Spot {
  const { b, checks, flow } = cx;
  const { name, length, lengthIn } = array;
  const [range, width] = [flow.rangeOf(index), fixedRange(point(lanes))];
  if (!writes) array.onRead?.();
  else array.onWrite?.(derive(add, range, fixedRange(between(0, lanes - 1))));
  let ok = b.constant("bool", 1);
  if (cx.settings.boundsCheck && !mayRelyOn(cx, range, derive(offsetsInto, length.range, width))) {
    const unsigned = indexTypeOf(array) === "int32" && index.value.type !== "int64" ? "uint32" : "uint64";
    const limit = lanes === 1 ? length.value : length.value.max(lanes - 1).sub(lanes - 1);
    const inside = index.value.cast(unsigned).lt(limit.cast(unsigned));
    checks.require(
      inside,
      (call) => {
        const size = lengthIn(call);
        return (first) => {
          const found = first < 0 || first > size ? first : size;
          return `index ${found} is out of range for ${name}, which has ${size} elements.`;
        };
      },
      index.value,
    );
    if (checks.carriesOn) ok = inside;
  }
  if (!checks.carriesOn) flow.assume([[index.id, derive(offsetsIntoLongest, length.range, width)]]);
  return { at: wrapTo(index.value, indexTypeOf(array)), ok };
}

/** What `access` gives, or zero for an item that carries on past a bad index. */
function orZero({ b }: Context, { memory }: TypedArrayThing, ok: Value, lanes: number, access: () => Value): Value {
  if (ok.known) return access();
  const result = b.variable(b.constant(memory.type, 0, lanes));
  b.if(ok, () => b.set(result, access()));
  return b.get(result);
}

/** What JavaScript sees of an element. */
export function fromElement(cx: Context, element: Value): Thing {
  const { type } = element;
  if (isFloat(type)) return float(element.cast(cx.settings.float));
  if (is64BitInteger(type)) return bigOf(cx, element);
  const [least, most] = integerRange(type).map(Number);
  return int(cx, element.cast(type === "uint32" ? type : "int32"), fixedRange(between(least, most)), `v${element.id}`);
}

function clamped(cx: Context, thing: Thing | undefined): Value {
  const x = toNumeric(cx, thing);
  if (x.kind === "float") return x.value.rint().cast("uint8");
  return extreme(cx, "min", extreme(cx, "max", x, intConstant(cx, 0)), intConstant(cx, 255)).value.cast("uint8");
}

function toElement(cx: Context, { name, memory: { type }, flavour }: TypedArrayThing, thing: Thing | undefined): Value {
  if (isFloat(type)) return toFloat(cx, thing, type);
  if (is64BitInteger(type)) {
    if (thing?.kind === "bigint") return thing.bits.cast(type);
    refuse(`${name} holds bigints, and can't take ${nameOf(thing)}. Convert it, as in BigInt(x).`);
  }
  if (flavour === "clamped") return clamped(cx, thing);
  const element = wrapTo(truncated(cx, thing).value, "int32").cast(type);
  return flavour === "bool" ? element.ne(0).cast(type) : element;
}

/**
 * Three elements are no vector of the IR, and move one by one. `aligned` promises an index that is a multiple of
 * `lanes`.
 */
export function loadElements(cx: Context, array: TypedArrayThing, index: Int, lanes: number, aligned = false): Value[] {
  const { at, ok } = locate(cx, array, index, lanes, false);
  const load = (from: Value, width: number): Value =>
    orZero(cx, array, ok, width, () => cx.b.load(array.memory, from, { lanes: width, aligned: aligned && width > 1 }));
  if (lanes === 3) return upTo(lanes).map((lane) => load(at.plus(lane), 1));
  const vector = load(at, lanes);
  return upTo(lanes).map((lane) => vector.lane(lane));
}

export function storeElements(
  cx: Context,
  array: TypedArrayThing,
  index: Int,
  things: readonly Thing[],
  aligned = false,
): void {
  const { b } = cx;
  const elements = things.map((thing) => toElement(cx, array, thing));
  const { at, ok } = locate(cx, array, index, things.length, true);
  b.if(ok, () => {
    if (elements.length !== 3) b.store(array.memory, at, b.pack(elements), aligned);
    else for (const [lane, element] of elements.entries()) b.store(array.memory, at.plus(lane), element);
  });
}

export const loadElement = (cx: Context, array: TypedArrayThing, index: Int): Thing =>
  fromElement(cx, loadElements(cx, array, index, 1)[0]);

/** `operands` are the index, the expected value if it compares, and the new one. The kernel needs `lowerAtomics`. */
export function updateAtomically(
  cx: Context,
  name: string,
  update: AtomicUpdate,
  array: TypedArrayThing,
  [place, ...operands]: readonly Thing[],
): Thing {
  const { b } = cx;
  const { memory } = array;
  if (memory.space === "private") refuse(`${name} needs an array that items share: an argument, or one from t.local.`);
  if (bytesOf(memory.type) < 4 || (isFloat(memory.type) && !/^(add|sub|exchange)$/.test(update))) {
    refuse(`${name} does not work on ${array.name}, whose elements are ${memory.type}. Use an Int32Array.`);
  }
  const index = toIndex(cx, array, place);
  const expected = update === "compareExchange" ? toElement(cx, array, operands.shift()) : undefined;
  const value = toElement(cx, array, operands[0]);
  array.onRead?.();
  const { at, ok } = locate(cx, array, index, 1, true);
  const old = orZero(cx, array, ok, 1, () =>
    update === "sub" ? b.atomic("add", memory, at, value.neg()) : b.atomic(update, memory, at, value, expected),
  );
  return fromElement(cx, old);
}
