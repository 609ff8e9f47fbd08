// Shapes: their sizes, strides and text.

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
