// Convolution, its transpose and their gradients, in each of the three ways that they are computed.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, launched, stored } from "../support/common.js";
import { bothSchedules, embedded, onDevices } from "../support/devices.js";
import { checkConv } from "../support/layers.js";

const { conv, convTranspose } = cl.nn;

// biome-ignore format: a table
const CASES = {
  "many channels": ["conv", [2, 11, 10, 12], [3, 3, 12, 20], { stride: [2, 1], padding: 1 }],
  depthwise: ["conv", [3, 21, 19, 12], [3, 3, 1, 12], { groups: 12, padding: 1, stride: [1, 2] }],
  "a first layer": ["conv", [2, 19, 17, 1], [3, 3, 1, 16], { padding: 1 }],
  tiny: ["conv", [2, 7, 3], [2, 3, 2], { stride: 3, padding: 2 }],
};
// biome-ignore format: a table
const MORE = {
  "groups of odd channels": ["conv", [2, 150, 14], [4, 7, 10], { groups: 2, stride: 2, dilation: 3, padding: 4 }, "float64"],
  "three axes": ["conv", [1, 7, 8, 9, 3], [2, 3, 2, 3, 17], { dilation: [2, 1, 3], padding: [1, 0, 2] }],
  "a stride and a dilation with a common factor": ["conv", [3, 40, 23, 8], [3, 2, 8, 8], { stride: [4, 3], dilation: [2, 3] }],
  "several filters for each channel": ["conv", [2, 400, 5], [11, 1, 15], { groups: 5, padding: 5 }],
  "one plane": ["conv", [1, 70, 61, 1], [5, 5, 1, 1], { padding: 2 }],
  transposed: ["convTranspose", [2, 9, 7, 16], [4, 3, 8, 12], { stride: 2, padding: 1, groups: 2 }],
  "transposed and depthwise": ["convTranspose", [2, 300, 16], [7, 1, 16], { stride: 3, dilation: 2, groups: 16 }, "float64"],
};

onDevices(bothSchedules.slice(1), () => test.for(Object.keys(CASES))("%s", (name) => checkConv(...CASES[name])));

onDevices([embedded], () => {
  test.for(Object.keys(MORE))("%s", EXHAUSTIVE, (name) => checkConv(...MORE[name]));

  const line = (values) => cl.array(values).reshape([1, -1, 1]);
  const taps = (values) => cl.array(values).reshape([-1, 1, 1]);
  const flat = (a) => a.flatten().toArray();

  test('"same" puts an odd zero last, and nothing is flipped', () => {
    expect(flat(conv(line([1, 2, 3]), taps([1, 10]), { padding: "same" }))).toEqual([21, 32, 3]);
    expect(flat(convTranspose(line([1, 2]), taps([1, 10, 100]), { stride: 2 }))).toEqual([1, 10, 102, 20, 200]);
    expect(flat(convTranspose(line([1, 2]), taps([1, 10, 100]), { stride: 2, padding: "same" }))).toEqual([
      1, 10, 102, 20,
    ]);
  });

  test("an infinity reaches only its own windows", () => {
    const spread = convTranspose(line([1, Infinity, 1]), taps([1, 1, 1]), { stride: 2 });
    expect(flat(spread)).toEqual([1, 1, Infinity, Infinity, Infinity, 1, 1]);
  });

  test("integers become floats, and empty arrays give zeros", () => {
    expect(conv(cl.ones([1, 3, 1], { dtype: "uint8" }), cl.ones([2, 1, 1], { dtype: "float32" })).dtype).toBe(
      "float32",
    );
    expect(conv(cl.ones([0, 3, 1]), cl.ones([2, 1, 4])).shape).toEqual([0, 2, 4]);
    expect(flat(conv(cl.ones([1, 3, 0]), cl.ones([2, 0, 1])))).toEqual([0, 0]);
  });

  test("errors name the cause", () => {
    const x = cl.ones([1, 4, 4, 6]);
    expect(() => conv(x, cl.ones([3, 3, 4, 8]))).toThrow(/x has 6 channels .* w is for 4/);
    expect(() => conv(x, cl.ones([3, 3, 2, 8]), { groups: 3 })).toThrow(/3 groups can't share 8/);
    expect(() => conv(x, cl.ones([3, 6, 8]))).toThrow(/as many axes/);
    expect(() => conv(x, cl.ones([3, 3, 6, 8]), { dilation: 2 })).toThrow(/window of 5 doesn't fit/);
    expect(() => convTranspose(x, cl.ones([1, 1, 6, 8]), { padding: 3 })).toThrow(/cuts off more/);
  });

  test("a layer is one kernel, which makes nothing but its result", async () => {
    const [x, w, bias] = [[4, 32, 32, 16], [3, 3, 16, 16], [16]].map((shape) => stored(cl.ones(shape)));
    const layer = () => stored(cl.nn.relu(conv(x, w, { padding: "same" }).add(bias)));
    expect(counted(layer).launches).toBe(1);
    expect((await launched(layer)).bytes).toBeLessThan(2.2 * 8 * x.size);
  });
});
