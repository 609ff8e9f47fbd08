// Convolution and attention with the GPU schedule under Oclgrind, which sees races and stray accesses.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import "../support/small-tiles.js";
import { checkConv } from "../support/layers.js";
import { underOclgrind } from "../support/oclgrind.js";

underOclgrind(() => {
  test("convolution in tiles", () => checkConv("conv", [1, 13, 11, 12], [3, 3, 12, 15], { stride: 2, padding: 1 }));

  test("depthwise convolution", () => checkConv("conv", [1, 27, 23, 12], [3, 3, 1, 12], { groups: 12, padding: 1 }));

  test("attention", () => {
    const ones = (length) => cl.array(new Float32Array(8 * length).fill(1)).reshape([length, 8]);
    const attend = (q, k, v) => cl.nn.attention(q, k, v, { causal: true });
    const { value, pullback } = cl.vjp(attend, ones(257), ones(258), ones(258));
    const [result, , , ofValues] = cl.gatherSync([value, ...pullback(ones(257))]);
    expect(Math.min(...result.data)).toBeCloseTo(1, 5);
    expect(ofValues.data.reduce((sum, each) => sum + each)).toBeCloseTo(8 * 257, 1);
  });
});
