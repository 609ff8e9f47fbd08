// Rejection sampling: each element makes trials, one Philox block each, until one is accepted.
import type { DType, FloatDType } from "../../core/dtype.js";
import type { Builder } from "../../ir/builder.js";
import { COST } from "../../ir/cost.js";
import { unless } from "../../ir/maths/floats.js";
import { type Block, normalsFrom, uniformFrom } from "../../ir/philox.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";
import { blockAt, KEY_TYPES } from "./draw.js";

/** Each succeeds at least 7 times in 10, so only parameters that are out of range use them all. */
const MAX_TRIALS = 64;
/** Below this mean, the methods for counts don't hold, and what they give is not used. */
export const LARGE_MEAN = 10;

interface Trial {
  readonly candidate: Value;
  /** A cheap test that accepts most. */
  readonly isSure: Value;
  /** The exact one. It is false for NaN. */
  isRejected(): Value;
}

type Method = (block: Block, parameters: readonly Value[]) => Trial;

/** Marsaglia and Tsang's normal `x`, for which `d (1 + x / √(9d))³` is a gamma variable of the shape `d + 1/3`. */
const gamma: Method = (block, [d]) => {
  const type = d.type as FloatDType;
  const [turn, u] = block.slice(2).map((word) => uniformFrom(type, word, word.shl(24)));
  const [x] = normalsFrom(uniformFrom(type, block[0], block[1]), turn);
  const [square, t] = [x.mul(x), x.div(d.sqrt().mul(3))];
  return {
    candidate: x,
    isSure: u.gt(square.mul(square).mul(0.0331)),
    isRejected() {
      // This is (1 + t)³ - 1, without the cancellation.
      const growth = t.add(3).mad(t, 3).mul(t);
      const logChance = d.mad(t.maths("log1p").mul(3).sub(growth), square.mul(0.5));
      return t.le(-1).or(u.neg().maths("log1p").ge(logChance));
    },
  };
};

/** The constants of a function that lies above the chances. Below `squeeze`, its middle lies under them. */
interface Hat {
  readonly mean: Value;
  readonly a: Value;
  readonly b: Value;
  readonly centre: Value;
  readonly squeeze: Value;
  logHeight(): Value;
}

/** Hörmann's transformed rejection. */
function underHat(
  block: Block,
  { mean, a, b, centre, squeeze, logHeight }: Hat,
  logChance: (k: Value) => Value,
): Trial {
  const [first, v] = [0, 2].map((word) => uniformFrom(mean.type as FloatDType, block[word], block[word + 1]));
  const u = first.sub(0.5);
  const margin = u.abs().neg().add(0.5);
  const k = a.mul(2).div(margin).add(b).mul(u).add(centre).floor();
  const logLevel = (): Value =>
    v
      .div(a.div(margin.mul(margin)).add(b))
      .maths("log")
      .add(logHeight());
  return {
    candidate: k,
    isSure: margin.ge(0.07).and(v.le(squeeze)).or(mean.lt(LARGE_MEAN)),
    isRejected: () => k.lt(0).or(logLevel().ge(logChance(k))),
  };
}

const logFactorial = (k: Value): Value => k.add(1).maths("lgamma");
const over = (x: number, y: Value): Value => y.like(x).div(y);

const poisson: Method = (block, [mean]) => {
  const b = mean.sqrt().mul(2.53).add(0.931);
  const hat: Hat = {
    mean,
    a: b.mul(0.02483).sub(0.059),
    b,
    centre: mean.add(0.43),
    squeeze: over(-3.6224, b.sub(2)).add(0.9277),
    logHeight: () => over(1.1328, b.sub(3.4)).add(1.1239).maths("log"),
  };
  return underHat(block, hat, (k) => k.mul(mean.maths("log")).sub(mean).sub(logFactorial(k)));
};

/** For a chance `p` of at most a half. Chances are taken relative to that of the mode. */
const binomial: Method = (block, [n, p]) => {
  const [mean, q] = [n.mul(p), p.neg().add(1)];
  const [deviation, mode] = [mean.mul(q).sqrt(), mean.add(p).floor()];
  const b = deviation.mul(2.53).add(1.15);
  const hat: Hat = {
    mean,
    a: b.mul(0.0248).sub(0.0873).add(p.mul(0.01)),
    b,
    centre: mean.add(0.5),
    squeeze: over(-4.2, b).add(0.92),
    logHeight: () => over(5.1, b).add(2.83).mul(deviation).maths("log"),
  };
  const ways = (k: Value): Value => logFactorial(k).add(logFactorial(n.sub(k)));
  return underHat(block, hat, (k) =>
    k.gt(n).select(-Infinity, k.sub(mode).mad(p.div(q).maths("log"), ways(mode).sub(ways(k)))),
  );
};

const METHODS = { gamma, poisson, binomial };

export type MethodName = keyof typeof METHODS;

function firstAccepted(b: Builder, like: Value, trialAt: (number: Value) => Trial): Value {
  const [result, isOpen] = [b.variable(like), b.variable(b.constant("bool", 1, like.lanes))];
  b.for(0, MAX_TRIALS, 1, (number, done) => {
    const { candidate, isSure, isRejected } = trialAt(number);
    const wasOpen = b.get(isOpen);
    b.set(result, wasOpen.select(candidate, b.get(result)));
    const [staysOpen] = unless(b, wasOpen.and(isSure.not()), [b.constant("bool", 0)], () => [isRejected()]);
    b.set(isOpen, staysOpen);
    b.breakIf(staysOpen.anyLane().not(), done);
  });
  return b.get(result);
}

/** `inputs` counts them all. */
export const rejectionParams = sharedParams((method: MethodName, dtype: FloatDType, from: DType, inputs: number) => ({
  method,
  dtype,
  from,
  inputs,
}));

/** Like `draw`, with the distribution's parameters as further inputs after the positions. */
export const rejection = pointwise<ReturnType<typeof rejectionParams>>("rejection", ({ method, dtype }) => ({
  name: method,
  cost: 16 * COST.maths,
  scalarTypes: KEY_TYPES,
  emit({ b, args: [[position], ...rest], scalars }) {
    const parameters = rest.flat().filter(({ type }) => type === dtype);
    const earlier = rest.flat().find(({ type }) => type !== dtype);
    const like = b.constant(dtype, 0, Math.max(...[position, ...parameters].map(({ lanes }) => lanes)));
    const at = position.splat(like.lanes);
    return [firstAccepted(b, like, (trial) => METHODS[method](blockAt(at, scalars, earlier, trial), parameters))];
  },
}));
