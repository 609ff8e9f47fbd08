// Shapes and sizes: strides, rounding to multiples and powers of two, and text for messages.

/** The length of each axis. */
export type Shape = readonly number[];

export const MAX_RANK = 32;

export const showShape = (shape: Shape): string => `[${shape.join(", ")}]`;

/** 0, 1, ..., count - 1. */
export function range(count: number): number[] {
  const values: number[] = [];
  for (let i = 0; i < count; i++) values.push(i);
  return values;
}

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/** Row-major strides, in elements. */
export function stridesOf(shape: Shape): number[] {
  const strides: number[] = new Array(shape.length);
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
  return strides;
}

export const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

/** At least 1. */
export const powerOfTwoAbove = (value: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, value)));

/** At least 1. */
export const powerOfTwoBelow = (value: number): number => 2 ** Math.floor(Math.log2(Math.max(1, value)));

/** From 0 to `by - 1`, also for a negative value. */
export const modulo = (value: number, by: number): number => ((value % by) + by) % by;

export const showMiB = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MiB`;

export const gcd = (a: number, b: number): number => (b === 0 ? Math.abs(a) : gcd(b, a % b));
