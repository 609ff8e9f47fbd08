// The built `clarray` command, and the examples of events.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { EXHAUSTIVE, seeded } from "../support/common.js";
import { realDevices } from "../support/devices.js";
import { bytesOf, run, temporaryFolder } from "../support/files.js";

const file = temporaryFolder();
const clarray = (args, env) => run([process.execPath, "dist/cli/main.js", ...args], env);

/** The pipeline in plain JavaScript, for a picture of even size. */
function expectedOutput(rgb, width, height) {
  const f = Math.fround;
  const [w, h] = [width / 2, height / 2];
  const stage = (pixel) => Array.from({ length: w * h }, (_, k) => pixel(k % w, Math.floor(k / w)));
  const clamp = (value, length) => Math.min(Math.max(value, 0), length - 1);
  const around = (image, x, y, steps) =>
    steps.flatMap((dy) => steps.map((dx) => image[clamp(y + dy, h) * w + clamp(x + dx, w)]));
  const half = stage((x, y) => {
    const [r, g, b] = [0.2126, 0.7152, 0.0722].map((weight, c) =>
      f(f(weight) * rgb[3 * ((2 * y + 1) * width + 2 * x + 1) + c]),
    );
    return Math.trunc(f(f(r + g) + b));
  });
  const median = stage((x, y) => around(half, x, y, [-1, 0, 1]).sort((a, b) => a - b)[4]);
  const weights = [1, 4, 6, 4, 1].flatMap((a, _, row) => row.map((b) => a * b));
  const smooth = stage(
    (x, y) => around(median, x, y, [-2, -1, 0, 1, 2]).reduce((sum, v, k) => sum + v * weights[k], 0) >> 8,
  );
  return bytesOf(
    `P6\n${w} ${h} 255\n`,
    smooth.flatMap((v) => [v, v, v]),
  );
}

describe("clarray image", () => {
  const [width, height, random] = [46, 30, seeded(5)];
  const rgb = Array.from({ length: 3 * width * height }, () => random(256));
  const expected = expectedOutput(rgb, width, height);
  const nearly = (v) => Math.min(Math.max(257 * v + random(257) - 128, 0), 65535);
  const p6 = bytesOf(`P6 ${width} ${height} 255\n`, rgb);
  const forms = [
    file("p6.ppm", p6),
    file("p3.ppm", `P3 ${width} ${height} 255\n${rgb.join(" ")}`),
    file(
      "wide.ppm",
      bytesOf(
        `P6 ${width} ${height} 65535\n`,
        rgb.map(nearly).flatMap((v) => [v >> 8, v & 255]),
      ),
    ),
    file("a.png"),
    file("a.tif"),
  ];
  beforeAll(async () => {
    for (const path of forms.slice(3)) await cl.image.write(path, await cl.image.read(p6));
  });

  test.each(realDevices.map(({ id }) => id))("gives the same exact bytes for each form of a picture on %s", (id) => {
    const folder = file(id.replace(":", ""));
    mkdirSync(folder);
    expect(clarray(["image", ...forms, "-o", folder, "--device", id])).toMatchObject({ status: 0, stderr: "" });
    expect(readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`))).toEqual(forms.map(() => expected));
  });

  test.each([
    [0, 255],
    [128, 127],
    [255, 0],
  ])("lays black with alpha %i on white", async (alpha, gray) => {
    await cl.image.write(file("clear.png"), cl.array([[[0, 0, 0, alpha]]], { dtype: "uint8" }));
    expect(clarray(["image", file("clear.png"), "-d", "embedded"]).status).toBe(0);
    expect(readFileSync(file("clear.png_out.ppm")).at(-1)).toBe(gray);
  });

  test("goes on past bad files, names them and exits 1", () => {
    const { status, stderr } = clarray([
      "image",
      file("cut.ppm", p6.subarray(0, 99)),
      file("gone.png"),
      forms[0],
      file("dot.pgm", "P2 1 1 9 9"),
    ]);
    expect(status).toBe(1);
    expect(stderr.trim().split("\n").sort()).toEqual([
      expect.stringContaining("gone.png"),
      expect.stringContaining("cut.ppm"),
    ]);
    expect(readFileSync(`${forms[0]}_out.ppm`)).toEqual(expected);
    expect(readFileSync(file("dot.pgm_out.ppm"))).toEqual(bytesOf("P6\n1 1 255\n", [255, 255, 255]));
    expect(existsSync(file("cut.ppm_out.ppm"))).toBe(false);
  });

  test("never replaces an input, or one output with another", () => {
    symlinkSync(forms[0], file("alias.ppm"));
    mkdirSync(file("twins"));
    for (const args of [
      [forms[0], "-o", file("alias.ppm")],
      [forms[1], file("p3.ppm_out.ppm", p6)],
      [forms[0], file("twins/p6.ppm", p6), "-o", file("twins")],
    ]) {
      expect(clarray(["image", ...args])).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("would replace"),
      });
    }
    expect([readFileSync(forms[0]), readFileSync(file("p3.ppm_out.ppm"))]).toEqual([p6, p6]);
  });

  test("takes folders, makes its output folder, and passes over its own outputs", async () => {
    mkdirSync(file("album/inner.png"), { recursive: true });
    for (const name of ["a.ppm", "b.PPM", ".hidden.ppm", "notes.txt"]) file(`album/${name}`, p6);
    for (const args of [[], ["-o", file("made/here"), "--format", "png"]])
      expect(clarray(["image", file("album"), ...args])).toMatchObject({ status: 0, stderr: "" });
    expect(readFileSync(file("album/b.PPM_out.ppm"))).toEqual(expected);
    expect(readdirSync(file("made/here"))).toEqual(["a.ppm_out.png", "b.PPM_out.png"]);
    expect(await cl.image.encode(await cl.image.read(file("made/here/a.ppm_out.png")), "ppm")).toEqual(expected);
    expect(clarray(["image", file("made")])).toMatchObject({ status: 1, stderr: expect.stringMatching(/no picture/) });
  });

  test("without input it writes nothing", () => {
    const { status, stdout } = clarray(["image", "-o", file("blank.ppm")]);
    expect([status, existsSync(file("blank.ppm"))]).toEqual([0, false]);
    expect(stdout).toContain("640×480 to 320×240");
  });
});

test("devices marks the default, and says why a driver was not usable", () => {
  const env = { CLARRAY_OPENCL_LIBRARY: file("no-driver.so") };
  const { devices, problems } = JSON.parse(clarray(["devices", "--json", "-d", "sequential"], env).stdout);
  expect(devices.map((device) => [device.id, device.default])).toEqual([
    ["embedded", false],
    ["sequential", true],
  ]);
  expect(problems[0]).toContain("no-driver.so");
  expect(clarray(["devices"], env).stdout).toMatch(/\* +embedded[\s\S]*no-driver.so/);
});

test("selftest counts its checks", () => {
  expect(clarray(["selftest", "int8"])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/All \d+ checks passed/),
  });
});

test("bench measures bandwidth, flops and launches", EXHAUSTIVE, () => {
  const { results } = JSON.parse(clarray(["bench", "--json"]).stdout);
  expect(new Set(results.map(({ unit }) => unit))).toEqual(new Set(["GB/s", "GFLOP/s", "µs"]));
  for (const { value } of results) expect(value).toBeGreaterThan(0);
});

test.each([
  [["nonsense"], 2],
  [["devices", "--nonsense"], 2],
  [["selftest", "int7"], 2],
  [["image", "a.png", "b.png", "-o", "one.ppm"], 2],
  [["image", "a.png", "-o", "one.ppm", "--format", "png"], 2],
  [["bench", "--device", "nonsense"], 1],
])("%j exits %i, with a line or two on stderr", (args, status) => {
  expect(clarray(args)).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(/^(.+\n){1,3}$/) });
});

describe.each(realDevices.map(({ id }) => id))("examples on %s", EXHAUSTIVE, (id) => {
  const example = (name) => run([process.execPath, `examples/${name}.js`], { CLARRAY_DEVICE: id });

  // A busy machine may hold the main thread up until the filters are done.
  test("the scaled image's event comes while the filters still run", { retry: 3 }, () => {
    expect(example("image-events").stdout).toMatch(/Scaled to 1920×1080 .* the filters still run.\nThe filters took/);
  });

  test("a stream keeps its order, and compiles nothing after the first frame", () => {
    const { stdout } = example("image-stream");
    const edges = stdout.match(/\d+(?= edge)/g).map(Number);
    expect(edges).toHaveLength(12);
    expect(edges.slice(1).every((count, k) => count > edges[k])).toBe(true);
    expect(stdout).toContain("\n0 kernels were compiled");
  });
});
