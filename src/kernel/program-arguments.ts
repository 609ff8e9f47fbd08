// Checks the arguments of a kernel in OpenCL C against its declaration, since the driver would take any bytes.
import { define } from "../array/define.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { fitsInteger, isRealScalar, type RealScalar } from "../array/scalar.js";
import { checkWhole } from "../core/check.js";
import {
  DTYPES,
  dtypeOfTypedArray,
  hostArrayOf,
  is64BitInteger,
  isHalf,
  isInteger,
  type RealDType,
  storedTypeOf,
} from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import type { KernelParameter } from "../device/native.js";
import type { HostElements } from "./types.js";

/** The size of a `__local` argument. `cl.local` makes one. */
export class LocalMemory {
  /** The size for each work-group. */
  readonly bytes: number;

  /** @internal */
  constructor(bytes: number) {
    this.bytes = bytes;
  }
}

/** An argument for a `__local` pointer: this many bytes for each group. */
export const local = define(
  "local",
  ["operand"],
  (bytes: number): LocalMemory => new LocalMemory(checkWhole("bytes", bytes, 1)),
);

/** An argument of a kernel in OpenCL C. A short list is a vector such as `float4`, and a struct takes its bytes. */
export type ProgramArgument = NDArray | HostElements | RealScalar | readonly (number | bigint)[] | LocalMemory;

function byValue(wants: string, { lanes }: KernelParameter, dtype: RealDType, arg: unknown): HostElements {
  const numbers: unknown[] =
    lanes > 1 && (Array.isArray(arg) || dtypeOfTypedArray(arg)) ? [...(arg as unknown[])] : [arg];
  if (numbers.length !== lanes || !numbers.every(isRealScalar)) {
    const got = Array.isArray(arg) ? `[${arg}]` : describeValue(arg);
    throw new TypeError(`${wants} takes ${lanes > 1 ? `a list of ${lanes} numbers` : "a number"}; got ${got}.`);
  }
  // A vector of three takes the room of four.
  const bytes = hostArrayOf(dtype, lanes === 3 ? 4 : lanes);
  numbers.forEach((given, lane) => {
    const number = typeof given === "boolean" ? Number(given) : given;
    if (isInteger(dtype) && !fitsInteger(number, dtype)) throw new DTypeError(`${wants} can't hold ${number}.`);
    bytes[lane] = is64BitInteger(dtype) ? BigInt(number) : Number(number);
  });
  return bytes;
}

/** Gives an array for a pointer, a count of bytes for local memory, and else the value's bytes. */
export function convertArgument(
  subject: string,
  parameter: KernelParameter,
  arg: unknown,
): NDArray | HostElements | number {
  const { name, typeName, space, dtype } = parameter;
  const wants = `${subject}: \`${typeName} ${name}\``;
  if (space === "local") {
    if (arg instanceof LocalMemory) return arg.bytes;
    throw new TypeError(`${wants} is local memory. Pass its size, as in cl.local(1024); got ${describeValue(arg)}.`);
  }
  if (space === "value") {
    if (dtype) return byValue(wants, parameter, dtype, arg);
    if (dtypeOfTypedArray(arg)) return arg as HostElements;
    throw new TypeError(
      `${wants} has a type of the source's own. Pass its bytes in a typed array; got ${describeValue(arg)}.`,
    );
  }
  if (!typeName.includes("*") && /^(image|sampler|pipe)/.test(typeName))
    throw new TypeError(`${wants} is not supported. Use a pointer.`);
  const given = arg instanceof NDArray ? storedTypeOf(arg.dtype) : dtypeOfTypedArray(arg);
  if (!given) throw new TypeError(`${wants} takes an NDArray or a typed array; got ${describeValue(arg)}.`);
  if (dtype && given !== dtype) {
    throw new DTypeError(
      `${wants} takes ${dtype} elements, not ${arg instanceof NDArray && isHalf(arg.dtype) ? arg.dtype : given}. Pass a ${DTYPES[dtype].Host.name}, or use astype("${dtype}").`,
    );
  }
  return arg as NDArray | HostElements;
}
