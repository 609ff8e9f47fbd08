// What a sorting network moves about: numbers that order the elements of a row stably, and lead back to them.
// A network is not stable itself, so elements that are equal but can be told apart carry their positions.
import { bytesOf, integerRange, isComplex, isFloat, type Precision, signedOfBytes } from "../../core/dtype.js";
import type { Lanes, RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Index } from "../../graph/symbolic.js";
import type { ScalarType } from "../../ir/kernel.js";
import { unless } from "../../ir/maths/floats.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { fromKey, INFINITY_BITS, type Keys, keyBytesOf, keysOf, type Ordering } from "./keys.js";

/** The keys of float32 leave room for the positions of zeros and of NaNs in a row of this length. */
export const MAX_RECORDS = 2 ** 21;

export interface Records {
  readonly types: readonly ScalarType[];
  /** The record of an element of the input. With `lanes`, the position is the first of several. */
  read(k: RoutineKernel, row: Index, position: Value, lanes?: Lanes): Keys;
  /** The result's element for a record of this row. */
  result(k: RoutineKernel, row: Index, record: Keys): Element;
}

export function recordsOf(plan: RoutinePlan, { origins, descending }: Ordering): Records {
  const [{ shape, dtype }] = plan.inputs;
  const elementAt = (k: RoutineKernel, row: Index, position: Value, lanes?: Lanes): Element =>
    k.read(0, [row, k.index(position, shape[1], lanes)]);
  const widths = keyBytesOf(dtype).map((bytes): ScalarType => (bytes > 4 ? "int64" : "int32"));
  const made = (
    types: ScalarType[],
    make: (keys: Keys, position: Value) => Keys,
    result: Records["result"],
  ): Records => ({
    types,
    read(k, row, first, lanes): Keys {
      const count = lanes?.count ?? 1;
      const keys = keysOf(elementAt(k, row, first, lanes), descending).map((key) => key.splat(count));
      return make(keys, first.plus(k.b.ramp(first.type, count)));
    },
    result,
  });

  const isCpu = plan.traits.schedule === "cpu";
  if (origins || descending || isComplex(dtype)) {
    const result: Records["result"] = (k, row, record) => {
      const position = record[record.length - 1].cast("int32");
      return origins ? [position] : elementAt(k, row, position);
    };
    // A key and a position fill a float64 exactly, and a CPU's vectors have a minimum of those but none of int64.
    if (widths.join() === "int32" && isCpu && plan.traits.float64)
      return made(
        ["float64"],
        ([key], position) => [key.cast("float64").mul(MAX_RECORDS).add(position.cast("float64"))],
        (k, row, [record]) =>
          result(k, row, [
            record.sub(
              record
                .mul(1 / MAX_RECORDS)
                .floor()
                .mul(MAX_RECORDS),
            ),
          ]),
      );
    if (widths.join() === "int32")
      return made(["int64"], ([key], position) => [key.cast("int64").shl(32).or(position.cast("int64"))], result);
    // A CPU compares vectors of one width without converting their masks.
    const types = [...widths, "int32" as const].map((type) => (isCpu ? widths[widths.length - 1] : type));
    return made(types, (keys, position) => [...keys, position].map((key, own) => key.cast(types[own])), result);
  }

  const type = dtype as ScalarType;
  if (!isFloat(dtype))
    return made(
      widths,
      (keys) => keys,
      (_, __, [key]) => [fromKey(key.cast(signedOfBytes(bytesOf(dtype))), type)],
    );

  // Positive keys move up, which leaves the zeros a key for each position. The NaNs have theirs past infinity's.
  const firstNaN = INFINITY_BITS[dtype as Precision] + BigInt(MAX_RECORDS) + 1n;
  const [, keyOfNaN] = integerRange(widths[0]);
  return made(
    widths,
    ([key], position) => {
      const shifted = key.add(key.gt(0).select(key.like(MAX_RECORDS), 0));
      const wasNaN = key.eq(keyOfNaN);
      return [wasNaN.or(key.eq(0)).select(wasNaN.select(key.like(firstNaN), 0).add(position.cast(key.type)), shifted)];
    },
    (k, row, [record]) => {
      const [wasNaN, isZero] = [record.ge(firstNaN), record.ge(0).and(record.lt(MAX_RECORDS))];
      const usual = fromKey(record.sub(record.gt(0).select(record.like(MAX_RECORDS), 0)), type);
      return unless(k.b, wasNaN.or(isZero), [usual], () =>
        elementAt(k, row, wasNaN.select(record.sub(firstNaN), isZero.select(record, 0)).cast("int32")),
      );
    },
  );
}

/** It sorts behind all records of elements, or is equal to them. */
export const paddingOf = ({ b }: RoutineKernel, { types }: Records, lanes = 1): Keys =>
  types.map((type) => b.constant(type, isFloat(type) ? Infinity : integerRange(type)[1], lanes));

export const recordBytesOf = ({ types }: Records): number => types.reduce((sum, type) => sum + bytesOf(type), 0);
