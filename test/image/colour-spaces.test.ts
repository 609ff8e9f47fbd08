import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, fusedDevices, onDevices } from "../support/devices.js";
import { expectPicture, noise } from "../support/pictures.js";

const { convertColor } = cl.image;
const row = (pixels, dtype = "float64") => cl.array([pixels], { dtype });

/** Black, white, red, green, blue and a brown, from the spaces' definitions. */
const COLOURS = {
  RGB: [
    [0, 0, 0],
    [1, 1, 1],
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
    [0.6, 0.4, 0.2],
  ],
  HSV: [
    [0, 0, 0],
    [0, 0, 1],
    [0, 1, 1],
    [120, 1, 1],
    [240, 1, 1],
    [30, 2 / 3, 0.6],
  ],
  Lab: [
    [0, 0, 0],
    [100, 0, 0],
    [53.24, 80.09, 67.2],
    [87.735, -86.18, 83.18],
    [32.3, 79.19, -107.86],
    [47.644, 15.372, 36.497],
  ],
  YCbCr: [
    [0, 0.5, 0.5],
    [1, 0.5, 0.5],
    [0.299, 0.3313, 1],
    [0.587, 0.1687, 0.0813],
    [0.114, 1, 0.4187],
    [0.437, 0.3663, 0.6163],
  ],
};

onDevices(fusedDevices, () => {
  test.each(["hsv", "lab", "ycbcr"])("bytes come back from floats in %s, with their alpha", (space) => {
    const host = noise([9, 37, 4]);
    const floats = convertColor(cl.array(host), "rgb", space, { dtype: "float32" });
    expectPicture(convertColor(floats, space, "rgb", { dtype: "uint8" }), host);
  });
});

onDevices([embedded], () => {
  test.each([
    ["RGB", "HSV", 1e-12],
    ["RGB", "Lab", 0.01],
    ["HSV", "YCbCr", 1e-4],
  ])("known colours from %s to %s", (from, to, tolerance) => {
    expectPicture(convertColor(row(COLOURS[from]), from, to), cl.gatherSync(row(COLOURS[to])), tolerance);
  });

  test("bytes use their whole range, and a hue wraps", () => {
    const to = (space) =>
      convertColor(
        row(
          [
            [255, 255, 255],
            [0, 0, 255],
            [255, 0, 1],
          ],
          "uint8",
        ),
        "rgb",
        space,
      ).toArray()[0];
    expect(to("hsv")).toEqual([
      [0, 0, 255],
      [171, 255, 255],
      [0, 255, 255],
    ]);
    expect(to("lab")).toEqual([
      [255, 128, 128],
      [82, 207, 20],
      [136, 208, 195],
    ]);
    expect(to("ycbcr")).toEqual([
      [255, 128, 128],
      [29, 255, 107],
      [76, 85, 255],
    ]);
  });

  test("a NaN is in every channel", () => {
    expect(
      convertColor(row([[1, Number.NaN, 0]]), "rgb", "hsv")
        .isNaN()
        .all()
        .item(),
    ).toBe(true);
  });

  test("black and grey have finite gradients", () => {
    const loss = (img) => convertColor(convertColor(img, "rgb", "lab"), "lab", "hsv").sum();
    expect(
      cl
        .grad(loss)(
          row([
            [0, 0, 0],
            [0.5, 0.5, 0.5],
          ]),
        )
        .isFinite()
        .all()
        .item(),
    ).toBe(true);
  });

  test("bad arguments are named", () => {
    expect(() => convertColor(cl.ones([2, 2]), "rgb", "hsv")).toThrow(/^convertColor: .*3 channels/);
    expect(() => convertColor(cl.ones([2, 2, 3]), "rgb", "cmyk")).toThrow(/to must be one of rgb, hsv, lab, ycbcr/);
  });
});
