// Random arrays as a function of position: element `i` of a draw comes from the Philox block that holds its share.

import type { DType, FloatDType, IntegerDType } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { ScalarType } from "../../ir/kernel.js";
import { type Block, normalsFrom, philox, uniformFrom } from "../../ir/philox.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";

interface Sampler {
  readonly name: string;
  readonly type: ScalarType;
  /** How many samples one block of 128 bits gives: 1, 2 or 4. */
  readonly perBlock: number;
  /** In additions for each sample, roughly. */
  readonly cost: number;
  readonly parameterTypes: readonly ScalarType[];
  samples(block: Block, parameters: readonly Value[]): readonly Value[];
}

function uniformSampler(type: FloatDType): Sampler {
  const perBlock = type === "float32" ? 4 : 2;
  return {
    name: "uniform",
    type,
    perBlock,
    cost: 80 / perBlock,
    parameterTypes: [],
    samples: (block) =>
      type === "float32"
        ? block.map((word) => uniformFrom(type, word))
        : [uniformFrom(type, block[0], block[1]), uniformFrom(type, block[2], block[3])],
  };
}

function normalSampler(type: FloatDType): Sampler {
  const uniform = uniformSampler(type);
  return {
    ...uniform,
    name: "normal",
    cost: uniform.cost + 40,
    samples(block) {
      const u = uniform.samples(block, []);
      return range(u.length / 2).flatMap((pair) => normalsFrom(u[2 * pair], u[2 * pair + 1]));
    },
  };
}

/**
 * The least value plus `floor(fraction * count)`, for a fraction of 64 bits or, if `count` is over 2^32, of 128. No
 * value's chance is off by more than one part in 2^32. The parameters are the least value and `count`, as
 * `high * 2^32 + low`.
 */
function integerSampler(type: IntegerDType, wide: boolean): Sampler {
  const words = wide ? 4 : 2;
  return {
    name: wide ? "wide_integers" : "integers",
    type,
    perBlock: 4 / words,
    cost: 30 * words,
    parameterTypes: ["uint64", "uint64", "uint64"],
    samples: (block, [least, high, low]) =>
      range(4 / words).map((sample) => {
        const fraction = block.slice(sample * words, (sample + 1) * words).map((word) => word.cast("uint64"));
        const scaled = fraction.reduce((carry, word) => {
          if (!wide) return word.mul(low).add(carry).shr(32);
          const lower = word.mul(low).add(carry.and(0xffffffff));
          return word.mul(high).add(carry.shr(32)).add(lower.shr(32));
        }, least.like(0));
        return scaled.add(least).cast(type);
      }),
  };
}

/** The samples at `position`, given those of any block. */
function samplesAt(
  b: Builder,
  sampler: Sampler,
  position: Value,
  samplesOf: (block: Value) => readonly Value[],
): Value {
  const { perBlock } = sampler;
  const { lanes } = position;
  const blockOf = (of: Value): Value => of.shr(Math.log2(perBlock));
  const pickFrom = (samples: readonly Value[]): Value => {
    const place = position.and(perBlock - 1);
    return samples.reduce((chosen, sample, own) => place.eq(own).select(sample, chosen));
  };
  const laneByLane = (): Value => pickFrom(samplesOf(blockOf(position)));
  if (perBlock === 1 || lanes === 1) return laneByLane();

  // Nearly always the lanes are neighbours that start where a block does, so each block has to be computed only once.
  const start = position.lane(0).and(-Math.min(lanes, perBlock));
  const together = (): Value => {
    if (lanes < perBlock) return pickFrom(samplesOf(blockOf(start)));
    const blocks = lanes / perBlock;
    const [first, ...others] = samplesOf(b.ramp(position.type, blocks).add(blockOf(start)));
    return first.shuffle(
      range(lanes).map((lane) => (lane % perBlock) * blocks + Math.floor(lane / perBlock)),
      ...others,
    );
  };
  const scattered = position.ne(b.ramp(position.type, lanes).add(start)).anyLane();
  return b.choose(scattered, { type: sampler.type, lanes }, laneByLane, together);
}

export type Distribution = "uniform" | "normal" | "integers" | "wideIntegers";

function samplerOf(distribution: Distribution, dtype: DType): Sampler {
  if (distribution === "uniform") return uniformSampler(dtype as FloatDType);
  if (distribution === "normal") return normalSampler(dtype as FloatDType);
  return integerSampler(dtype as IntegerDType, distribution === "wideIntegers");
}

/** Of the key and the number of the draw. */
export const KEY_TYPES: readonly ScalarType[] = ["uint32", "uint32", "uint32", "uint32"];

/** No array has 2^48 elements, so the bits of a block's number from there on are free to count trials. */
export function blockAt(
  block: Value,
  [key0, key1, low, high]: readonly Value[],
  earlier?: Value,
  trial?: Value,
): Block {
  const number = earlier && high.cast("int64").shl(32).or(low.cast("int64")).add(earlier.lane(0));
  const [draw0, draw1] = number ? [number, number.shr(32)].map((half) => half.cast("uint32")) : [low, high];
  const upper = block.type === "int64" ? block.shr(32).cast("uint32") : key0.like(0);
  return philox(
    [block.cast("uint32"), trial ? upper.or(trial.cast("uint32").shl(16)) : upper, draw0, draw1],
    [key0, key1],
  );
}

export const drawParams = sharedParams((distribution: Distribution, dtype: DType, from: DType, inputs: number) => ({
  dtype,
  distribution,
  from,
  inputs,
}));

/**
 * Input 0 has positions. Its numbers are the key and the number of the draw, as two uint32 each, and then the sampler's
 * parameters. In a traced loop, input 1 is a 0-d int64 to add to the number of the draw.
 */
export const draw = pointwise<ReturnType<typeof drawParams>>("draw", ({ distribution, dtype }) => {
  const sampler = samplerOf(distribution, dtype);
  return {
    name: sampler.name,
    cost: sampler.cost,
    scalarTypes: [...KEY_TYPES, ...sampler.parameterTypes],
    emit({ b, args: [[position], earlier], scalars }) {
      const parameters = scalars.slice(KEY_TYPES.length);
      return [
        samplesAt(b, sampler, position, (block) => sampler.samples(blockAt(block, scalars, earlier?.[0]), parameters)),
      ];
    },
  };
});
