// `t.random(seed)`: an item's own stream. Each Philox block gives two uniforms, whatever type floats have.

import { type Block, normalsFrom, philox, uniformFrom, type Word } from "../ir/philox.js";
import type { Value } from "../ir/value.js";
import type { Context } from "./context.js";
import { float } from "./numbers.js";
import { FLOAT32_DATA } from "./precision.js";
import { builtIn, namespace, type ObjectValue } from "./values.js";

/** All that tells one stream from another, as uint32. */
export interface StreamName<W> {
  readonly seed: readonly [low: W, high: W];
  readonly item: readonly [x: W, y: W, z: W];
  readonly pass: W;
}

/** Odd, so that each pass has a key of its own. */
const PASS_SPREAD = 0x9e3779b1;

export const blockOf = <W extends Word<W>>({ seed, item, pass }: StreamName<W>, number: W): Block<W> =>
  philox([number, ...item], [seed[0], seed[1].xor(pass.mul(PASS_SPREAD))]);

export function randomStream(cx: Context, name: StreamName<Value>): ObjectValue {
  const { b } = cx;
  const [drawn, ...words] = [0, 1, 2, 3, 4].map(() => b.variable(b.constant("uint32", 0)));
  const uniform = (): Value => {
    const count = b.get(drawn);
    b.if(
      count.and(1).eq(0),
      () => {
        for (const [at, word] of blockOf(name, count.shr(1)).entries()) b.set(words[at], word);
      },
      () => {
        for (const at of [0, 1]) b.set(words[at], b.get(words[at + 2]));
      },
    );
    b.set(drawn, count.add(1));
    return uniformFrom(cx.settings.float, b.get(words[0]), b.get(words[1]));
  };
  return namespace("from t.random", {
    uniform: () => builtIn("uniform", () => float(uniform(), FLOAT32_DATA)),
    normal: () => builtIn("normal", () => float(normalsFrom(uniform(), uniform())[0], FLOAT32_DATA)),
  });
}
