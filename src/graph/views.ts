// The rules that only move elements about.
import type { Shape } from "../core/shape.js";
import { type MapRule, type Rule, ruleFor, uniqueRule } from "./rule.js";
import { broadcastCoords, type Coords, flatten, type Index, unflatten, ZERO } from "./symbolic.js";

export const PAD_MODES = ["constant", "edge", "reflect", "symmetric", "wrap"] as const;
export type PadMode = (typeof PAD_MODES)[number];

/** A view whose element `at` is its input's at `source(at)`. */
export const view = (source: (at: Coords, offsets: Coords) => Coords, more?: Partial<MapRule>): MapRule => ({
  kind: "map",
  name: "view",
  cost: 0,
  reads: (at, offsets) => [{ input: 0, at: source(at, offsets) }],
  ...more,
});

const SAME = uniqueRule(view((at) => at, { sameBytes: true }));

export const reshapeRule = (from: Shape, to: Shape): Rule =>
  from === to
    ? SAME
    : ruleFor(`reshape ${from} ${to}`, () => view((at) => unflatten(flatten(at, to), from), { sameBytes: true }));

export const broadcastRule = (from: Shape): Rule =>
  ruleFor(`broadcast ${from}`, () => view((at) => broadcastCoords(at, from)));

export const transposeRule = (axes: readonly number[]): Rule =>
  ruleFor(`transpose ${axes}`, () => view((at) => axes.map((_, axis) => at[axes.indexOf(axis)])));

export const tileRule = (from: Shape): Rule =>
  ruleFor(`tile ${from}`, () =>
    view((at) => at.slice(at.length - from.length).map((index, axis) => index.mod(from[axis]))),
  );

export const repeatRule = (axis: number, count: number): Rule =>
  ruleFor(`repeat ${axis} ${count}`, () => view((at) => at.with(axis, at[axis].div(count))));

/** Its offsets are how far ahead it reads along each of `axes`. */
export const rollRule = (from: Shape, axes: readonly number[]): Rule =>
  ruleFor(`roll ${from} ${axes}`, () =>
    view(
      (at, offsets) =>
        at.map((index, axis) =>
          axes.includes(axis) ? index.plus(offsets[axes.indexOf(axis)]).mod(from[axis]) : index,
        ),
      {
        offsetLimits: axes.map((axis) => from[axis] - 1),
      },
    ),
  );

export const diagonalRule = (row: number, column: number): Rule =>
  ruleFor(`diagonal ${row} ${column}`, () => view(([index]) => [index.plus(row), index.plus(column)]));

/** The element that stands for `index` when an axis of `length` goes on past its ends. */
export function extend(index: Index, length: number, mode: Exclude<PadMode, "constant">): Index {
  const last = length - 1;
  if (length === 1) return ZERO;
  if (mode === "edge" || (index.min >= 0 && index.max <= last)) return index.clamp(0, last);
  if (mode === "wrap") return index.mod(length);
  // Mirrors are written with clamps, since those vanish for vectors that are inside the array.
  const overhang = mode === "symmetric" ? 1 : 0;
  const near = index.min >= -last && index.max <= 2 * last;
  const position = near ? index : index.mod(2 * (last + overhang));
  return position
    .clamp(0, last)
    .plus(position.clamp(-overhang, last + overhang))
    .minus(position);
}

/** `before` is the padding ahead of each axis. With "constant", input 1 is the value. */
export function padRule(from: Shape, before: readonly number[], mode: PadMode): Rule {
  const inner = (at: Coords): Coords => at.map((index, axis) => index.minus(before[axis]));
  return ruleFor(`pad ${from} ${before} ${mode}`, () => {
    if (mode !== "constant") return view((at) => inner(at).map((index, axis) => extend(index, from[axis], mode)));
    return {
      kind: "choose",
      name: "pad",
      choose: (at) => ({
        bounds: inner(at).map((index, axis) => ({ index, low: 0, high: from[axis] - 1 })),
        inside: { input: 0, at: inner(at) },
        outside: { input: 1, at: [] },
      }),
    };
  });
}

/** Joins two arrays, the first of which has `length` along `axis`. */
export const concatRule = (axis: number, length: number): Rule =>
  ruleFor(`concat ${axis} ${length}`, () => ({
    kind: "choose",
    name: "concat",
    choose: (at) => ({
      bounds: [{ index: at[axis], low: 0, high: length - 1 }],
      inside: { input: 0, at },
      outside: { input: 1, at: at.with(axis, at[axis].minus(length)) },
    }),
  }));
