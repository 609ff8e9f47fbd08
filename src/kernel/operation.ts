// `cl.operation`: the body of an element-wise function in OpenCL C, which fuses with its neighbours.

import { bind } from "../array/bind.js";
import { define, defineMethods } from "../array/define.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { type DType, isComplex, type RealDType, storedTypeOf } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { range } from "../core/shape.js";
import type { Device } from "../device/device.js";
import { withFloat64 } from "../device/fallback.js";
import { NO_NUMBERS } from "../graph/node.js";
import { type Identified, identified, primitive } from "../graph/primitive.js";
import { Builder } from "../ir/builder.js";
import { COST } from "../ir/cost.js";
import type { NativeFunction } from "../ir/kernel.js";
import { compilerOf, Listing, openclDevice, openclPlacement } from "./opencl-c.js";

/** What takes the place of each `{name}` in an operation: a number, or a piece of code. */
export type OperationParameters = Readonly<Record<string, number | bigint | string>>;

/** A whole number is an integer literal, so that it can be a count or a shift. Brackets keep a sign to itself. */
function literalOf(value: number | bigint, suffix: string): string {
  const isNegative = value < 0 || Object.is(value, -0);
  const size = isNegative ? -value : value;
  let digits = String(size);
  if (typeof size === "bigint") digits += size < 2n ** 63n ? "L" : "UL";
  else if (!Number.isFinite(size)) digits = size > 0 ? "INFINITY" : "NAN";
  else if (!Number.isSafeInteger(size) || Object.is(value, -0)) digits += `${/[.e]/.test(digits) ? "" : ".0"}${suffix}`;
  return isNegative ? `(-${digits})` : digits;
}

/** FNV-1a. Operations that fuse into one kernel need different names, and the disk cache needs the same ones each time. */
function hashOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

const fillIn = (body: string, parameters: OperationParameters, suffix: string): string =>
  Object.entries(parameters).reduce(
    (text, [name, value]) => text.split(`{${name}}`).join(typeof value === "string" ? value : literalOf(value, suffix)),
    body,
  );

interface NativeParams extends Identified {
  readonly callee: NativeFunction;
  readonly dtype: RealDType;
}

/** Calls a function in OpenCL C for each element. */
const nativeCall = primitive<NativeParams>({
  name: "operation",
  kind: "other",
  type: ([{ shape }], { dtype }) => ({ shape, dtype }),
  lower: (_, { callee, dtype }) => ({
    kind: "map",
    name: "operation",
    cost: COST.maths,
    emit: ({ b, args: [[x]] }) => {
      const type = storedTypeOf(dtype);
      return [b.pack(range(x.lanes).map((lane) => b.native(callee, type, 1, [x.lane(lane).cast(type)]))).cast(dtype)];
    },
  }),
});

/** By the program that tried the function out, so that operations with the same text share their plans. */
const paramsByProgram = new WeakMap<object, NativeParams>();

/** An element-wise function in OpenCL C. `cl.operation` makes one. */
export class Operation {
  static {
    defineMethods(this, { apply: ["array"], applyInPlace: ["array"] });
  }

  /** The body, with its parameters filled in. */
  readonly source: string;
  readonly #body: string;
  readonly #parameters: OperationParameters;
  readonly #built = new Map<string, NativeParams>();

  /** @internal */
  constructor(body: string, parameters: OperationParameters) {
    this.#body = body;
    this.#parameters = { ...parameters };
    this.source = fillIn(body, parameters, "");
  }

  /** A new array of the same shape and dtype. It is lazy. */
  apply<D extends RealDType>(a: NDArray<D>): NDArray<D> {
    const { node } = a;
    const dtype: DType = node.dtype;
    if (isComplex(dtype))
      throw new DTypeError(named(`the array is ${dtype}. Apply it to a.real() and a.imag() instead.`));
    const wanted = openclPlacement("operation", node.placement);
    const placement = dtype === "float64" ? withFloat64(wanted) : wanted;
    const key = `${dtype} ${placement.device.id}`;
    const params = this.#built.get(key) ?? this.#build(dtype, placement.device);
    this.#built.set(key, params);
    return bind(nativeCall, params, [node], NO_NUMBERS, placement);
  }

  /** Changes `a`, and no other array. Gives `a`. */
  applyInPlace<D extends RealDType>(a: NDArray<D>): NDArray<D> {
    a.node = this.apply(a).node;
    return a;
  }

  /** It is built alone first, so that a mistake shows here and not in whatever it is fused with. */
  #build(dtype: RealDType, device: Device): NativeParams {
    const type = storedTypeOf(dtype);
    const typeName = compilerOf("operation", device).typeName(type);
    const isSingle = dtype === "float32" || !device.traits.float64;
    const listing = new Listing("operation.cl", fillIn(this.#body, this.#parameters, isSingle ? "f" : ""));
    const name = `operation_${hashOf(dtype + listing.text)}`;
    const definition = `DATATYPE ${name}(DATATYPE element) {\n${listing.numbered}}`;
    const source = `#define DATATYPE ${typeName}\n${definition}\n#undef DATATYPE`;
    const callee = { name, source, pure: true };
    const b = new Builder("operation");
    const memory = b.buffer(type, "write");
    b.store(memory, 0, b.native(callee, type, 1, [b.load(memory, 0)]));
    const program = device.programs.intern(b.finish());
    listing.building("operation", () => device.programs.executable(program));
    const params = paramsByProgram.get(program) ?? identified({ callee, dtype });
    paramsByProgram.set(program, params);
    return params;
  }
}

/**
 * Makes an element-wise operation of the body of a function in OpenCL C. Its argument is `element`, and that and its
 * result have the type `DATATYPE`. It needs an OpenCL device.
 *
 * @example cl.operation("return element * {k};", { k: 2 }).apply(a)
 */
export const operation = define(
  "operation",
  ["value", "operand"],
  (body: string, parameters: OperationParameters = {}): Operation => {
    if (typeof body !== "string") throw new TypeError(named(`the body must be text; got ${describeValue(body)}.`));
    for (const [name, value] of Object.entries(parameters)) {
      if (/^(number|bigint|string)$/.test(typeof value)) continue;
      throw new TypeError(named(`{${name}} must be a number or a string of code; got ${describeValue(value)}.`));
    }
    if (!/\breturn\b/.test(fillIn(body, parameters, ""))) {
      throw new TypeError(named('the body must return its result, as in "return element * 2;".'));
    }
    openclDevice("operation");
    return new Operation(body, parameters);
  },
);
