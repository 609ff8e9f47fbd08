// Positions from the front of an axis, whose length is the node's number. A negative index counts from the end. One that
// is out of range is reported and becomes 0, so that whatever reads with it stays inside its array.

import { type DType, is64BitInteger, isSigned } from "../core/dtype.js";
import { IndexError } from "../core/errors.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const outOfRange = (index: number | bigint, length: number | bigint): IndexError =>
  new IndexError(`Index ${index} is out of range for an axis of length ${length}.`);

const notCounted = (value: bigint, length: number | bigint): IndexError =>
  new IndexError(
    value < 0
      ? `bincount: ${value} is negative, and only values from 0 on can be counted.`
      : `bincount: ${value} is out of range for a length of ${length}. Give a greater length, or none.`,
  );

/** A negative one is out of range too if they are "strict", or the "bins" of a `bincount`. */
type Kind = "index" | "strict" | "bins";

export const checkIndexParams = sharedParams((from: DType, dtype: "int32" | "int64", kind: Kind = "index") => ({
  dtype,
  mayFail: true,
  from,
  kind,
}));

export const checkIndex = pointwise<ReturnType<typeof checkIndexParams>>("take", ({ from, dtype, kind }) => {
  const [signed, unsigned] =
    is64BitInteger(from) || dtype === "int64" ? (["int64", "uint64"] as const) : (["int32", "uint32"] as const);
  return {
    cost: 1,
    scalarTypes: [signed],
    explainFault: (_, index, [length] = []) => (kind === "bins" ? notCounted : outOfRange)(index, length),
    emit({ args: [[index]], scalars: [length], fail }) {
      const given = index.cast(signed);
      const position = isSigned(from) && kind === "index" ? given.lt(0).select(given.add(length), given) : given;
      const isOutside = position.cast(unsigned).ge(length.cast(unsigned));
      fail(isOutside, index);
      return [isOutside.select(0, position).cast(dtype)];
    },
  };
});
