// examples/thumbnail-service.js, as its clients see it. It runs in this process, so that its counters can be read.
// @module-tag exhaustive
import { once } from "node:events";
import { request } from "node:http";
import { crc32 } from "node:zlib";
import * as cl from "clarray";
import sharp from "sharp";
import { afterAll, expect, test, vi } from "vitest";
import { seeded } from "../support/common.js";

vi.stubEnv("PORT", "0");
cl.setDefaultDevice("embedded");
const { server } = await import("../../examples/thumbnail-service.js");
const { address, port } = server.address();
afterAll(() => server.close());

const post = (body) => fetch(`http://${address}:${port}`, { method: "POST", body });
const plain = (width, height, alpha = 1) =>
  sharp({ create: { width, height, channels: alpha < 1 ? 4 : 3, background: { r: 0, g: 0, b: 200, alpha } } });

test("it listens on loopback alone", () => expect(address).toBe("127.0.0.1"));

test.each([
  ["a large JPEG", () => plain(2000, 1000).jpeg(), [0, 0, 200]],
  ["a small PNG with alpha", () => plain(50, 25, 0.8).png(), [51, 51, 211]],
  ["a PNG of 16 bits", () => plain(600, 300).toColourspace("rgb16").png(), [0, 0, 200]],
  ["a JPEG on its side", () => plain(300, 600).withMetadata({ orientation: 6 }).jpeg(), [0, 0, 200]],
])("%s becomes a thumbnail with a ring in its corner", async (_, make, colour) => {
  const response = await post(await make().toBuffer());
  expect([response.status, response.headers.get("content-type")]).toEqual([200, "image/jpeg"]);
  const thumbnail = await cl.image.read(await response.arrayBuffer());
  expect(thumbnail.shape).toEqual([128, 256, 3]);
  const change = (y, x) => thumbnail.get(y, x).sub(cl.array(colour)).abs().max().item();
  expect(Math.max(change(10, 10), change(104, 232))).toBeLessThan(16);
  expect(change(104, 220)).toBeGreaterThan(80);
});

test("a bad upload gets a clear answer, and the next one is served", async () => {
  const png = await plain(99, 99).png().toBuffer();
  const bomb = Buffer.from(png);
  for (const at of [16, 20]) bomb.writeUInt32BE(10_000, at);
  bomb.writeUInt32BE(crc32(bomb.subarray(12, 29)), 29);
  const floats = await plain(4, 4).toColourspace("scrgb").tiff({ compression: "none", predictor: "float" }).toBuffer();
  for (const [body, status, reason] of [
    ["", 422, "is empty"],
    ["<html>", 422, "not a PNM, PNG"],
    [png.subarray(0, -40), 422, "cut short"],
    [bomb, 422, "10000×10000, which passes the limit"],
    [floats, 415, "measurements"],
    [Buffer.alloc(21 * 2 ** 20), 413, "up to 20971520 bytes"],
  ]) {
    const response = await post(body);
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(reason)]);
  }
  expect((await fetch(`http://${address}:${port}`)).status).toBe(405);
  const abandoned = request({ host: address, port, method: "POST", headers: { "content-length": 999 } });
  abandoned.on("error", () => {}).write("P5");
  await once(server, "request");
  abandoned.destroy();
  expect((await post(png)).status).toBe(200);
});

test("uploads of new sizes, 16 at a time, compile nothing and leave no array behind", async () => {
  const random = seeded(3);
  const before = cl.stats();
  const client = async () => {
    for (let k = 0; k < 12; k++) {
      const picture = plain(20 + random(600), 20 + random(600), k % 3 ? 1 : 0.5);
      const response = await post(await (k % 3 ? picture.jpeg() : picture.png()).toBuffer());
      expect((await sharp(await response.arrayBuffer()).metadata()).format).toBe("jpeg");
    }
  };
  await Promise.all(Array.from({ length: 16 }, client));
  expect(cl.stats().compiles).toBe(before.compiles);
  expect(cl.stats().bytesInUse).toBeLessThanOrEqual(before.bytesInUse);
});
