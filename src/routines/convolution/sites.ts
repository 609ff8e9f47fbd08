// Reading and writing a convolution's elements in a kernel, where some of them are padding.

import { type Shape, sizeOf } from "../../core/shape.js";
import type { RoutineKernel } from "../../graph/routine.js";
import { type Coords, unflatten } from "../../graph/symbolic.js";
import type { Element } from "../../ir/ops/complex.js";
import { allOf, type Value } from "../../ir/value.js";
import type { Place } from "../products/segments.js";
import type { Site } from "./implicit.js";

const hits = (misses: readonly Value[]): Value => allOf(misses.map((miss) => miss.eq(0)));

export const masked = (element: Element, misses: readonly Value[]): Element =>
  misses.length > 0 ? element.map((part) => hits(misses).select(part, 0)) : element;

export const readSite = (k: RoutineKernel, input: number, { at, misses }: Site): Element =>
  masked(k.read(input, at), misses.map(k.valueAt));

/** Calls `write` unless the site is past an edge. */
export function ifInside(k: RoutineKernel, { at, misses }: Site, write: (at: Coords) => void): void {
  if (misses.length === 0) write(at);
  else k.b.if(hits(misses.map(k.valueAt)), () => write(at));
}

/** The position along some axes that a place stands for. */
export function coordsAt(k: RoutineKernel, { first, lanes, segment }: Place, shape: Shape): Coords {
  if (!segment) return unflatten(k.index(first, sizeOf(shape), lanes), shape);
  const leading = shape.slice(0, -1);
  return [...coordsAt(k, { first: segment.number }, leading), k.index(segment.offset, shape[leading.length], lanes)];
}
