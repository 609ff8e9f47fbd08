// The two steps of a binary search for each window's median, which finds its sort key one bit at a time.

import { bytesOf, signedOfBytes, unsignedOfBytes } from "../../core/dtype.js";
import { primitive } from "../../graph/primitive.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";
import { fromKey, keyOf } from "../../routines/order/keys.js";
import { type Extent, tap, walkOver } from "./window.js";

export const keyTypeOf = (dtype: ScalarType): ScalarType => unsignedOfBytes(bytesOf(dtype));
export const topBitOf = (dtype: ScalarType): bigint => 1n << BigInt(8 * bytesOf(dtype) - 1);

/** The search counts up from 0 in unsigned integers, and sort keys are signed. */
const signedKey = (trial: Value): Value => trial.xor(topBitOf(trial.type)).cast(signedOfBytes(bytesOf(trial.type)));

/** Counts the pixels whose keys are below input 1, in each window of the params' size. With a NaN among them, it gives 0. */
export const countBelow = primitive<Extent>({
  name: "countBelow",
  kind: "reduction",
  type: ([, { shape }]) => ({ shape, dtype: "uint16" }),
  lower(_, extent) {
    const { length, places } = walkOver(extent);
    const combine = (a: State, b: State): State => [a[0].add(b[0]), a[1].or(b[1])];
    return {
      kind: "reduce",
      name: "median",
      length,
      reads: (at, position) => [{ input: 1, at }, ...places(position).map(([y, x]) => tap(at, y, x))],
      reducer: {
        types: ["uint16", "bool"],
        identity: [0, 0],
        lift: ([[trial], ...pixels]) =>
          pixels
            .map(([pixel]): State => [keyOf(pixel).lt(signedKey(trial)).cast("uint16"), pixel.isNaN()])
            .reduce(combine),
        combine,
        finish: ([count, hasNaN]) => [hasNaN.select(0, count)],
      },
    };
  },
});

export const narrowParams = sharedParams((pixelType: ScalarType, area: number, last: boolean) => ({
  dtype: last ? pixelType : keyTypeOf(pixelType),
  pixelType,
  area,
  last,
}));

/** Clears `bit` if too many pixels are below the trial, and sets the next. The last step gives the pixel. */
export const narrow = pointwise<ReturnType<typeof narrowParams>>("median", ({ pixelType, area, last }) => ({
  cost: 4,
  scalarTypes: [keyTypeOf(pixelType)],
  emit({ args: [[trial], [count]], scalars: [bit] }) {
    const key = count.gt(area >> 1).select(trial.xor(bit), trial);
    return [last ? fromKey(signedKey(key), pixelType) : key.or(bit.shr(1))];
  },
}));
