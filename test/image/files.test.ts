// `cl.image.read` and `cl.image.write`.
import { existsSync, readFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "../support/common.js";
import { embedded, onDevices, realDevices } from "../support/devices.js";
import { bytesOf, temporaryFolder } from "../support/files.js";

const file = temporaryFolder();

function noise(shape, dtype) {
  const [random, wide] = [seeded(1), dtype === "uint16"];
  const length = shape.reduce((a, b) => a * b);
  return cl.array(
    (wide ? Uint16Array : Uint8Array).from({ length }, () => random(wide ? 65536 : 256)),
    { shape },
  );
}

const fromRaw = (values, width, height, channels) => sharp(Buffer.from(values), { raw: { width, height, channels } });

onDevices(realDevices, () => {
  // biome-ignore format: a table
  test.each([
    ["P1 without spaces", ["P1\n3 2\n010\n1 1 0"], "uint8", [[255, 0, 255], [0, 0, 255]]],
    ["P2 with comments and any white space", ["P2#a\r2\t#b 9\n1\f\v15#c\n3 #d\n 15"], "uint8", [[51, 255]]],
    ["P3 of 10 bits", ["P3 1 1 1023 0 512 1023\n"], "uint16", [[[0, 32800, 65535]]]],
    ["P4, whose rows are padded", ["P4 3 2\n", [0x5f, 0x80]], "uint8", [[255, 0, 255], [0, 255, 255]]],
    ["P5 with a low maximum", ["P5 3 1 5\n", [0, 1, 5]], "uint8", [[0, 51, 255]]],
    ["P5 of 16 bits", ["P5 2 1 65535\n", [1, 2, 255, 254]], "uint16", [[258, 65534]]],
    ["P6 whose pixels look like space and a comment", ["P6 1 1 255\n\n#\r"], "uint8", [[[10, 35, 13]]]],
    ["CR LF", ["P5\r\n2 1\r\n255\r\n", [7, 8]], "uint8", [[7, 8]]],
    ["CR, and then a pixel of 10", ["P5\r2 1\r255\r", [10, 8]], "uint8", [[10, 8]]],
    ["a comment that ends the header", ["P5 1 1 255#x\n", [7]], "uint8", [[7]]],
  ])("reads %s", async (_, parts, dtype, pixels) => {
    const image = await cl.image.read(bytesOf(...parts));
    expect([image.dtype, image.toArray()]).toEqual([dtype, pixels]);
  });
});

onDevices([embedded], () => {
  const lossless = { png: [1, 3, 4], TIF: [1, 3, 4], pnm: [1, 3], pgm: [1], ppm: [3] };
  const cases = Object.entries(lossless).flatMap(([extension, counts]) =>
    counts.flatMap((channels) => ["uint8", "uint16"].map((dtype) => [extension, channels, dtype])),
  );

  test.each([...cases, ["webp", 3, "uint8"], ["webp", 4, "uint8"]])(
    "%s keeps %i channels of %s",
    async (extension, channels, dtype) => {
      const image = noise(channels === 1 ? [15, 17] : [15, 17, channels], dtype);
      await cl.image.write(file(`a.${extension}`), image);
      const back = await cl.image.read(file("misnamed.jpg", readFileSync(file(`a.${extension}`))));
      expect([back.dtype, back.toArray()]).toEqual([dtype, image.toArray()]);
    },
  );

  test("a mask, grey as colour, grey with alpha, and 16 bits in a format of 8", async () => {
    const through = async (name, image) => {
      await cl.image.write(file(name), image);
      return (await cl.image.read(file(name))).toArray().flat(2);
    };
    expect(await through("a.pbm", cl.array([[true, false]]))).toEqual([255, 0]);
    expect(await through("a.ppm", cl.array([[5]], { dtype: "uint8" }))).toEqual([5, 5, 5]);
    expect(await through("a.png", cl.array([[[5, 9]]], { dtype: "uint8" }))).toEqual([5, 5, 5, 9]);
    expect(await through("a.tif", cl.array([[[500, 9]]], { dtype: "uint16" }))).toEqual([500, 500, 500, 9]);
    expect(await through("a.webp", cl.array([[[128, 129, 65535]]], { dtype: "uint16" }))).toEqual([0, 1, 255]);
    expect(await through("a.jpg", cl.array([[100, 100]], { dtype: "uint8" }))).toEqual([100, 100]);
  });

  test("quality trades size", async () => {
    const sizes = [];
    for (const quality of [10, 95]) {
      await cl.image.write(file("q.jpeg"), noise([64, 64, 3], "uint8"), { quality });
      sizes.push(readFileSync(file("q.jpeg")).length);
    }
    expect(2 * sizes[0]).toBeLessThan(sizes[1]);
  });

  test("palettes, EXIF rotation, CMYK and gray", async () => {
    const colours = [255, 0, 0, 0, 0, 255];
    const palette = await fromRaw(colours, 2, 1, 3).png({ palette: true }).toBuffer();
    expect((await cl.image.read(palette)).toArray().flat(2)).toEqual(colours);
    expect((await cl.image.read(palette, { gray: true })).toArray()).toEqual([[54, 18]]);
    const turned = await cl.image.read(
      await fromRaw(colours, 2, 1, 3).withMetadata({ orientation: 8 }).png().toBuffer(),
    );
    expect(turned.toArray()).toEqual([[[0, 0, 255]], [[255, 0, 0]]]);
    const inks = await cl.image.read(await fromRaw([180, 120, 90], 1, 1, 3).toColourspace("cmyk").jpeg().toBuffer());
    expect(inks.shape).toEqual([1, 1, 3]);
    expect(
      inks
        .sub(cl.array([180, 120, 90]))
        .abs()
        .max()
        .item(),
    ).toBeLessThan(12);
  });

  test.each([
    ["nothing", "", /is empty/],
    ["SVG", '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>', /not a PNM, PNG/],
    ["a cut raster", "P6 2 2 255\nabc", /cut short/],
    ["a cut raster after CR LF", "P5\r\n2 1\r\n255\r\na", /cut short/],
    ["cut text", "P2 2 2 255 1 2 3", /cut short/],
    ["a word for a number", "P2 1 1 255 1.5", /"\." at byte 12, where a pixel should be/],
    ["a pixel above the maximum", "P5 1 1 5\n\x06", /pixel of 6, above/],
    ["no maximum", "P5 1 1 0\n\0", /maximum value 0/],
    ["no pixels", "P5 0 1 255\n", /claims to be 0×1/],
    ["an absurd size", "P6 4294967296 4294967296 255\n", /claims to be/],
    ["a large size and little text", "P3 16000 16000 65535 1 2 3", /cut short/],
  ])("a file with %s is a FormatError that names it", async (_, contents, reason) => {
    const error = await cl.image.read(file("bad.ppm", contents)).catch((error) => error);
    expect(error).toBeInstanceOf(cl.FormatError);
    expect(error.message).toMatch(reason);
    expect(error.message).toContain(file("bad.ppm"));
  });

  test.each(["png", "jpg", "webp", "tif"])("a cut %s is a FormatError", async (extension) => {
    await cl.image.write(file(`whole.${extension}`), noise([64, 64, 3], "uint8"));
    const whole = readFileSync(file(`whole.${extension}`));
    for (const length of [20, whole.length >> 1]) {
      await expect(cl.image.read(whole.subarray(0, length))).rejects.toThrow(cl.FormatError);
    }
  });

  test("a PNG that claims an absurd size is refused from its header", async () => {
    const png = await fromRaw([0], 1, 1, 1).png().toBuffer();
    for (const at of [16, 20]) png.writeUInt32BE(100_000, at);
    png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
    await expect(cl.image.read(png)).rejects.toThrow(/claims to be 100000×100000/);
  });

  test.each([
    ["x.png", () => cl.ones([2, 2]), /colormap/],
    ["x.png", () => noise([4], "uint8"), /\[height, width\]/],
    ["x.jpg", () => noise([2, 2, 4], "uint8"), /drop alpha/],
    ["x.pgm", () => noise([2, 2, 3], "uint8"), /toGray/],
    ["x.bmp", () => noise([2, 2], "uint8"), /must be one of .pbm/],
    ["x.webp", () => noise([1, 20_000], "uint8"), /can't hold this 20000×1 image/],
    ["x.pbm", () => cl.zeros([2 ** 14 + 1, 2 ** 14], { dtype: "bool" }), /limit of 2\^28 pixels/],
  ])("what %s can't hold is refused, and nothing is written (%#)", async (name, make, reason) => {
    await expect(cl.image.write(file(name), make())).rejects.toThrow(reason);
    expect(existsSync(file(name))).toBe(false);
  });
});
