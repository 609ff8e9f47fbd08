// The resize kernels stay inside their buffers, and don't race where tiles overlap.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { underOclgrind } from "../support/oclgrind.js";
import { noise } from "../support/pictures.js";

underOclgrind(() => {
  test.each([
    [[21, 19, 3], [5, 30], {}],
    [[9, 11, 4], [20, 7], { interpolation: "bicubic", border: "reflect" }],
    [[5, 33], [7, 3], { interpolation: "area" }],
  ])("%j to %j", (shape, size, options) => {
    const on = (device) => cl.gatherSync(cl.image.resize(cl.array(noise(shape), { device }), size, options));
    expect(on("oclgrind")).toEqual(on("embedded"));
  });
});
