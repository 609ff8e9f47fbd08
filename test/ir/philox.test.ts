import { expect, test } from "vitest";
import { asBytes } from "../../src/core/dtype.js";
import { Storage } from "../../src/device/storage.js";
import * as cl from "../../src/index.js";
import { Builder } from "../../src/ir/builder.js";
import { philox, uniformFrom } from "../../src/ir/philox.js";

// Counter, key and result, from the known-answer file of the Random123 library.
const PUBLISHED = [
  "0 0 0 0 0 0 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
  "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
  "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
].map((row) => row.split(" ").map((word) => Number.parseInt(word, 16)));

function runInPlace(device, b, data) {
  const storage = Storage.from(device, asBytes(data));
  device.launch(device.programs.intern(b.finish()), [1, 1, 1], [storage.buffer]);
  storage.readSync(asBytes(data));
  return [...data];
}

test.each(cl.devices())("Philox gives the published vectors in every lane on $id", (device) => {
  const rows = [...PUBLISHED, PUBLISHED[0]];
  const column = (word) => rows.map((row) => row[word]);
  const b = new Builder("philox");
  const memory = b.buffer("uint32", "write");
  const [c0, c1, c2, c3, k0, k1] = [0, 1, 2, 3, 4, 5].map((word) => b.load(memory, 4 * word, { lanes: 4 }));
  for (const [word, value] of philox([c0, c1, c2, c3], [k0, k1]).entries()) b.store(memory, 4 * word, value);
  const result = runInPlace(device, b, Uint32Array.from([0, 1, 2, 3, 4, 5].flatMap(column)));
  expect(result.slice(0, 16)).toEqual([6, 7, 8, 9].flatMap(column));
});

test.each(cl.devices())("the greatest uniform is just below 1 on $id", (device) => {
  const b = new Builder("uniform");
  const memory = b.buffer("float64", "write");
  const ones = b.load(memory, 0).cast("uint32");
  b.store(memory, 0, uniformFrom("float32", ones).cast("float64"));
  b.store(memory, 1, uniformFrom("float64", ones, ones));
  expect(runInPlace(device, b, Float64Array.of(0xffffffff, 0))).toEqual([1 - 2 ** -24, 1 - 2 ** -53]);
});
