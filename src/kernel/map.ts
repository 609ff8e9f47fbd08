// `cl.map`: a function of numbers, applied to arrays lazily and fused with its neighbours.

import { bind } from "../array/bind.js";
import { define, outsideCall } from "../array/define.js";
import { adviceOn, describeValue, NDArray } from "../array/ndarray.js";
import { isRealScalar, type RealScalar } from "../array/scalar.js";
import { upload } from "../array/storage.js";
import { checkOptions } from "../core/check.js";
import { type DType, type FloatDType, isComplex, type PromoteNarrow, type RealDType } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { place } from "../device/registry.js";
import type { Call, Grid } from "../lang/call.js";
import { MapFrame } from "../lang/map-frame.js";
import { type AnyFunction, textOf } from "../lang/source.js";
import { translate } from "../lang/translate.js";
import { Variants } from "../lang/variants.js";
import {
  asArray,
  checkFunctionOptions,
  ENVIRONMENT,
  FUNCTION_OPTIONS,
  type FunctionOptions,
  type ParsedFunction,
  parse,
  precisionOf,
} from "./function-source.js";
import { MappedFunction, mapped } from "./map-primitive.js";

/** An operand of `cl.map`. */
export type MapOperand = NDArray<RealDType> | RealScalar;

type Seen<T> =
  T extends NDArray<"bool"> ? boolean : T extends NDArray | number ? number : T extends boolean ? boolean : bigint;
type ElementFunction<Operands extends readonly MapOperand[], R> = (
  ...values: { -readonly [K in keyof Operands]: Seen<Operands[K]> }
) => R;
type DTypesOf<T> = T extends NDArray<infer D> ? D : never;
type FloatOf<D extends DType> = "float64" extends D
  ? "float32" extends D
    ? WiderOf<D>
    : "float64"
  : [Extract<D, FloatDType>] extends [never]
    ? "float64"
    : NarrowOf<Exclude<D, `${string}int${32 | 64}`>>;
type NarrowOf<D> = Extract<PromoteNarrow<D>, FloatDType>;
type WiderOf<D> = RealDType extends D ? FloatDType : "float64";
type ArrayOf<R, F extends FloatDType> = [R] extends [boolean] ? NDArray<"bool"> : NDArray<F>;
/** A call such as `cl.erf(x)` has the type of an array, though it gives a number here. */
type MapValue = number | boolean | NDArray<FloatDType>;
type MapResult = MapValue | readonly MapValue[];

/** What `cl.map` gives for a function that returns `R`, with floats of type `F`. */
export type Mapped<R, F extends FloatDType> = [R] extends [readonly unknown[]]
  ? { -readonly [K in keyof R]: ArrayOf<R[K], F> }
  : ArrayOf<R, F>;

interface Known {
  readonly parsed: ParsedFunction;
  readonly variants: Variants<MappedFunction>;
}

const MAX_FUNCTIONS = 1024;
const ONE_ITEM: Grid = { global: [1, 1, 1], offset: [0, 0, 0], passes: 1, box: { origin: [0, 0, 0], size: [1, 1, 1] } };

/** By their text, since a function written in a loop is a new one at each iteration. */
const known = new Map<string, Known>();

function knownFunction(subject: string, fn: AnyFunction, options: FunctionOptions): Known {
  const text = textOf(fn);
  const key = options.uses ? `${text}\n${textOf(options.uses)}` : text;
  let found = known.get(key);
  if (!found) {
    found = { parsed: parse(subject, fn, options), variants: new Variants() };
    if (known.size >= MAX_FUNCTIONS) known.clear();
    known.set(key, found);
  }
  return found;
}

function dtypeOf(subject: string, operand: unknown): RealDType | undefined {
  if (isRealScalar(operand)) return undefined;
  if (!(operand instanceof NDArray)) {
    throw new TypeError(
      `${subject}: an operand is an NDArray or a number; got ${describeValue(operand)}.${adviceOn(operand)}`,
    );
  }
  const dtype: DType = operand.dtype;
  if (isComplex(dtype)) throw new DTypeError(`${subject}: an operand is ${dtype}. Pass a.real() and a.imag() instead.`);
  return dtype;
}

type MapOptions = FunctionOptions & { readonly fn: AnyFunction };

/** The function's translation for these operands, and the tables and run-time numbers that it needs. */
function translated(options: MapOptions, args: readonly unknown[]) {
  const { fn, name, uses } = options;
  const subject = name === undefined ? "map" : `map ${JSON.stringify(name)}`;
  if (args.length < fn.length)
    throw new TypeError(`${subject}: the function takes ${fn.length} operands, not ${args.length}.`);
  const dtypes = args.map((operand) => dtypeOf(subject, operand));
  const { parsed, variants } = knownFunction(subject, fn, options);
  const call: Call = { fn, args, uses, captured: uses?.() ?? [], grid: ONE_ITEM };
  const [float, boundsCheck] = [precisionOf(options, call), options.boundsCheck !== false];
  const signature = `${dtypes} ${dtypes.length} ${float} ${boundsCheck} ${subject}`;
  const variant = variants.find(
    call,
    (known) => known.signature === signature,
    (specialisation) => {
      const frame = new MapFrame(dtypes);
      const settings = { ...parsed, subject, float, boundsCheck, debugging: false };
      const translation = translate(settings, frame, call, { ...specialisation, ...ENVIRONMENT });
      return new MappedFunction(signature, frame, dtypes, translation);
    },
  );
  const tables = variant.translation.arrays.map(({ read, memory: { type } }) => ({
    data: asArray(read(call), type),
    dtype: type,
  }));
  return { variant, tables, numbers: variant.numbersOf(call) };
}

/**
 * Applies a function of numbers to each element, with broadcasting. The result is bool or float, and a function that
 * returns a tuple gives a tuple of arrays.
 *
 * @example cl.map((x, k) => (x > 0 ? Math.sqrt(k * x) : 0), a, 2.5)
 */
export const map: <
  const Operands extends readonly MapOperand[],
  const R extends MapResult,
  F extends FloatDType = FloatOf<DTypesOf<Operands[number]>>,
>(
  fn:
    | ElementFunction<Operands, R>
    | (FunctionOptions & { readonly fn: ElementFunction<Operands, R>; readonly precision?: F }),
  ...operands: Operands
) => Mapped<R, NoInfer<F>> = define("map", ["operand", "rest"], (given: unknown, ...args: readonly unknown[]) => {
  const hasOptions = typeof given === "object" && given !== null && !(given instanceof NDArray);
  const options = (hasOptions ? given : { fn: given }) as MapOptions;
  if (hasOptions) checkOptions(options, ["fn", ...FUNCTION_OPTIONS]);
  checkFunctionOptions(options.fn, options);
  // This runs the user's `uses`, and any getters of what that lists.
  const { variant, tables, numbers } = outsideCall(() => translated(options, args));
  const inputs = args.flatMap((operand) => (operand instanceof NDArray ? operand.node : []));
  const placement = inputs[0]?.placement ?? place();
  for (const { data, dtype } of tables)
    inputs.push((data instanceof NDArray ? data : upload({ data, shape: [data.length], dtype }, placement)).node);
  const results = variant.results.map((params) => bind(mapped, params, inputs, numbers, placement));
  return (variant.isTuple ? results : results[0]) as never;
});
