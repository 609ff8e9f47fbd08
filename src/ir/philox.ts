// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"): random bits as a function of a counter,
// so that any item can compute any part of a stream.
import type { FloatDType } from "../core/dtype.js";
import type { Value } from "./value.js";

/** The uint32 arithmetic that Philox needs. An IR value of any lanes has it. */
export interface Word<W> {
  add(y: number): W;
  mul(y: number): W;
  mulhi(y: number): W;
  xor(y: W): W;
}

export type Block<W = Value> = readonly [W, W, W, W];

const ROUNDS = 10;
const MULTIPLIERS = [0xd2511f53, 0xcd9e8d57];
const KEY_STEPS = [0x9e3779b9, 0xbb67ae85];

/** Four random uint32 for each counter and key. */
export function philox<W extends Word<W>>(counter: Block<W>, key: readonly [W, W]): Block<W> {
  const [m0, m1] = MULTIPLIERS;
  let [c0, c1, c2, c3] = counter;
  let [k0, k1] = key;
  for (let round = 0; round < ROUNDS; round++) {
    [c0, c1, c2, c3] = [c2.mulhi(m1).xor(c1).xor(k0), c2.mul(m1), c0.mulhi(m0).xor(c3).xor(k1), c0.mul(m0)];
    [k0, k1] = [k0.add(KEY_STEPS[0]), k1.add(KEY_STEPS[1])];
  }
  return [c0, c1, c2, c3];
}

/**
 * A float in [0, 1): the top 24 bits of `high` as a float32, or those and 29 more as a float64. Only float64 reads
 * `low`. Every step is exact, so all devices agree.
 */
export function uniformFrom(type: FloatDType, high: Value, low: Value = high): Value {
  // By way of int32, which CPUs convert in one instruction.
  const topBits = (word: Value, count: number): Value =>
    word
      .shr(32 - count)
      .cast("int32")
      .cast(type);
  const coarse = topBits(high, 24).mul(2 ** -24);
  return type === "float32" ? coarse : coarse.add(topBits(low, 29).mul(2 ** -53));
}

/** Two independent standard normals from two uniforms in [0, 1), by the Box-Muller transform. */
export function normalsFrom(u: Value, v: Value): [Value, Value] {
  const radius = u.like(1).sub(u).maths("log").mul(-2).sqrt();
  const angle = v.sub(0.5).mul(2 * Math.PI);
  return [radius.mul(angle.maths("cos")), radius.mul(angle.maths("sin"))];
}
