// `cl.map`: a function of numbers, applied to arrays lazily and fused with its neighbours.
import { adviceOn, describeValue, NDArray } from "../array/ndarray.js";
import { record } from "../array/record.js";
import { isRealScalar, type RealScalar } from "../array/scalar.js";
import { upload } from "../array/upload.js";
import { type DType, type FloatDType, isComplex, type RealDType } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { broadcastShapes, type Shape } from "../core/shape.js";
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
import { MapRules } from "./map-rules.js";

/** An operand of `cl.map`. */
export type MapOperand = NDArray<RealDType> | RealScalar;

type Seen<T> =
  T extends NDArray<"bool"> ? boolean : T extends NDArray | number ? number : T extends boolean ? boolean : bigint;
type ElementFunction<Operands extends readonly MapOperand[], R> = (
  ...values: { -readonly [K in keyof Operands]: Seen<Operands[K]> }
) => R;
type DTypesOf<T> = T extends NDArray<infer D> ? D : never;
type FloatOf<D> = "float64" extends D
  ? "float32" extends D
    ? WiderOf<D>
    : "float64"
  : "float32" extends D
    ? "float32"
    : "float64";
type WiderOf<D> = RealDType extends D ? FloatDType : "float64";
type ArrayOf<R, F extends FloatDType> = [R] extends [boolean] ? NDArray<"bool"> : NDArray<F>;
type MapResult = number | boolean | readonly (number | boolean)[];

/** What `cl.map` gives for a function that returns `R`, with floats of type `F`. */
export type Mapped<R, F extends FloatDType> = [R] extends [readonly unknown[]]
  ? { -readonly [K in keyof R]: ArrayOf<R[K], F> }
  : ArrayOf<R, F>;

interface Known {
  readonly parsed: ParsedFunction;
  readonly variants: Variants<MapRules>;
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

/**
 * Applies a function of numbers to each element, with broadcasting. The result is bool or float, and a function that
 * returns a tuple gives a tuple of arrays.
 *
 * @example cl.map((x, k) => (x > 0 ? Math.sqrt(k * x) : 0), a, 2.5)
 */
export function map<
  const Operands extends readonly MapOperand[],
  const R extends MapResult,
  F extends FloatDType = FloatOf<DTypesOf<Operands[number]>>,
>(
  fn:
    | ElementFunction<Operands, R>
    | (FunctionOptions & { readonly fn: ElementFunction<Operands, R>; readonly precision?: F }),
  ...operands: Operands
): Mapped<R, NoInfer<F>>;
export function map(given: unknown, ...args: unknown[]): unknown {
  const hasOptions = typeof given === "object" && given !== null && !(given instanceof NDArray);
  const options = (hasOptions ? given : { fn: given }) as FunctionOptions & { fn: AnyFunction };
  if (hasOptions) checkOptions("map", options, ["fn", ...FUNCTION_OPTIONS]);
  const { fn, name, uses } = options;
  checkFunctionOptions("map", fn, options);
  const subject = name === undefined ? "map" : `map ${JSON.stringify(name)}`;
  if (args.length < fn.length)
    throw new TypeError(`${subject}: the function takes ${fn.length} operands, not ${args.length}.`);
  const dtypes = args.map((operand) => dtypeOf(subject, operand));
  const inputs = args.flatMap((operand) => (operand instanceof NDArray ? operand.node : []));
  const shape = inputs.reduce<Shape>((common, input) => broadcastShapes(subject, common, input.shape), []);
  const placement = inputs[0]?.placement ?? place();

  const { parsed, variants } = knownFunction(subject, fn, options);
  const call: Call = { fn, args, uses, captured: uses?.() ?? [], grid: ONE_ITEM };
  const [float, boundsCheck] = [precisionOf(options, call), options.boundsCheck !== false];
  const signature = `${dtypes} ${dtypes.length} ${float} ${boundsCheck} ${subject}`;

  const rules = variants.find(
    call,
    (variant) => variant.signature === signature,
    (specialisation) => {
      const frame = new MapFrame(dtypes);
      const settings = { ...parsed, subject, float, boundsCheck, debugging: false };
      return new MapRules(
        signature,
        frame,
        dtypes,
        translate(settings, frame, call, { ...specialisation, ...ENVIRONMENT }),
      );
    },
  );

  const copies: NDArray[] = [];
  for (const { read, memory } of rules.translation.arrays) {
    const table = asArray(read(call), memory.type);
    if (!(table instanceof NDArray))
      copies.push(upload({ data: table, shape: [table.length], dtype: memory.type }, placement));
    inputs.push((table instanceof NDArray ? table : copies[copies.length - 1]).node);
  }
  const numbers = rules.numbersOf(call);
  const results = rules.dtypes.map((dtype, at) =>
    record(rules.ruleFor(at, shape, call), inputs, shape, dtype, numbers, placement),
  );
  for (const copy of copies) copy.forget();
  return rules.isTuple ? results : results[0];
}
