// Sound and damaged .npy, .npz and PNM files give the right array or a FormatError. FUZZ_SECONDS makes each run long.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ALL_DTYPES, asBytes, hostArrayOf, isHalf } from "../../src/core/dtype.js";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";
import { bytesOf, fixture, fixtureBytes, temporaryFolder } from "../support/files.js";

const file = temporaryFolder();
const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
/** No input may take this long, however busy the machine. */
const CASE_MS = 10_000;

function fuzz(name, arbitrary, check) {
  test(name, { timeout: 300_000 + 1000 * seconds }, async () => {
    const length = seconds ? { numRuns: Infinity, interruptAfterTimeLimit: 1000 * seconds } : { numRuns: 150 };
    let runs = 0;
    const property = fc.asyncProperty(arbitrary, async (input) => {
      runs++;
      await cl.scope(() => check(input));
    });
    await fc.assert(property, { seed: Number(process.env.FUZZ_SEED ?? 1), timeout: CASE_MS, ...length });
    if (seconds) console.log(`${name}: ${runs} runs`);
  });
}

const patches = fc.oneof(
  fc.uint8Array({ minLength: 1, maxLength: 4 }),
  fc.constantFrom("\xff\xff\xff\xff", "\0\0\0\0", "999999999999", "-1", "#", ",", "\r\n", "0").map(bytesOf),
);
const edits = fc.array(
  fc.record({
    kind: fc.constantFrom("overwrite", "insert", "remove", "cut"),
    place: fc.noBias(fc.nat()),
    patch: patches,
  }),
  { minLength: 1, maxLength: 3 },
);

const damage = (sound, list) =>
  list.reduce((bytes, { kind, place, patch }) => {
    const at = place % (bytes.length + 1);
    const [before, after] = [bytes.subarray(0, at), bytes.subarray(at + (kind === "insert" ? 0 : patch.length))];
    return kind === "cut" ? before : Buffer.concat(kind === "remove" ? [before, after] : [before, patch, after]);
  }, sound);

/** Undefined for a FormatError. Any other error fails the test. */
const outcomeOf = (reading) =>
  reading.then(cl.gather, (error) => {
    if (!(error instanceof cl.FormatError)) throw error;
  });

/** Random bits are no half's value, so `safetensors.test.ts` has those dtypes. */
const hosts = fc
  .tuple(
    fc.constantFrom(...ALL_DTYPES.filter((dtype) => !isHalf(dtype))),
    fc.array(fc.nat(4), { maxLength: 3 }),
    fc.nat(255),
  )
  .map(([dtype, shape, salt]) => {
    const data = hostArrayOf(
      dtype,
      shape.reduce((a, b) => a * b, 1),
    );
    asBytes(data).set(asBytes(data).map((_, k) => (k * 37 + salt) % (dtype === "bool" ? 2 : 256)));
    return { data, shape, dtype };
  });

const tensors = hosts.filter(({ dtype }) => dtype !== "complex128");

const gaps = fc.constantFrom(" ", "\n", "\r\n", "\t \r", "#\n", " # P5 1 1\r\n");

/** A PNM file, written apart from the reader, and its pixels. */
const pictures = fc
  .record({
    form: fc.integer({ min: 1, max: 6 }),
    width: fc.integer({ min: 1, max: 19 }),
    height: fc.integer({ min: 1, max: 3 }),
    top: fc.oneof(fc.constantFrom(1, 255, 256, 65535), fc.integer({ min: 1, max: 65535 })),
    gap: gaps,
    salt: fc.nat(65535),
  })
  .map(({ form, width, height, top, gap, salt }) => {
    const [isBitmap, channels] = [form % 3 === 1, form % 3 === 0 ? 3 : 1];
    const maxval = isBitmap ? 1 : top;
    const rows = Array.from({ length: height }, (_, y) =>
      Array.from({ length: width * channels }, (_, x) => (((x * x + 3 * y) * salt) >> 2) % (maxval + 1)),
    );
    const header = [`P${form}`, width, height, ...(isBitmap ? [] : [maxval])].join(gap) + (gap === "\r\n" ? gap : "\n");
    const packed = (row) =>
      row
        .join("")
        .match(/.{1,8}/g)
        .map((bits) => Number.parseInt(bits.padEnd(8, "0"), 2));
    const binary = (row) => (isBitmap ? packed(row) : maxval > 255 ? row.flatMap((v) => [v >> 8, v & 255]) : row);
    const white = maxval > 255 ? 65535 : 255;
    return {
      bytes: bytesOf(header, form <= 3 ? rows.flat().join(gap) : rows.flatMap(binary)),
      shape: channels === 1 ? [height, width] : [height, width, 3],
      pixels: rows.flat().map((v) => Math.round(((isBitmap ? 1 - v : v) * white) / maxval)),
    };
  });

onDevices([embedded], () => {
  fuzz(".npy", fc.tuple(hosts, edits), async ([host, list]) => {
    await cl.save(file("a.npy"), cl.array(host));
    const sound = readFileSync(file("a.npy"));
    expect(await outcomeOf(cl.load(file("a.npy")))).toEqual(host);
    // With no checksum, damage may well make another sound file, but never more data than there is.
    const damaged = damage(sound, list);
    const found = await outcomeOf(cl.load(file("b.npy", damaged)));
    expect(found?.data.byteLength ?? 0).toBeLessThanOrEqual(2 * damaged.length);
    if (list.every(({ kind }) => kind === "cut"))
      expect(found).toEqual(damaged.length < sound.length ? undefined : host);
  });

  fuzz(".npz", fc.tuple(fc.record({ a: hosts, b: hosts }), fc.boolean(), edits), async ([record, compress, list]) => {
    await cl.save(file("a.npz"), { a: cl.array(record.a), b: cl.array(record.b) }, { compress });
    expect(await outcomeOf(cl.load(file("a.npz")))).toEqual(record);
    const found = await outcomeOf(cl.load(file("b.npz", damage(readFileSync(file("a.npz")), list))));
    expect(found ?? record).toEqual(record);
  });

  fuzz(".safetensors", fc.tuple(fc.record({ a: tensors, b: tensors }), edits), async ([{ a, b }, list]) => {
    const sound = await cl.encode({ a: cl.array(a), b: [cl.array(b)] }, "safetensors");
    expect(await outcomeOf(cl.load(sound))).toEqual({ a, b: [b] });
    const damaged = damage(sound, list);
    const found = Object.values((await outcomeOf(cl.load(damaged, { nested: false }))) ?? {});
    expect(found.reduce((sum, { data }) => sum + data.byteLength, 0)).toBeLessThanOrEqual(2 * damaged.length);
  });

  fuzz("NumPy's .npz", edits, async (list) => {
    const options = { names: ["größe", "empty"] };
    const sound = await cl.gather(await cl.load(fixture("mixed.npz"), options));
    const found = await outcomeOf(cl.load(file("c.npz", damage(fixtureBytes("mixed.npz"), list)), options));
    expect(found ?? sound).toEqual(sound);
  });

  fuzz("PNM", fc.tuple(pictures, edits), async ([{ bytes, shape, pixels }, list]) => {
    const sound = await outcomeOf(cl.image.read(bytes));
    expect([sound.shape, [...sound.data]]).toEqual([shape, pixels]);
    const damaged = damage(bytes, list);
    const found = await outcomeOf(cl.image.read(damaged));
    expect(found?.data.length ?? 0).toBeLessThanOrEqual(8 * damaged.length);
  });
});
