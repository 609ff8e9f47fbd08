// A user's function with its `uses`, parsed once, and what `cl.kernel` and `cl.map` both ask of it.

import { readScopes } from "#host/scopes";
import { definedName } from "../array/define.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { isRecord } from "../array/tree.js";
import { named } from "../core/call.js";
import { checkChoice, checkFunctions } from "../core/check.js";
import { dtypeOfTypedArray, type FloatDType, isFloat, type Precision, partOf } from "../core/dtype.js";
import { KernelError, TranslationError } from "../core/errors.js";
import { adviceOnName } from "../lang/advice.js";
import type { Call, DeviceArray } from "../lang/call.js";
import type { FaultMessage } from "../lang/checks.js";
import type { InputPolicy } from "../lang/inputs.js";
import { type AnyFunction, parseFunction, type Source, textOf } from "../lang/source.js";
import { type OuterNames, parseUses } from "../lang/uses.js";
import type { HostElements } from "./types.js";

/** The options of a function in the kernel language. */
export interface FunctionOptions {
  /** Shown in errors and profiles. By default, the function's own. */
  readonly name?: string;
  /**
   * Lists the outer functions, constants and typed arrays that the function refers to, as in `() => [helper, LIMIT]`.
   */
  readonly uses?: () => readonly unknown[];
  /** The type of floats. By default, the widest among the arrays in the arguments and `uses`, or float64 if there is none. */
  readonly precision?: Precision;
  /** With false, indices are not checked, and one out of range can corrupt memory or crash the device. */
  readonly boundsCheck?: boolean;
}

export const FUNCTION_OPTIONS = ["name", "uses", "precision", "boundsCheck"];

export interface ParsedFunction {
  readonly source: Source;
  readonly outerNames: OuterNames;
}

/** What the translator can't import. */
export const ENVIRONMENT: Pick<InputPolicy, "isDeviceArray" | "readScopes" | "libraryName"> = {
  isDeviceArray: (value: unknown): value is DeviceArray => value instanceof NDArray,
  readScopes,
  libraryName: definedName,
};

/** What a function takes as it is: a number, a boolean, a bigint, or a plain record of such values. */
export const isPlainValue = (value: unknown): boolean =>
  /^(number|boolean|bigint)$/.test(typeof value) ||
  (isRecord(value) &&
    !(value instanceof NDArray) &&
    Object.values(value).every((field) => field === undefined || isPlainValue(field)));

export function checkFunctionOptions(fn: unknown, options: FunctionOptions): void {
  if (typeof fn !== "function") throw new TypeError(named(`expected a function, got ${describeValue(fn)}.`));
  checkFunctions(options, ["uses"]);
  if (options.precision !== undefined) checkChoice("precision", options.precision, ["float32", "float64"]);
}

export function parse(subject: string, fn: AnyFunction, { uses }: FunctionOptions): ParsedFunction {
  const source = parseFunction(subject, textOf(fn));
  // A GPU.js kernel has no parameter for the item, so its first run would only complain of the arguments' number.
  if (source.tree.type === "FunctionExpression" && /\[this\.thread\.[xyz]\]/.test(source.text) && !uses)
    throw new TranslationError(`${subject}: ${adviceOnName("this.thread")}`);
  return { source, outerNames: parseUses(subject, uses && textOf(uses)) };
}

export function precisionOf({ precision }: FunctionOptions, { args, captured }: Call): FloatDType {
  if (precision) return precision;
  let widest: FloatDType | undefined;
  for (const arg of captured.length > 0 ? [...args, ...captured] : args) {
    const dtype = arg instanceof NDArray ? partOf(arg.dtype) : dtypeOfTypedArray(arg);
    if (dtype && isFloat(dtype) && widest !== "float64") widest = dtype;
  }
  return widest ?? "float64";
}

/** An array that the function uses. A plain list of numbers becomes a typed array of the type that it was given. */
export function asArray(value: unknown, type: string): NDArray | HostElements {
  if (!Array.isArray(value)) return value as NDArray | HostElements;
  return type === "int32" ? Int32Array.from(value) : Float64Array.from(value);
}

/** The error for a check that failed in a launch which passed `numbers`, one for each of `sources`. */
export const faultOf = (
  message: FaultMessage,
  value: bigint,
  sources: readonly unknown[],
  numbers: readonly unknown[],
): KernelError => new KernelError(message(value, (source) => Number(numbers[sources.indexOf(source)])));
