// How a value of the IR lies in WebAssembly's registers, and the ways to rearrange its lanes.
import { asBytes, bytesOf, hostArrayOf, is64BitInteger, isFloat, signedOfBytes } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { ScalarType } from "../../ir/kernel.js";
import { type Code, type FunctionCode, i32, op, opWith, type WasmType } from "./code.js";
import { signOf, wasmTypeOf } from "./scalars.js";

/**
 * One lane is a scalar. More fill as many v128 as they need, from the bottom; bytes left over hold anything. A bool
 * vector is a mask, with all or none of each lane's bits set, and has the width of whatever was compared to make it.
 */
export interface Held {
  readonly type: ScalarType;
  readonly lanes: number;
  /** The bytes of one lane. */
  readonly width: number;
  /** Locals and constants only, so that they are cheap to use again. */
  readonly parts: readonly Code[];
  /** The scalar that is in every lane, if that is known. */
  readonly uniform?: Code;
}

export type Form = Pick<Held, "type" | "lanes" | "width">;

export const formOf = (type: ScalarType, lanes: number): Form => ({ type, lanes, width: bytesOf(type) });
export const partCountOf = ({ lanes, width }: Form): number => Math.ceil((lanes * width) / 16);
export const registerTypeOf = ({ type, lanes }: Form): WasmType => (lanes === 1 ? wasmTypeOf(type) : "v128");
const integerShape = (width: number): string => `i${8 * width}x${16 / width}`;
export const shapeOf = ({ type, width }: Form): string =>
  isFloat(type) ? `f${8 * width}x${16 / width}` : integerShape(width);

export function hold(fn: FunctionCode, form: Form, part: (index: number) => Code): Held {
  const { type, lanes, width } = form;
  const parts = range(partCountOf(form)).map((index) => fn.hold(registerTypeOf(form), part(index)));
  return { type, lanes, width, parts };
}

/** A v128 that holds `values` over and over. */
export function vectorConstant(type: ScalarType, ...values: (number | bigint)[]): Code {
  const host = hostArrayOf(type, 16 / bytesOf(type));
  for (let lane = 0; lane < host.length; lane++) {
    const value = values[lane % values.length];
    host[lane] = is64BitInteger(type) ? BigInt(value) : Number(value);
  }
  return opWith("v128.const", [...asBytes(host)]);
}

export function repeated({ type, lanes, width }: Form, part: Code, uniform: Code): Held {
  return { type, lanes, width, parts: Array(partCountOf({ type, lanes, width })).fill(part), uniform };
}

const laneBits = ({ type, width }: Form, x: Code): Code => {
  if (type !== "bool") return x;
  const mask = op("i32.sub", i32(0), x);
  return width === 8 ? op("i64.extend_i32_s", mask) : mask;
};

export const splat = (fn: FunctionCode, form: Form, x: Code): Held =>
  repeated(form, fn.hold("v128", op(`${shapeOf(form)}.splat`, laneBits(form, x))), x);

export function pack(fn: FunctionCode, form: Form, scalars: readonly Code[]): Held {
  const [shape, perPart] = [shapeOf(form), 16 / form.width];
  return hold(fn, form, (part) => {
    const [first, ...rest] = scalars.slice(part * perPart, (part + 1) * perPart).map((x) => laneBits(form, x));
    return rest.reduce(
      (vector, x, lane) => opWith(`${shape}.replace_lane`, lane + 1, vector, x),
      op(`${shape}.splat`, first),
    );
  });
}

export function laneOf(x: Held, lane: number): Code {
  if (x.lanes === 1 || x.uniform) return x.uniform ?? x.parts[0];
  const [part, byte] = [x.parts[(lane * x.width) >> 4], (lane * x.width) & 15];
  if (x.type === "bool") return op("i32.and", opWith("i8x16.extract_lane_u", byte, part), i32(1));
  return opWith(`${shapeOf(x)}.extract_lane${x.width < 4 ? `_${signOf(x.type)}` : ""}`, byte / x.width, part);
}

/** Whether any lane of a mask is `wanted`. */
export function anyLane(mask: Held, wanted: boolean): Code {
  const merged = mask.parts.reduce((a, b) => op(wanted ? "v128.or" : "v128.and", a, b));
  const signs = op("i8x16.bitmask", merged);
  const used = i32(2 ** Math.min(16, mask.lanes * mask.width) - 1);
  return op("i32.ne", op("i32.and", signs, used), wanted ? i32(0) : used);
}

/** Picks bytes from two vectors, or from one. */
export const shuffleBytes = (bytes: readonly number[], a: Code, b = a): Code => opWith("i8x16.shuffle", bytes, a, b);

/** The same for 32-bit words. */
export function shuffleWords(words: readonly number[], a: Code, b: Code): Code {
  const bytes = words.flatMap((word) => range(4).map((byte) => 4 * word + byte));
  return shuffleBytes(bytes, a, b);
}

/** One v128 from up to 16 bytes of any others. Each further source costs one more shuffle. */
function gatherBytes(bytes: readonly (readonly [part: Code, byte: number])[]): Code {
  const [first, ...others] = new Set(bytes.map(([part]) => part));
  // Spare bytes repeat the wanted ones, which keeps the pattern one that V8 has a single instruction for.
  const wanted = range(16).map((position) => bytes[position % bytes.length]);
  if (others.length === 0 && bytes.every(([, byte], position) => byte === position)) return first;
  const ofFirst = wanted.map(([, byte]) => byte);
  if (others.length === 0) return shuffleBytes(ofFirst, first);
  return others.reduce((sofar, source, step) => {
    const picks = wanted.map(([part, byte], position) => (part === source ? 16 + byte : step === 0 ? byte : position));
    return shuffleBytes(picks, sofar, source);
  }, first);
}

/** The sources all have one width. */
export function shuffle(fn: FunctionCode, sources: readonly Held[], picks: readonly number[]): Held {
  const { type, width } = sources[0];
  const places = sources.flatMap((source) => range(source.lanes).map((lane) => ({ source, lane })));
  const form = { type, lanes: picks.length, width };
  const picked = picks.map((pick) => places[pick]);
  if (picks.length === 1) return hold(fn, formOf(type, 1), () => laneOf(picked[0].source, picked[0].lane));
  const vectors = new Map(sources.map((x) => [x, x.lanes === 1 ? splat(fn, form, x.parts[0]) : x]));
  const bytes = picked.flatMap(({ source, lane }) => {
    const part = (vectors.get(source) as Held).parts[(lane * width) >> 4];
    return range(width).map((byte) => [part, ((lane * width) & 15) + byte] as const);
  });
  return hold(fn, form, (part) => gatherBytes(bytes.slice(16 * part, 16 * part + 16)));
}

/** Doubles the width of integer lanes until it is `width`. */
export function widen(fn: FunctionCode, x: Held, width: number, sign: "s" | "u"): Held {
  if (x.width >= width) return x;
  const wider = hold(fn, { ...x, width: 2 * x.width }, (part) => {
    const half = part % 2 ? "high" : "low";
    return op(`${integerShape(2 * x.width)}.extend_${half}_${integerShape(x.width)}_${sign}`, x.parts[part >> 1]);
  });
  return widen(fn, wider, width, sign);
}

/** Halves the width until it is `width`. Lanes of 64 bits lose their top; others are signed, and saturate. */
export function narrow(fn: FunctionCode, x: Held, width: number, sign: "s" | "u"): Held {
  if (x.width <= width) return x;
  const half = x.width / 2;
  const narrower = hold(fn, { ...x, width: half }, (part) => {
    const [low, high = low] = x.parts.slice(2 * part);
    if (half === 4) return shuffleWords([0, 2, 4, 6], low, high);
    return op(`${integerShape(half)}.narrow_${integerShape(x.width)}_${half === width ? sign : "s"}`, low, high);
  });
  return narrow(fn, narrower, width, sign);
}

/** A mask at another width. Any other value has only one. */
export function atWidth(fn: FunctionCode, x: Held, width: number): Held {
  if (x.width === width || x.lanes === 1) return x;
  if (x.uniform) return repeated({ ...x, width }, x.parts[0], x.uniform);
  return narrow(fn, widen(fn, x, width, "s"), width, "s");
}

/** A v128 with the integer `value` in each lane of `width` bytes. */
export const integerLanes = (width: number, value: number | bigint): Code =>
  vectorConstant(signedOfBytes(width), value);
