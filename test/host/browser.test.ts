// The built package in a page. Functions that are handed to `evaluate` run there, and find the library in `cl`.
// @module-tag exhaustive
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import * as library from "../../src/index.js";
import { hasBrowser, useBrowser } from "../support/browser.js";
import { temporaryFolder } from "../support/files.js";
import { projectFolder } from "../support/project.js";

const file = temporaryFolder();
const app = projectFolder();
const html = (script) => `<!doctype html><script type="module">${script}</script>`;
const PIXELS = [
  [
    [255, 0, 0],
    [0, 200, 0],
    [1, 2, 3],
  ],
  [
    [9, 9, 9],
    [0, 0, 255],
    [255, 255, 255],
  ],
];

beforeAll(async () => {
  cpSync("dist/browser.js", file("clarray.js"));
  file("index.html", html('globalThis.cl = await import("./clarray.js"); await cl.init(); document.title = "ready";'));
  const on = { device: "embedded" };
  await library.image.write(file("picture.png"), library.array(PIXELS, { ...on, dtype: "uint8" }));
  await library.save(file("model.npz"), { w: library.arange(3, on) }, { compress: true });
});

async function ready(page) {
  await page.waitForFunction(() => document.title === "ready");
  return page;
}

describe.runIf(hasBrowser)("with WebGPU", () => {
  const open = useBrowser();

  describe.each([
    ["embedded", true],
    ["embedded", false],
    ["webgpu", true],
    ["webgpu", false],
  ])("on %s, isolated: %s", (device, isolated) => {
    let page = null;
    beforeAll(async () => {
      page = await ready(await open(file("."), { isolated }));
      await page.evaluate((id) => cl.setDefaultDevice(id), device);
    });

    test("arrays, kernels and gradients give their results, awaited or blocking", async () => {
      const results = await page.evaluate(async () => {
        const x = cl.arange(2 ** 21, { dtype: "int32" });
        const squares = new Float32Array(4);
        await cl
          .kernel((t, out) => {
            out[t.x] = t.x * t.x;
          })
          .run(4, squares);
        const bytes = cl.gatherSync(x.mul(7919).astype("uint8")).data;
        return {
          sum: [x.sum().item(), Number((await cl.gather(x.mod(3).sum())).data[0])],
          bytes: [bytes.length, bytes.every((byte, k) => byte === (Math.imul(k, 7919) & 255))],
          third: cl.ones([2]).div(3).toArray(),
          squares: [...squares],
          grad: cl
            .grad((v) => cl.map((e) => e * e * e, v).sum())(cl.array([1, 2], { dtype: "float32" }))
            .toArray(),
          fault: await cl.gather(x.take(x.get("-1:").add(1))).catch(({ name }) => name),
        };
      });
      expect(results).toEqual({
        sum: [2 ** 20 * (2 ** 21 - 1), 2 ** 21 - 1],
        bytes: [2 ** 21, true],
        third: [1 / 3, 1 / 3],
        squares: [0, 1, 4, 9],
        grad: [3, 12],
        fault: "IndexError",
      });
      expect(page.errors).toEqual([]);
    });

    test("pictures are read, drawn and encoded, and arrays are fetched", async () => {
      const results = await page.evaluate(async () => {
        const [picture, canvas] = [await cl.image.read("picture.png"), document.createElement("canvas")];
        await cl.image.draw(canvas, picture.flip({ axis: 0 }));
        const encoded = await cl.image.encode(picture, "png");
        const again = await cl.load(await cl.encode(await cl.load("model.npz"), "npz", { compress: true }));
        return {
          drawn: (await cl.image.read(canvas)).flip({ axis: 0 }).toArray(),
          decoded: (await cl.image.read(new Blob([encoded]))).toArray(),
          pnm: (await cl.image.read(await cl.image.encode(picture.get("...", ":3"), "ppm"))).shape,
          loading: (await cl.image.read(Object.assign(new Image(), { src: "picture.png?again" }))).toArray(),
          dropped: (await cl.load(await (await fetch("model.npz")).blob())).w.toArray(),
          loaded: again.w.toArray(),
          foreign: await cl.image.read("model.npz").catch(({ name }) => name),
        };
      });
      expect(results).toEqual({
        drawn: PIXELS,
        decoded: PIXELS,
        pnm: [PIXELS.length, PIXELS[0].length, 3],
        loading: PIXELS,
        dropped: [0, 1, 2],
        loaded: [0, 1, 2],
        foreign: "FormatError",
      });
    });

    test.runIf(isolated)("a loop that awaits frees its memory", async () => {
      const [total, peak] = await page.evaluate(async () => {
        let [x, most] = [cl.zeros([2 ** 20], { dtype: "float32" }), 0];
        for (let step = 0; step < 300; step++) {
          x = x.add(1);
          await cl.submit(x);
          most = Math.max(most, cl.stats().bytesInUse);
        }
        return [x.max().item(), most];
      });
      expect(total).toBe(300);
      expect(peak).toBeLessThan(300 * 2 ** 20);
    });

    const cases = "../shared/conformance/cases.jsonl.gz";
    test.runIf(existsSync(cases))("a sample of NumPy's answers comes out", async () => {
      const sample = gunzipSync(readFileSync(cases))
        .toString()
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .filter(({ throws, ulps }) => !throws && !ulps)
        .filter((_, k) => k % 25 === Number(isolated));
      const failed = await page.evaluate(async (sample) => {
        const unpack = ({ dtype, shape, data }) => cl.array(Uint8Array.fromBase64(data).buffer, { dtype, shape });
        const wrong = [];
        for (const { id, inputs, code, expect: answers } of sample) {
          const results = [
            new Function("cl", ...Object.keys(inputs), code)(cl, ...Object.values(inputs).map(unpack)),
          ].flat();
          const [got, wanted] = await cl.gather([results, answers.map(unpack)]);
          const text = (hosts) => hosts.map(({ dtype, shape, data }) => `${dtype} ${shape} ${data}`).join();
          if (text(got) !== text(wanted)) wrong.push(id);
        }
        return wrong;
      }, sample);
      expect([sample.length > 10, failed]).toEqual([true, []]);
    });
  });

  test.each([true, false])("the embedded device has workers only if the page is isolated: %s", async (isolated) => {
    const page = await ready(await open(file("."), { isolated }));
    const [device, units, cores] = await page.evaluate(async () => {
      await cl.gather(
        cl
          .arange(2 ** 23)
          .sin()
          .sum(),
      );
      return [cl.defaultDevice().id, cl.defaultDevice().computeUnits, navigator.hardwareConcurrency];
    });
    expect([device, units, page.workers().length > 0]).toEqual(["embedded", isolated ? cores : 1, isolated]);
  });

  test("a web worker has both devices", async () => {
    file(
      "worker.js",
      `import * as cl from "./clarray.js";
      await cl.init();
      postMessage(["embedded", "webgpu"].map((device) => cl.arange(2 ** 22, { device, dtype: "int32" }).mod(2).sum().item()));`,
    );
    const page = await ready(await open(file(".")));
    const sums = await page.evaluate(() =>
      new Promise((onmessage, onerror) =>
        Object.assign(new Worker("worker.js", { type: "module" }), { onmessage, onerror }),
      ).then(({ data }) => data),
    );
    expect(sums).toEqual([2 ** 21, 2 ** 21]);
  });

  test("a lost device gives errors, until it is reset and found again", async () => {
    const page = await open(file("."));
    await page.addInitScript(() => {
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (options) {
        globalThis.raw = await requestDevice.call(this, options);
        return raw;
      };
    });
    await page.reload();
    const outcome = await (await ready(page)).evaluate(async () => {
      const make = () => cl.array([1, 2], { dtype: "float32", device: "webgpu" });
      const x = make();
      raw.destroy();
      await raw.lost;
      const error = await cl.gather(x.sum()).catch(({ name }) => name);
      x.device.reset();
      await cl.init();
      return [error, make().sum().item()];
    });
    expect(outcome).toEqual(["DeviceError", 3]);
  });

  test("Vite builds a page with no stubs, and leaves out what it does not use", async () => {
    mkdirSync(app("site"));
    app("site/index.html", '<!doctype html><script type="module" src="main.js"></script>');
    app(
      "site/main.js",
      `import * as cl from "clarray";
      await cl.init();
      document.title = ["embedded", "webgpu"].map((device) => {
        // Each routine has code of its own for a GPU, which \`init\` fetches.
        const x = cl.arange(2 ** 14, { device, dtype: "float32" }).mod(4).reshape([128, 128]);
        const results = [x.matmul(x), x.flatten().sort().get(":8192"), x.flatten().cumsum().get(-1), x.get(x.gt(2))];
        return results.map((each) => each.sum().item()).join(" ");
      });`,
    );
    const vite = resolve("test/package/toolchains/node_modules/vite/bin/vite.js");
    const log = execFileSync(process.execPath, [vite, "build"], { cwd: app("site"), encoding: "utf8", stdio: "pipe" });
    const assets = readdirSync(app("site/dist/assets")).map((name) => readFileSync(app(`site/dist/assets/${name}`)));
    expect(log + assets.join()).not.toMatch(/externalized|["'`]node:/);
    const first = readdirSync(app("site/dist/assets")).findIndex((name) => name.startsWith("index"));
    expect(gzipSync(assets[first]).length).toBeLessThan(150_000);
    const page = await open(app("site/dist"));
    await page.waitForFunction(() => document.title);
    expect([await page.title(), page.errors]).toEqual([Array(2).fill("4718592 4096 24576 12288").join(), []]);
    expect(assets.join()).not.toMatch(/TranslationError\(|safetensors|createImageBitmap|cholesky/);
  });
});

describe.runIf(hasBrowser)("without WebGPU", () => {
  const open = useBrowser({ webgpu: false });

  test("the embedded device does the work, and the page can learn why", async () => {
    const page = await ready(await open(file(".")));
    const [total, problems] = await page.evaluate(() => [cl.arange(5).sum().item(), cl.deviceProblems()]);
    expect([total, problems]).toEqual([10, [expect.stringMatching(/WebGPU can't be used/)]]);
  });
});
