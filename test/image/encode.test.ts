// `cl.image.encode`, and the options of `read` for size, frames and limits.
import { truncateSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { crc32 } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";
import { bytesOf, temporaryFolder } from "../support/files.js";
import { noise, picture } from "../support/pictures.js";

const { encode, read } = cl.image;
const file = temporaryFolder();
const arrayOf = ({ data, shape }) => cl.array(data, { shape });
const ramp = (height, width) => arrayOf(picture([height, width, 3], "uint8", (y, x, c) => [y, x, 99][c]));
const distance = (a, b) => a.astype("int32").sub(b).abs().max().item();

/** Three frames of 40 × 60, each of one grey. */
function animation(format) {
  const data = Buffer.concat([0, 100, 200].map((level) => Buffer.alloc(40 * 60 * 3, level)));
  const raw = { width: 60, height: 120, channels: 3, pageHeight: 40 };
  return sharp(data, { raw }).toFormat(format, { lossless: true }).toBuffer();
}

onDevices([embedded], () => {
  test.each([
    ["png", 4],
    ["webp", 4],
    ["avif", 3],
    ["avif", 4],
    ["tiff", 3],
    ["ppm", 3],
  ])("%s bytes keep a small picture of %i channels", async (format, channels) => {
    const image = arrayOf(noise([5, 7, channels], "uint8"));
    expect((await read(new Blob([await encode(image, format)]))).toArray()).toEqual(image.toArray());
  });

  test("a GIF keeps a few colours, and is refused wherever its pixels are cut", async () => {
    const image = arrayOf(noise([5, 7, 3], "uint8"));
    const bytes = await encode(image, "gif");
    expect((await read(bytes)).get("...", ":3").toArray()).toEqual(image.toArray());
    for (let cut = 2; cut < 60; cut++) await expect(read(bytes.subarray(0, -cut))).rejects.toThrow(cl.FormatError);
  });

  test.each(["jpeg", "webp", "avif"])("quality trades the size of %s", async (format) => {
    const image = arrayOf(noise([32, 32, 3], "uint8"));
    const [low, high] = await Promise.all([10, 95].map((quality) => encode(image, format, { quality })));
    expect(1.5 * low.length).toBeLessThan(high.length);
  });

  test("encode takes the values at the call, and keeps no memory", async () => {
    const before = cl.stats().bytesInUse;
    const image = arrayOf(picture([64, 64], "uint16", () => 257 * 9));
    const bytes = encode(image, "webp");
    image.dispose();
    const back = await read(await bytes, { gray: true, size: 8 });
    expect(cl.gatherSync(back).data).toEqual(new Uint8Array(64).fill(9));
    back.dispose();
    expect(cl.stats().bytesInUse).toBeLessThanOrEqual(before);
  });

  test("a large picture goes to the device over several turns of the event loop", async () => {
    const samples = new Uint8Array(4000 * 3001).map((_, k) => k % 251);
    const reading = read(bytesOf("P5 4000 3001 255\n", samples));
    const before = cl.stats().bytesUploaded;
    await setImmediate();
    expect(cl.stats().bytesUploaded - before).toBeLessThan(samples.length / 2);
    expect(Buffer.compare((await cl.gather(await reading)).data, samples)).toBe(0);
  });

  test("wrong arguments are named", async () => {
    await expect(encode(ramp(2, 2), "svg")).rejects.toThrow("encode: format must be one of");
    await expect(encode(ramp(2, 2), "jpeg", { quality: 0.9 })).rejects.toThrow("encode: quality must be");
    await expect(encode(cl.ones([2, 2]), "png")).rejects.toThrow(/^encode: .*colormap/);
    await expect(read("a.png", { size: [8, 0] })).rejects.toThrow("read: a side of size must be");
    await expect(read("a.png", { size: [8] })).rejects.toThrow("read: a size is [height, width]");
    await expect(read("a.png", { maxPixels: Number.NaN })).rejects.toThrow("read: maxPixels must be");
  });

  test.each(["jpeg", "png", "webp", "tiff", "ppm"])(
    "size shrinks %s until it just covers, and no more",
    async (format) => {
      const image = ramp(150, 200);
      const bytes = await encode(image, format);
      const shapes = await Promise.all(
        [15, [3, 40], [300, 10]].map(async (size) => (await read(bytes, { size })).shape),
      );
      expect(shapes.map(String)).toEqual(["15,20,3", "30,40,3", "150,200,3"]);
      expect(distance(await read(bytes, { size: 15 }), cl.image.resize(image, [15, 20]))).toBeLessThan(8);
    },
  );

  test.each(["jpeg", "ppm"])("with contain, %s shrinks until it lies within", async (format) => {
    const bytes = await encode(ramp(150, 200), format);
    const shapeWithin = async (size) => String((await read(bytes, { size, fit: "contain" })).shape);
    expect(await Promise.all([20, [3, 40], [9, 1], 999].map(shapeWithin))).toEqual([
      "15,20,3",
      "3,4,3",
      "1,1,3",
      "150,200,3",
    ]);
  });

  test("size is that of the upright picture", async () => {
    const turned = await sharp(await encode(ramp(64, 128), "png"))
      .withMetadata({ orientation: 6 })
      .jpeg()
      .toBuffer();
    const small = await read(turned, { size: [16, 8] });
    expect(small.shape).toEqual([16, 8, 3]);
    expect(distance(small, cl.image.resize(await read(turned), [16, 8]))).toBeLessThan(8);
  });

  test.each(["gif", "webp", "tiff"])("frames gives each of a %s, within one limit", async (format) => {
    const bytes = await animation(format);
    const frames = await read(bytes, { frames: true, gray: true, size: 20 });
    expect(frames.map((frame) => [...frame.shape, frame.min().item(), frame.max().item()].join())).toEqual([
      "20,30,0,0",
      "20,30,100,100",
      "20,30,200,200",
    ]);
    expect((await read(bytes, { maxPixels: 2400 })).shape.slice(0, 2)).toEqual([40, 60]);
    await expect(read(bytes, { maxPixels: 2399 })).rejects.toThrow("60×40, which passes the limit of 2399 pixels");
    await expect(read(bytes, { frames: true, maxPixels: 7199 })).rejects.toThrow("yet another frame of 60×40");
    await expect(read(bytes.subarray(0, -30), { frames: true })).rejects.toThrow(cl.FormatError);
  });

  test("frames gives the pictures of a PNM stream, and a list of one for a still", async () => {
    const stream = await read(bytesOf("P5 1 1 255\n\x07P2 2 1 255 1 2\nP4 1 1\n\0\n"), { frames: true });
    expect(stream.map((frame) => frame.toArray())).toEqual([[[7]], [[1, 2]], [[255]]]);
    for (const format of ["jpeg", "png", "gif", "avif"])
      expect(await read(await encode(ramp(2, 2), format), { frames: true })).toHaveLength(1);
  });

  test("frames that can't be read are not dropped in silence", async () => {
    const png = await encode(ramp(2, 2), "png");
    const chunk = bytesOf("\0\0\0\bacTL\0\0\0\x02\0\0\0\0\0\0\0\0");
    chunk.writeUInt32BE(crc32(chunk.subarray(4, 16)), 16);
    const animated = Buffer.concat([png.subarray(0, 33), chunk, png.subarray(33)]);
    await expect(read(animated, { frames: true })).rejects.toThrow("only the first frame");
  });

  // Other file systems would write the zeros.
  test.runIf(process.platform === "linux").each([
    ["movie", "not a PNM"],
    ["P5 1 1 255\n", "limit of 2 GiB"],
  ])("a huge file that starts with %j is refused unread", async (start, reason) => {
    truncateSync(file("huge", start), 2 ** 31);
    await expect(read(file("huge"))).rejects.toThrow(reason);
  });
});
