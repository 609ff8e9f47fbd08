// The same bytes as elements of another dtype, which is the params. The last axis takes up any difference in size.
// Neither dtype is bool.
import { bytesOf, type DType, partCount, storedTypeOf, unsignedOfBytes } from "../core/dtype.js";
import { range, stridesOf } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import type { MapRule } from "../graph/rule.js";
import { type Element, select } from "../ir/ops/complex.js";
import { fromStored, toStored } from "../ir/ops/half.js";
import type { Value } from "../ir/value.js";

const groupsOf = <T>(all: readonly T[], size: number): T[][] =>
  range(all.length / size).map((k) => all.slice(k * size, (k + 1) * size));

/** Unsigned integers, split or joined into those of another size, with the low bytes first. */
function resized(words: readonly Value[], bytes: number): Value[] {
  const [own, type] = [bytesOf(words[0].type), unsignedOfBytes(bytes)];
  if (own >= bytes) return words.flatMap((word) => range(own / bytes).map((k) => word.shr(8 * bytes * k).cast(type)));
  return groupsOf(words, bytes / own).map((group) =>
    group.map((word, k) => word.cast(type).shl(8 * own * k)).reduce((low, high) => low.or(high)),
  );
}

function reinterpreted(elements: readonly Element[], from: DType, to: DType): Element[] {
  const [source, target] = [storedTypeOf(from), storedTypeOf(to)];
  const words = elements.flat().map((part) => toStored(part, from).bitcast(unsignedOfBytes(bytesOf(source))));
  const parts = resized(words, bytesOf(target)).map((word) => fromStored(word.bitcast(target), to));
  return groupsOf(parts, partCount(to));
}

function ruleFor(from: DType, to: DType): Pick<MapRule, "cost" | "reads" | "indices" | "emit"> {
  const ratio = bytesOf(to) / bytesOf(from);
  if (ratio === 1) return { cost: 0, emit: ({ args }) => reinterpreted(args, from, to)[0] };
  if (ratio > 1)
    return {
      cost: 2 * ratio,
      reads: (at) => range(ratio).map((k) => ({ input: 0, at: at.with(-1, at[at.length - 1].times(ratio).plus(k)) })),
      emit: ({ args }) => reinterpreted(args, from, to)[0],
    };
  return {
    cost: 2 / ratio,
    reads: (at) => [{ input: 0, at: at.with(-1, at[at.length - 1].div(1 / ratio)) }],
    indices: (at) => [at[at.length - 1].mod(1 / ratio)],
    emit: ({ args, indices: [place] }) =>
      reinterpreted(args, from, to).reduce((chosen, piece, k) => select(place.eq(k), piece, chosen)),
  };
}

export const bitcast = primitive<DType>({
  name: "bitcast",
  kind: "other",
  type: ([{ shape, dtype: from }], dtype) => ({
    shape: shape.map((length, axis) =>
      axis === shape.length - 1 ? (length * bytesOf(from)) / bytesOf(dtype) : length,
    ),
    dtype,
  }),
  lower: ([{ dtype: from }], to) => ({ kind: "map", name: "view", sameBytes: true, ...ruleFor(from, to) }),
  interpret(tape) {
    const [result, source] = [tape.result(), tape.input(0)];
    tape.copy({ ...source, block: result.block, offset: 0, strides: stridesOf(source.shape) }, source);
    return result;
  },
});
