// Loads, stores and atomic updates of the device's memory.
import { bytesOf, isFloat, unsignedOfBytes } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { AtomicUpdate, ScalarType } from "../../ir/kernel.js";
import { type Code, type FunctionCode, i32, op } from "./code.js";
import { type Form, type Held, hold, laneOf } from "./lanes.js";
import { scalarBitcast, scalarConstant, scalarOperation, signOf, wasmTypeOf } from "./scalars.js";

/** Where lanes lie: at `base + offset` plus, if there is one, `index` elements. A vector index places each lane. */
export interface Place {
  readonly base: Code;
  readonly offset: number;
  readonly index?: Held;
}

/** Addresses wrap at 32 bits, so the low half of an index is all that counts. */
function addressOf({ base, index }: Place, width: number, lane = 0): Code {
  if (index === undefined) return base;
  const element = index.width === 8 ? op("i32.wrap_i64", laneOf(index, lane)) : laneOf(index, lane);
  return op("i32.add", base, width === 1 ? element : op("i32.shl", element, i32(Math.log2(width))));
}

function access(name: string, offset: number, bytes: number, operands: Code[], lane?: number): Code {
  return { name, operands, access: { offset, bytes }, immediate: lane };
}

const isScattered = ({ index }: Place): boolean => index !== undefined && index.lanes > 1;

export function load(fn: FunctionCode, form: Form, place: Place): Held {
  const { type, lanes, width } = form;
  const { offset } = place;
  if (isScattered(place)) {
    const perPart = Math.min(lanes, 16 / width);
    return hold(fn, form, (part) => {
      const [first, ...rest] = range(perPart).map((lane) => addressOf(place, width, part * perPart + lane));
      return rest.reduce(
        (vector, address, lane) => access(`v128.load${8 * width}_lane`, offset, width, [address, vector], lane + 1),
        access(`v128.load${8 * width}_splat`, offset, width, [first]),
      );
    });
  }
  const address = fn.hold("i32", addressOf(place, width));
  const bytes = Math.min(16, lanes * width);
  const vectorName = bytes === 16 ? "v128.load" : `v128.load${8 * bytes}_${bytes < 4 ? "splat" : "zero"}`;
  const scalarName = `${wasmTypeOf(type)}.load${width < 4 ? `${8 * width}_${signOf(type)}` : ""}`;
  return hold(fn, form, (part) => access(lanes === 1 ? scalarName : vectorName, offset + 16 * part, bytes, [address]));
}

/** Loads a scalar into every lane of a register, which takes no arithmetic unit as a separate splat does. */
export function loadEverywhere(fn: FunctionCode, type: ScalarType, place: Place): Code {
  const width = bytesOf(type);
  return fn.hold("v128", access(`v128.load${8 * width}_splat`, place.offset, width, [addressOf(place, width)]));
}

export function store(fn: FunctionCode, place: Place, { type, lanes, width, parts }: Held): void {
  const { offset } = place;
  if (isScattered(place)) {
    for (const lane of range(lanes)) {
      const operands = [addressOf(place, width, lane), parts[(lane * width) >> 4]];
      fn.add(access(`v128.store${8 * width}_lane`, offset, width, operands, lane % (16 / width)));
    }
    return;
  }
  const address = fn.hold("i32", addressOf(place, width));
  const bytes = Math.min(16, lanes * width);
  parts.forEach((value, part) => {
    const operands = [address, value];
    if (lanes === 1) fn.add(access(`${wasmTypeOf(type)}.store${width < 4 ? 8 * width : ""}`, offset, bytes, operands));
    else if (bytes < 16) fn.add(access(`v128.store${8 * bytes}_lane`, offset, bytes, operands, 0));
    else fn.add(access("v128.store", offset + 16 * part, bytes, operands));
  });
}

/** Gives the old value. `operands` are the new value and, to compare, the expected one. */
export function atomic(
  fn: FunctionCode,
  update: AtomicUpdate,
  type: ScalarType,
  place: Place,
  operands: readonly Code[],
): Code {
  const width = bytesOf(type);
  const bits = isFloat(type) ? unsignedOfBytes(width) : type;
  const wasmType = wasmTypeOf(bits);
  const address = fn.hold("i32", addressOf(place, width));
  const [value, expected] = operands.map((x) => scalarBitcast(type, bits, x));
  const modify = (name: string, ...args: Code[]): Code =>
    fn.snapshot(wasmType, access(`${wasmType}.atomic.rmw.${name}`, place.offset, width, [address, ...args]));
  if (update === "compareExchange") return scalarBitcast(bits, type, modify("cmpxchg", expected, value));
  if (update !== "min" && update !== "max")
    return scalarBitcast(bits, type, modify(update === "exchange" ? "xchg" : update, value));

  const seen = fn.variable(wasmType);
  fn.set(seen, scalarConstant(type, 0));
  fn.nest(op("loop"), seen, () => {
    const guess = fn.snapshot(wasmType, seen);
    fn.set(seen, modify("cmpxchg", guess, scalarOperation(update, type, [guess, value])));
    fn.branch(seen, op(`${wasmType}.ne`, seen, guess));
  });
  return fn.snapshot(wasmType, seen);
}
