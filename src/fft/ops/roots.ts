// Roots of unity, from positions.

import { type DType, type FloatDType, partOf } from "../../core/dtype.js";
import { type Formula, pointwise, sharedParams } from "../../ops/pointwise.js";
import { unitRoot } from "../../routines/fft/butterflies.js";

/** `exp(-2 pi i * k / n)` at position `k`. The node's number is `n`. */
const powers = (type: FloatDType): Formula => ({
  cost: 50,
  scalarTypes: ["int64"],
  emit: ({ args: [[k]], scalars: [n] }) => unitRoot(k, n.cast(k.type), type),
});

/**
 * `exp(-direction * pi i * j^2 / n)`, where `j` is the distance from position 0 round a circle, and 0 from `j = n` on.
 * The node's numbers are `n`, the circle's length and the direction.
 */
const chirp = (type: FloatDType): Formula => ({
  name: "chirp",
  cost: 80,
  scalarTypes: ["int64", "int64", type],
  emit({ args: [[index]], scalars: [n, circle, direction] }) {
    const position = index.cast("int64");
    const distance = position.min(circle.sub(position));
    const [j, period] = [distance, n.mul(2)].map((value) => value.cast("uint64"));
    const [re, im] = unitRoot(j.mul(j).rem(period).cast("int64"), n.mul(2), type);
    return [re, im.mul(direction)].map((part) => distance.lt(n).select(part, 0));
  },
});

const FORMULAS = { powers, chirp };

export type RootKind = keyof typeof FORMULAS;

export const rootsParams = sharedParams((kind: RootKind, dtype: DType, from: DType) => ({ dtype, kind, from }));

export const roots = pointwise<ReturnType<typeof rootsParams>>("roots", ({ kind, dtype }) =>
  FORMULAS[kind](partOf(dtype) as FloatDType),
);
