// Loads, stores and atomic updates of typed arrays, with their conversions and bounds checks.

import { bytesOf, integerRange, is64BitInteger, isFloat } from "../core/dtype.js";
import { range as upTo } from "../core/shape.js";
import type { AtomicUpdate, Memory } from "../ir/kernel.js";
import { fromStored, toStored, towardHalf } from "../ir/ops/half.js";
import type { Value } from "../ir/value.js";
import { bigOf, bigToIndex } from "./bigints.js";
import type { FaultMessage } from "./checks.js";
import type { Context } from "./context.js";
import { extreme, int, intConstant, mayRelyOn, wrapTo } from "./integers.js";
import { add, between, type Interval, offsetsInto, point } from "./interval.js";
import { float, nodeOf, toFloat, toNumeric, toWhole, truncated, withAllDigits } from "./numbers.js";
import { FLOAT32_DATA, FRACTION } from "./precision.js";
import { derive, fixedRange } from "./ranges.js";
import { refuse } from "./source.js";
import { type AbstractValue, type ArrayValue, type Int, nameOf } from "./values.js";

/** Some consecutive elements. They may be touched only if `ok`, which is always true unless work-items continue after a fault. */
interface Access {
  readonly at: Value;
  readonly ok: Value;
}

const offsetsIntoLongest = (length: Interval, lanes: Interval): Interval => between(0, length.hi - lanes.lo);

const indexTypeOf = ({ length }: ArrayValue): "int32" | "int64" => (length.value.type === "int32" ? "int32" : "int64");

export function toIndex(cx: Context, array: ArrayValue, value: AbstractValue | undefined): Int {
  const what = `an index into ${array.name}`;
  const big = value?.kind === "float" ? value.bigint : value;
  if (big?.kind === "bigint") return bigToIndex(cx, big, what);
  if (value?.kind === "bool") refuse(`A boolean is no index into ${array.name}. Convert it, as in Number(x).`);
  return toWhole(cx, value, what, array.length);
}

function locate(cx: Context, array: ArrayValue, index: Int, lanes: number, writes: boolean): Access {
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
    const message: FaultMessage = (first, passed) => {
      const size = lengthIn(passed);
      const found = first < 0 || first > size ? first : size;
      return `index ${found} is out of range for ${name}, which has ${size} elements.`;
    };
    checks.require(inside, message, index.value);
    if (checks.continuesAfterFault) ok = inside;
  }
  if (!checks.continuesAfterFault) flow.assume([[index.id, derive(offsetsIntoLongest, length.range, width)]]);
  return { at: wrapTo(index.value, indexTypeOf(array)), ok };
}

/** What `access` gives, or zero for a work-item that continues past a bad index. */
function orZero({ b }: Context, { memory }: ArrayValue, ok: Value, lanes: number, access: () => Value): Value {
  if (ok.known) return access();
  const result = b.variable(b.constant(memory.type, 0, lanes));
  b.if(ok, () => b.set(result, access()));
  return b.get(result);
}

/** What JavaScript sees of an element. */
export function fromElement(cx: Context, element: Value, memory?: Memory): AbstractValue {
  const { type } = element;
  if (type === "float32") return { ...float(element.cast(cx.settings.float), FLOAT32_DATA), asFloat32: element };
  if (type === "float64") {
    return {
      ...float(element, memory ? cx.precision.contentsOf(memory) : FRACTION),
      asFloat32: element.cast("float32"),
    };
  }
  if (is64BitInteger(type)) return bigOf(cx, element);
  const [least, most] = integerRange(type).map(Number);
  return int(cx, element.cast(type === "uint32" ? type : "int32"), fixedRange(between(least, most)), `v${element.id}`);
}

function clamped(cx: Context, value: AbstractValue | undefined): Value {
  const x = toNumeric(cx, value);
  if (x.kind === "float") return withAllDigits(cx, x).rint().cast("uint8");
  return extreme(cx, "min", extreme(cx, "max", x, intConstant(cx, 0)), intConstant(cx, 255)).value.cast("uint8");
}

function toElement(cx: Context, { name, memory, conversion }: ArrayValue, value: AbstractValue | undefined): Value {
  const { type } = memory;
  if (conversion === "float16" || conversion === "bfloat16") {
    return toStored(towardHalf(toFloat(cx, value)), conversion);
  }
  if (isFloat(type)) {
    cx.precision.addStore(memory, nodeOf(cx, toNumeric(cx, value)));
    return toFloat(cx, value, type);
  }
  if (is64BitInteger(type)) {
    if (value?.kind === "bigint") return value.bits.cast(type);
    refuse(`${name} holds bigints, and can't take ${nameOf(value)}. Convert it, as in BigInt(x).`);
  }
  if (conversion === "clamped") return clamped(cx, value);
  const element = wrapTo(truncated(cx, value).value, "int32").cast(type);
  return conversion === "bool" ? element.ne(0).cast(type) : element;
}

/**
 * Three elements are no vector of the IR, and move one by one. `aligned` promises an index that is a multiple of
 * `lanes`.
 */
export function loadElements(cx: Context, array: ArrayValue, index: Int, lanes: number, aligned = false): Value[] {
  const { at, ok } = locate(cx, array, index, lanes, false);
  const { memory, conversion } = array;
  const load = (from: Value, width: number): Value => {
    const stored = orZero(cx, array, ok, width, () =>
      cx.b.load(memory, from, { lanes: width, aligned: aligned && width > 1 }),
    );
    return conversion === "float16" || conversion === "bfloat16" ? fromStored(stored, conversion) : stored;
  };
  if (lanes === 3) return upTo(lanes).map((lane) => load(at.plus(lane), 1));
  const vector = load(at, lanes);
  return upTo(lanes).map((lane) => vector.lane(lane));
}

export function storeElements(
  cx: Context,
  array: ArrayValue,
  index: Int,
  values: readonly AbstractValue[],
  aligned = false,
): void {
  const { b } = cx;
  const elements = values.map((value) => toElement(cx, array, value));
  const { at, ok } = locate(cx, array, index, values.length, true);
  b.if(ok, () => {
    if (elements.length !== 3) b.store(array.memory, at, b.pack(elements), aligned);
    else for (const [lane, element] of elements.entries()) b.store(array.memory, at.plus(lane), element);
  });
}

/** JavaScript's `fill`, for a private array. */
export function fill(cx: Context, array: ArrayValue, [value, ...bounds]: readonly AbstractValue[]): ArrayValue {
  const { b } = cx;
  const length = array.length.value;
  const [start, end] = [b.int(0), length].map((usual, k) => {
    if (!bounds[k] || bounds[k].kind === "undefined") return usual;
    const bound = toNumeric(cx, bounds[k]);
    // Through a float, it saturates where it would wrap.
    const at = (bound.kind === "int" ? bound.value.cast("float32") : withAllDigits(cx, bound)).cast("int32");
    return at.lt(0).select(at.add(length).max(0), at.min(length));
  });
  const element = toElement(cx, array, value);
  b.for(start, end, 1, (at) => b.store(array.memory, at, element));
  return array;
}

export const loadElement = (cx: Context, array: ArrayValue, index: Int): AbstractValue =>
  fromElement(cx, loadElements(cx, array, index, 1)[0], array.memory);

/** `operands` are the index, the expected value if it compares, and the new one. The kernel needs `lowerAtomics`. */
export function updateAtomically(
  cx: Context,
  name: string,
  update: AtomicUpdate,
  array: ArrayValue,
  [place, ...operands]: readonly AbstractValue[],
): AbstractValue {
  const { b } = cx;
  const { memory } = array;
  if (memory.space === "private") refuse(`${name} needs an array that items share: an argument, or one from t.local.`);
  if (bytesOf(memory.type) < 4 || (isFloat(memory.type) && !/^(add|sub|exchange)$/.test(update))) {
    refuse(
      `${name} does not work on ${array.name}, whose elements are ${array.conversion ?? memory.type}. Use an Int32Array.`,
    );
  }
  const index = toIndex(cx, array, place);
  const expected = update === "compareExchange" ? toElement(cx, array, operands.shift()) : undefined;
  const value = toElement(cx, array, operands[0]);
  array.onRead?.();
  const { at, ok } = locate(cx, array, index, 1, true);
  const old = orZero(cx, array, ok, 1, () =>
    update === "sub" ? b.atomic("add", memory, at, value.neg()) : b.atomic(update, memory, at, value, expected),
  );
  return fromElement(cx, old, memory);
}
