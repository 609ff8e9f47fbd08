// What computes the channels of a pixel together: layers and colour spaces.

import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, stored } from "../support/common.js";
import { allDevices, embedded, fusedDevices, fusedEmbedded, onDevices } from "../support/devices.js";
import { expectPicture, noise, picture, reader } from "../support/pictures.js";

const { composite, flatten } = cl.image;
const whiteOf = ({ dtype }) => ({ uint8: 255, uint16: 65535 })[dtype] ?? 1;

/** Red, green, blue and alpha, from 0 to 1. */
function rgbaReader(host) {
  const [at, channels] = [reader(host), host.shape[2] ?? 1];
  return (y, x, c) => {
    if (c < 3) return at(y, x, channels < 3 ? 0 : c) / whiteOf(host);
    return channels % 2 ? 1 : at(y, x, channels - 1) / whiteOf(host);
  };
}

function expectComposite(base, over, options = {}) {
  const { left = 0, top = 0, opacity = 1 } = options;
  const [under, above] = [base, over].map(rgbaReader);
  const wanted = picture(base.shape, "float64", (y, x, channel) => {
    const c = base.shape[2] === 2 && channel === 1 ? 3 : channel;
    const [j, i] = [y - top, x - left];
    const upper = j < 0 || i < 0 || j >= over.shape[0] || i >= over.shape[1] ? 0 : above(j, i, 3) * opacity;
    const lower = under(y, x, 3) * (1 - upper);
    const colour = upper === 0 ? under(y, x, c) : (above(j, i, c) * upper + under(y, x, c) * lower) / (upper + lower);
    return whiteOf(base) * (c === 3 ? upper + lower : colour);
  });
  const result = composite(cl.array(base), cl.array(over), options);
  expect(result.dtype).toBe(base.dtype);
  expectPicture(result, wanted, base.dtype === "float64" ? 1e-12 : 0.52);
}

onDevices(allDevices.slice(1), () => {
  test("a layer anywhere, also over each edge and beyond", () => {
    for (const top of [-20, -3, 2, 15, 19])
      for (const left of [-40, -5, 7, 50, 61]) expectComposite(noise([19, 61, 3]), noise([9, 37, 4]), { left, top });
    expectComposite(noise([3, 4200, 3]), noise([5, 4300, 4]), { left: -9, top: -1, opacity: 0.3 });
  });

  test("flatten", () => {
    const host = noise([7, 39, 4]);
    const [at, background] = [reader(host), [255, 30, 0]];
    const mixed = (y, x, c) => Math.round(background[c] + ((at(y, x, c) - background[c]) * at(y, x, 3)) / 255);
    expectPicture(flatten(cl.array(host), background), picture([7, 39, 3], "uint8", mixed));
  });
});

onDevices([embedded], () => {
  test("all channels and mixed dtypes", () => {
    const unit = (shape) => picture(shape, "float64", (y, x, c) => ((7 * y + 3 * x + c) % 5) / 4);
    expectComposite(noise([5, 21]), noise([3, 18, 2]), { left: 1 });
    expectComposite(noise([5, 21, 2], "uint16"), noise([3, 18]), { top: 1, opacity: 0.5 });
    expectComposite(noise([5, 21, 4]), unit([3, 18, 2]));
    expectComposite(unit([5, 21, 4]), noise([3, 18, 4]), { left: 2 });
  });

  test("flatten gives grey without an axis of channels, and leaves an opaque image", () => {
    expect(flatten(cl.array([[[1, 0.25]]])).toArray()).toEqual([[0.25]]);
    expect(flatten(cl.ones([1, 1, 3]), 0.5).toArray()).toEqual([[[1, 1, 1]]]);
    expect(flatten(cl.ones([0, 2, 4])).shape).toEqual([0, 2, 3]);
  });

  test("new sizes, places and colours compile nothing", () => {
    const mark = stored(cl.array(noise([24, 80, 4])));
    const run = ([height, width]) => {
      const flat = flatten(cl.array(noise([height, width, 4])), height);
      cl.submit(composite(flat, mark, { left: width - 30, top: height >> 1, opacity: 1 / height }));
    };
    run([100, 130]);
    const sizes = [24, 31, 80, 255].flatMap((height) => [17, 80, 256].map((width) => [height, width]));
    expect(counted(() => sizes.forEach(run)).compiles).toBe(0);
  });

  test("bad arguments are named", () => {
    const [grey, rgba] = [cl.array(noise([4, 4])), cl.array(noise([4, 4, 4]))];
    expect(() => composite(grey, rgba)).toThrow(/^composite: a grey image can't take colour/);
    expect(() => composite(rgba, grey, { left: 0.5 })).toThrow(/left must be a whole number/);
    expect(() => composite(rgba, grey, { opacity: 2 })).toThrow(/opacity/);
    expect(() => flatten(rgba, [1, 2])).toThrow(/each of 3 channels; got 2/);
    expect(() => flatten(rgba, "white")).toThrow(/the background is a number, or a list/);
    expect(() => flatten(rgba, 256)).toThrow(cl.DTypeError);
    expect(() => flatten(cl.ones([2, 2, 5]))).toThrow(/1 to 4 channels/);
  });
});

onDevices([fusedEmbedded], () => {
  test("a crop before and arithmetic after take no launch of their own", () => {
    const img = stored(cl.array(noise([40, 60, 4])));
    const fused = flatten(img.get("3:30", "5:50"), 9).gt(100);
    expect(counted(() => cl.submit(fused)).launches).toBe(1);
    expect(fused.toArray()).toEqual(stored(flatten(img, 9)).get("3:30", "5:50").gt(100).toArray());
  });
});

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
