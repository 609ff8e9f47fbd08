// What a rank says before it moves an array: the call that it is in, and the array's dtype and shape.
import { ALL_DTYPES, bytesOf } from "../core/dtype.js";
import { MAX_RANK, sizeOf } from "../core/shape.js";
import type { ArrayType } from "../graph/primitive.js";

export interface Envelope extends ArrayType {
  /** With the arguments that all ranks must agree on, as in `gather to rank 0`. */
  readonly call: string;
}

const CALL_BYTES = 48;
export const ENVELOPE_BYTES = CALL_BYTES + 8 * (2 + MAX_RANK);

/** Stands in where a rank has no array to give. */
export const NO_ARRAY: ArrayType = { dtype: "bool", shape: [0] };

export const bytesIn = ({ dtype, shape }: ArrayType): number => bytesOf(dtype) * sizeOf(shape);

/** The byte at which each part starts when they are joined, and the total. */
export function boundsOf(parts: readonly ArrayType[]): number[] {
  const bounds = [0];
  for (const [k, part] of parts.entries()) bounds.push(bounds[k] + bytesIn(part));
  return bounds;
}

export function seal({ call, dtype, shape }: Envelope): Uint8Array {
  const buffer = new ArrayBuffer(ENVELOPE_BYTES);
  Buffer.from(buffer).write(call.padEnd(CALL_BYTES), 0, CALL_BYTES);
  const numbers = new Float64Array(buffer, CALL_BYTES);
  numbers.set([ALL_DTYPES.indexOf(dtype), shape.length, ...shape]);
  return new Uint8Array(buffer);
}

export function unseal({ buffer }: Uint8Array, position = 0): Envelope {
  const start = position * ENVELOPE_BYTES;
  const numbers = new Float64Array(buffer, start + CALL_BYTES);
  const call = Buffer.from(buffer, start, CALL_BYTES).toString().trimEnd();
  return { call, dtype: ALL_DTYPES[numbers[0]], shape: [...numbers.subarray(2, 2 + numbers[1])] };
}
