// The rules of the operations that move elements about. All of them are linear.

import { bind, reshaped } from "../../array/bind.js";
import { filled, positions, strided } from "../../array/fill.js";
import type { NDArray } from "../../array/ndarray.js";
import { sliceOf } from "../../array/selection.js";
import type { PlacedType } from "../../array/transforming.js";
import { isHalf, storedTypeOf } from "../../core/dtype.js";
import { range, sameShape, sizeOf } from "../../core/shape.js";
import { where } from "../../numpy/choosing.js";
import { add, eq, ge, lt, maximum } from "../../numpy/elementwise.js";
import { gatherAlong } from "../../numpy/index-arrays.js";
import { sum } from "../../numpy/reductions.js";
import { addRows, type Job } from "../../numpy/scatter-add.js";
import { flatten, reshape, transpose } from "../../numpy/shapes.js";
import { bitcast } from "../../ops/bitcast.js";
import { concat } from "../../ops/concat.js";
import { gather } from "../../ops/gather.js";
import { mapAxes } from "../../ops/map-axes.js";
import { pad } from "../../ops/pad.js";
import type { Region } from "../../ops/region.js";
import { reshape as reshapeOp } from "../../ops/reshape.js";
import { roll } from "../../ops/roll.js";
import { scatter } from "../../ops/scatter.js";
import { slice } from "../../ops/slice.js";
import { stopGradient } from "../../ops/stop-gradient.js";
import { update } from "../../ops/update.js";
import { aligned, allMapped, type Entry, linear, noDerivative, rules, type Use, zerosOf } from "../rule.js";

/** Below this share of an array, a slice's cotangent is added in place. A larger one fuses better as a whole array. */
const SMALL_SLICE = 1 / 4;

const nodesOf = (...arrays: NDArray[]) => arrays.map(({ node }) => node);

/** Adds up the rows of `ct`, each of `width` elements, at these rows of an array of zeros. */
function addedAt(type: PlacedType, rows: NDArray, ct: NDArray, width: number): NDArray {
  const zeros = zerosOf({ ...type, shape: [sizeOf(type.shape) / width, width] });
  const total = addRows({ name: "scatterAdd", skips: false }, zeros, flatten(rows), reshape(ct, [-1, width]));
  return reshape(total, type.shape);
}

/** For any operation that only copies elements: applied to positions, it says where each came from. */
function backToSources(use: Use, ct: NDArray): NDArray {
  const [type] = use.types;
  return addedAt(type, use.again(positions(type.shape, type.placement), ...use.inputs.slice(1)), ct, 1);
}

const withRows = ({ shape, spans }: Region, size: number): Region => ({
  shape: [size, ...shape],
  spans: [
    { axis: 0, step: 1, lowest: 0 },
    ...spans.map((span) => (span.axis < 0 ? span : { ...span, axis: span.axis + 1 })),
  ],
});

const shifted = (axes: readonly number[]): number[] => axes.map((axis) => axis + 1);

/** Positions in each row, as positions in all rows together. */
export const acrossRows = (places: NDArray, length: number): NDArray =>
  add(
    places,
    strided(
      places.shape.map((own, axis) => (axis === 0 ? own : 1)),
      places.shape.map((_, axis) => (axis === 0 ? length : 0)),
      0,
      places.shape[0] * length,
      places.node.placement,
    ),
  );

export const layoutRules = (): Entry[] => [
  rules(stopGradient, {
    jvp: () => undefined,
    batch: ({ inputs: [{ node }] }) => bind(stopGradient, node.shape, [node]),
  }),
  rules(reshapeOp, {
    jvp: linear,
    transpose: ({ types: [{ shape, placement }] }, ct) => reshaped(ct, shape, placement),
    batch: ({ inputs: [x], params, operation }, _, size) =>
      reshaped(x, [size, ...params], operation.types?.([x.node])[0].placement),
  }),
  rules(bitcast, {
    // Only a complex number and its two parts are the same numbers.
    jvp: (use, tangents, { dtype }) =>
      storedTypeOf(dtype) === storedTypeOf(use.types[0].dtype) && !isHalf(dtype)
        ? linear(use, tangents)
        : noDerivative("A view as another float type", "Convert with astype."),
    transpose: ({ types: [{ dtype }] }, ct) => bind(bitcast, dtype, [ct.node]),
    batch: (use) => use.again(...use.inputs),
  }),
  rules(mapAxes, {
    jvp: linear,
    transpose(use, ct) {
      const { shape } = use.types[0];
      const kept = use.params.follows.filter((_, k) => shape[k] > 1);
      if (new Set(kept).size < kept.length) return backToSources(use, ct);
      const axis = range(ct.ndim).filter((k) => !kept.includes(k));
      const total = axis.length > 0 ? sum(ct, { axis }) : ct;
      const order = kept.map((own) => kept.filter((other) => other < own).length);
      return reshape(order.every((own, k) => own === k) ? total : transpose(total, order), shape);
    },
    batch: ({ inputs: [x], params: { shape, follows } }, _, size) =>
      bind(mapAxes, { shape: [size, ...shape], follows: [0, ...shifted(follows)] }, [x.node]),
  }),
  rules(slice, {
    jvp: linear,
    transpose: ({ params, numbers, types }, ct) => bind(update, params, nodesOf(zerosOf(types[0]), ct), numbers),
    transposeOnto: (use, ct, total) =>
      ct.size < total.size * SMALL_SLICE
        ? bind(update, use.params, nodesOf(total, add(use.again(total), ct)), use.numbers)
        : undefined,
    batch: ({ inputs: [x], params, numbers }, _, size) => bind(slice, withRows(params, size), [x.node], numbers),
  }),
  rules(update, {
    jvp: linear,
    transpose: (use, ct) => [
      use.inputs[0] ? undefined : use.again(ct, zerosOf({ ...use.types[1], shape: [] })),
      use.inputs[1] ? undefined : bind(slice, use.params, [ct.node], use.numbers),
    ],
    batch(use, mapped, size) {
      const value = mapped[1] ? aligned(use.inputs[1], use.params.shape.length) : use.inputs[1];
      return bind(update, withRows(use.params, size), nodesOf(allMapped(use, mapped, size)[0], value), use.numbers);
    },
  }),
  rules(concat, {
    jvp: linear,
    transpose: ({ params: axis, types: [{ shape }] }, ct) =>
      [`:${shape[axis]}`, `${shape[axis]}:`].map((part) => sliceOf(ct, [...Array(axis).fill(":"), part])),
    batch: (use, mapped, size) => bind(concat, use.params + 1, nodesOf(...allMapped(use, mapped, size))),
  }),
  rules(roll, {
    jvp: linear,
    transpose: ({ params: axis, numbers: [ahead] }, { node }) =>
      bind(roll, axis, [node], [(node.shape[axis] - Number(ahead)) % node.shape[axis]]),
    batch: ({ inputs: [x], params, numbers }) => bind(roll, params + 1, [x.node], numbers),
  }),
  rules(pad, {
    jvp: linear,
    transpose: backToSources,
    batch: ({ inputs: [x], params: { shape, before, mode } }, _, size) =>
      bind(pad, { shape: [size, ...shape], before: [0, ...before], mode }, [x.node]),
  }),
  rules(gather, {
    jvp: linear,
    transpose(use, ct) {
      const [{ picked, follows, shape, rank }, [type], rows] = [use.params, use.types, use.inputs[1]];
      const takesRows =
        picked.length === 1 &&
        picked[0] === 0 &&
        rows.ndim === rank &&
        sameShape(shape, [...rows.shape, ...type.shape.slice(1)]) &&
        follows.every((axis, k) => k === 0 || axis === rank + k - 1);
      return takesRows ? addedAt(type, rows, ct, ct.size / rows.size) : backToSources(use, ct);
    },
    batch({ inputs: [x, ...places], params: { shape, picked, follows, rank } }, mapped, size) {
      const inputs = [
        mapped[0] ? x : reshape(x, [1, ...x.shape]),
        ...places.map((each, k) => (mapped[k + 1] ? aligned(each, rank) : each)),
      ];
      const params = {
        shape: [size, ...shape],
        picked: shifted(picked),
        follows: [0, ...shifted(follows)],
        rank: rank + 1,
      };
      return bind(gather, params, nodesOf(...inputs));
    },
  }),
  rules(scatter, {
    jvp: linear,
    transpose(use, ct) {
      const [target, places, values] = use.inputs;
      const from = (array: NDArray): NDArray => gatherAlong(flatten(array), places, 0);
      const ofValues = (): NDArray => {
        if (use.params.distinct) return from(ct);
        // Where a position repeats, only the last value counts.
        const turns = positions(places.shape, ct.node.placement);
        const winners = use.again(filled(ct.shape, 0, turns.dtype, ct.node.placement), places, turns);
        return where(eq(from(winners), turns), from(ct), 0);
      };
      return [
        target ? undefined : use.again(ct, places, zerosOf(use.types[2])),
        undefined,
        values ? undefined : ofValues(),
      ];
    },
    batch(use, mapped, size) {
      const [target, places, values] = allMapped(use, mapped, size);
      return use.again(target, acrossRows(places, target.size / size), values);
    },
  }),
  rules<[Job]>("addRows", {
    jvp: linear,
    transpose({ inputs: [, rows], params: [{ skips }] }, ct) {
      if (!skips) return [ct, undefined, gatherAlong(ct, rows, 0)];
      return [ct, undefined, where(reshape(ge(rows, 0), [-1, 1]), gatherAlong(ct, maximum(rows, 0), 0), 0)];
    },
    batch(use, mapped, size) {
      const [target, rows, values] = allMapped(use, mapped, size);
      const [, length, width] = target.shape;
      const places = use.params[0].skips ? where(lt(rows, 0), -1, acrossRows(rows, length)) : acrossRows(rows, length);
      return reshape(
        use.again(reshape(target, [-1, width]), flatten(places), reshape(values, [-1, width])),
        target.shape,
      );
    },
  }),
];
