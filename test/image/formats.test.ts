// Files that other programs write: odd ones, colour profiles, TIFFs of measurements, and BMP.
import { deflateSync } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { bothTiers, onDevices } from "../support/devices.js";
import { noise, picture, reader } from "../support/pictures.js";

const { read } = cl.image;
const red = () => sharp({ create: { width: 16, height: 16, channels: 3, background: { r: 220, g: 40, b: 30 } } });
const words = (Type, ...values) => Buffer.from(Type.from(values).buffer);

/** A 16 × 16 TIFF with a strip or a tile for each plane. Its data comes last, so that a cut leaves the tags whole. */
function tiffOf(host, { planar = false, tiled = false, photometric = 1 } = {}) {
  const [height, width, channels = 1] = host.shape;
  const at = reader(host);
  const planes = Array.from({ length: channels }, (_, c) =>
    picture([height, width], host.dtype, (y, x) => at(y, x, c)),
  );
  const parts = (planar ? planes : [host]).map(({ data }) => deflateSync(data));
  const [listsAt, dataAt] = [256, 1024];
  const offsets = parts.map((_, k) => dataAt + Buffer.concat(parts.slice(0, k)).length);
  const counts = parts.map(({ length }) => length);
  const each = (value, count = channels) => Array(count).fill(value);
  const extras = channels - (photometric === 2 ? 3 : 1);
  const tags = Object.entries({
    256: [width],
    257: [height],
    258: each(8 * host.data.BYTES_PER_ELEMENT),
    259: [8],
    262: [photometric],
    277: [channels],
    284: [planar ? 2 : 1],
    339: each({ u: 1, i: 2, f: 3 }[host.dtype[0]]),
    ...(extras > 0 && { 338: each(0, extras) }),
    ...(tiled
      ? { 322: [width], 323: [height], 324: offsets, 325: counts }
      : { 273: offsets, 278: [height], 279: counts }),
  });
  const head = Buffer.alloc(dataAt);
  head.set([...Buffer.from("II*\0"), ...words(Uint32Array, 8), tags.length]);
  let free = listsAt;
  for (const [k, [tag, values]] of tags.entries()) {
    head.set(
      [...words(Uint16Array, tag, 4), ...words(Uint32Array, values.length, values.length > 1 ? free : values[0])],
      10 + 12 * k,
    );
    head.set(words(Uint32Array, ...values), free);
    free += 4 * values.length;
  }
  return Buffer.concat([head, ...parts]);
}

function bmpOf([width, height, bits, compression], tables, raster) {
  const header = [words(Int32Array, 0, 0, 54 + 4 * tables.length, 40, width, height), words(Uint16Array, 1, bits)];
  const rest = words(Uint32Array, compression, 0, 0, 0, 0, 0, ...tables);
  return Buffer.concat([Buffer.from("BM"), ...header, rest, Buffer.from(raster)]);
}

/** The pages of TIFFs from `tiffOf` in one file. Each has one band, so only its strip has an offset. */
function pagesOf(files) {
  const all = Buffer.concat(files);
  for (let k = 0, start = 0; k < files.length; start += files[k++].length) {
    const end = start + 10 + 12 * all[start + 8];
    for (let entry = start + 10; entry < end; entry += 12) {
      if (all.readUInt16LE(entry) === 273) all.writeUInt32LE(start + all.readUInt32LE(entry + 8), entry + 8);
    }
    if (k + 1 < files.length) all.writeUInt32LE(start + files[k].length + 8, end);
  }
  return all;
}

onDevices(bothTiers, () => {
  test("a TIFF's pages may differ in size and type, and may not lead in a circle", async () => {
    const hosts = [noise([4, 6], "uint8"), noise([5, 3], "float64"), noise([2, 2], "int16")];
    const bytes = pagesOf(hosts.map((host) => tiffOf(host)));
    expect(cl.gatherSync(await read(bytes, { frames: true }))).toEqual(hosts);
    await expect(read(bytes.subarray(0, -9), { frames: true })).rejects.toThrow(cl.FormatError);
    const circle = tiffOf(hosts[0]);
    circle.writeUInt32LE(8, 10 + 12 * circle[8]);
    await expect(read(circle, { frames: true })).rejects.toThrow(cl.FormatError);
  });

  test("a JPEG with stray bytes is read, unless it is cut", async () => {
    const jpeg = await red().jpeg().toBuffer();
    const at = jpeg.indexOf(Buffer.of(0xff, 0xc0));
    const odd = Buffer.concat([jpeg.subarray(0, at), Buffer.alloc(2), jpeg.subarray(at)]);
    expect((await read(odd)).toArray()).toEqual((await read(jpeg)).toArray());
    await expect(read(odd.subarray(0, -6))).rejects.toThrow(cl.FormatError);
  });

  test.each(["gif", "avif"])("%s is read, unless it is cut", async (format) => {
    const bytes = await red().toFormat(format).toBuffer();
    expect(
      (await read(bytes))
        .get(0, 0, ":3")
        .sub(cl.array([220, 40, 30]))
        .abs()
        .max()
        .item(),
    ).toBeLessThan(4);
    await expect(read(bytes.subarray(0, -12))).rejects.toThrow(cl.FormatError);
  });

  test.each([
    ["srgb", 1],
    ["rgb16", 257],
  ])("a profile converts %s to sRGB, unless raw", async (space, scale) => {
    const bytes = await red().toColourspace(space).withIccProfile("p3").png().toBuffer();
    const stored = await read(bytes, { raw: true });
    const error = (img) =>
      img
        .get(0, 0)
        .div(scale)
        .sub(cl.array([220, 40, 30]))
        .abs()
        .max()
        .item();
    expect(error(await read(bytes))).toBeLessThan(3);
    expect(error(stored)).toBeGreaterThan(10);
  });

  test("an sRGB profile changes nothing", async () => {
    const { data } = noise([8, 8, 3], "uint16");
    const source = sharp(data, { raw: { width: 8, height: 8, channels: 3 } });
    const bytes = await source.toColourspace("rgb16").withIccProfile("srgb").png().toBuffer();
    expect((await read(bytes)).toArray()).toEqual((await read(bytes, { raw: true })).toArray());
  });

  test.each(["uint8", "uint16", "int16", "float32", "float64"])(
    "a TIFF keeps its bands of %s, unless it is cut",
    async (dtype) => {
      for (const [channels, photometric] of [
        [1, 1],
        [2, 1],
        [3, 1],
        [4, 1],
        [13, 1],
        [3, 2],
        [5, 2],
      ]) {
        const host = noise(channels > 1 ? [16, 16, channels] : [16, 16], dtype);
        for (const layout of [{}, { planar: true }, { tiled: true }, { planar: true, tiled: true }]) {
          const bytes = tiffOf(host, { ...layout, photometric });
          expect(cl.gatherSync(await read(bytes))).toEqual(host);
          await expect(read(bytes.subarray(0, -20))).rejects.toThrow(cl.FormatError);
        }
      }
    },
  );

  // biome-ignore format: a table
  test.each([
    ["24 bits, bottom up", [1, 2, 24, 0], [], [1, 2, 3, 0, 4, 5, 6], [[[6, 5, 4]], [[3, 2, 1]]]],
    ["32 bits, top down", [1, -2, 32, 0], [], [1, 2, 3, 0, 4, 5, 6, 0], [[[3, 2, 1]], [[6, 5, 4]]]],
    ["bit fields", [2, 1, 16, 3], [0xf800, 0x7e0, 0x1f], [0xe0, 0xff, 0x10, 0], [[[255, 255, 0], [0, 0, 132]]]],
    ["a palette of colours", [2, 1, 4, 0], [0xff0000, 0x0000ff], [0x10], [[[0, 0, 255], [255, 0, 0]]]],
    ["one bit", [3, 1, 1, 0], [0, 0xffffff], [0xa0], [[255, 0, 255]]],
    ["runs of bytes", [4, 2, 8, 1], [0, 0x010101, 0x020202], [4, 1, 0, 0, 0, 2, 1, 0, 0, 3, 2, 1, 2, 0], [[0, 2, 1, 2], [1, 1, 1, 1]]],
    ["runs of 4 bits", [6, 1, 4, 2], [0, 0x010101, 0x020202], [3, 0x12, 0, 3, 0x02, 0x10], [[1, 2, 1, 0, 2, 1]]],
  ])("a BMP with %s is read, unless it is cut", async (_, header, tables, raster, pixels) => {
    const bytes = bmpOf(header, tables, raster);
    expect((await read(bytes)).toArray()).toEqual(pixels);
    for (let length = 0; length < bytes.length; length++) await expect(read(bytes.subarray(0, length))).rejects.toThrow(cl.FormatError);
  });
});
