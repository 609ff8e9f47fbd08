// The demonstration page, driven as a visitor drives it. With DEMO_PICTURE=docs/demo.webp, it makes the README's picture.
// @module-tag exhaustive
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import * as cl from "../../src/index.js";
import { hasBrowser, useBrowser } from "../support/browser.js";
import { temporaryFolder } from "../support/files.js";

const file = temporaryFolder();
const on = { device: "embedded" };
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
const PARTS = ["Fluid", "Picture", "Network", "Editor"];

beforeAll(async () => {
  cpSync("demo", file("site"), { recursive: true });
  cpSync("dist/browser.js", file("site/browser.js"));
  const halves = cl.arange(60, on).ge(30).broadcastTo([40, 60]);
  await cl.image.write(file("halves.png"), halves);
});

const eventually = (read) => expect.poll(read, { timeout: 120_000 });
const shown = (page, selector) => page.locator(`section:visible ${selector}`);
const status = (page) => eventually(() => shown(page, "output").textContent());
const alert = (page) => eventually(() => shown(page, ".error").textContent());
const press = (page, name) => page.getByRole("button", { name }).click();
const launches = (page) => page.evaluate('import("./browser.js").then((cl) => cl.stats().launches)');

async function choose(page, name) {
  await page.getByRole("link", { name }).click();
  await page.locator(`[data-part=${name.toLowerCase()}]`).waitFor();
}

async function waitFrames(page, count) {
  for (let frame = 0; frame < count; frame++) await page.evaluate(() => new Promise(requestAnimationFrame));
}

async function pixels(canvas) {
  const url = await canvas.evaluate((element) => element.toDataURL());
  return (await cl.image.read(Buffer.from(url.split(",")[1], "base64"), on)).get("...", ":3");
}

/** The brightest dye in the upper and the lower third of the tank. */
async function dye(page) {
  const thirds = (await pixels(shown(page, "canvas"))).arraySplit(3);
  return { upper: thirds[0].max().item(), lower: thirds[2].max().item() };
}

async function stirUpperPart(page) {
  const { x, y, width, height } = await shown(page, "canvas").boundingBox();
  await page.mouse.move(x + 0.3 * width, y + 0.17 * height);
  await page.mouse.move(x + 0.5 * width, y + 0.17 * height, { steps: 4 });
}

async function runSnippet(page, code) {
  await page.getByLabel("Code").fill(code);
  await page.keyboard.press("Control+Enter");
}

/** Opens the page at a part. Reduced motion keeps the fluid still until it is stirred. */
function useVisits(browserOptions) {
  const open = useBrowser(browserOptions);
  return async (part, options = {}) => {
    const page = await open(file("site"), {
      viewport: { width: 800, height: 700 },
      reducedMotion: "reduce",
      ...options,
    });
    page.setDefaultTimeout(120_000);
    onTestFinished(async () => {
      await page.close();
      expect(page.errors).toEqual([]);
    });
    await choose(page, part);
    return page;
  };
}

test("the script serves the page and the library, isolated", async () => {
  cpSync("demo", file("clone/demo"), { recursive: true, filter: (path) => !path.endsWith("browser.js") });
  cpSync("dist/browser.js", file("clone/dist/browser.js"));
  const server = spawn(process.execPath, [resolve("scripts/demo.js")], { cwd: file("clone") });
  onTestFinished(() => server.kill());
  const [url] = String(await once(server.stdout, "data")).match(/http:\/\/127\.0\.0\.1:\d+\//);
  const [page, library] = [await fetch(url), await fetch(`${url}browser.js`)];
  expect(await page.text()).toContain("<h1>clarray</h1>");
  expect(page.headers.get("Cross-Origin-Embedder-Policy")).toBe("require-corp");
  expect((await library.text()) === readFileSync("dist/browser.js", "utf8")).toBe(true);
});

describe.runIf(hasBrowser)("without WebGPU", () => {
  const visit = useVisits({ webgpu: false });

  test("the fluid follows the pointer and the keys, and runs only while it is in view", async () => {
    const page = await visit("Fluid");
    await status(page).toMatch(/frames\/s/);
    expect(await page.getByLabel("Device").textContent()).toBe("WebAssembly SIMD");
    expect(await page.locator("#device-note").textContent()).toMatch(/On the CPU.+WebGPU is not available/);
    expect(await dye(page)).toEqual({ upper: 0, lower: 0 });

    await shown(page, "canvas").focus();
    for (let count = 0; count < 10; count++) await page.keyboard.press("ArrowDown");
    await eventually(async () => (await dye(page)).lower).toBeGreaterThan(50);
    await press(page, "Clear");
    await eventually(() => dye(page)).toEqual({ upper: 0, lower: 0 });

    await stirUpperPart(page);
    await eventually(async () => (await dye(page)).upper).toBeGreaterThan(50);

    await choose(page, "Editor");
    await status(page).toMatch(/Done/);
    const before = await launches(page);
    await waitFrames(page, 10);
    expect(await launches(page)).toBe(before);
  });

  test("a picture that is chosen or dropped is filtered, and a foreign file is refused in place", async () => {
    const page = await visit("Picture");
    await status(page).toMatch(/^480 × 360/);
    const inkedColumns = async () =>
      (await pixels(shown(page, "[data-stage=outline]"))).get(20, ":", 0).eq(0).flatnonzero().toArray();

    await shown(page, "[type=file]").setInputFiles(file("notes.png", "not a picture"));
    await alert(page).toMatch(/^FormatError/);

    const dataTransfer = await page.evaluateHandle(
      (bytes) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "halves.png"));
        return transfer;
      },
      [...readFileSync(file("halves.png"))],
    );
    await shown(page, "canvas").first().dispatchEvent("drop", { dataTransfer });
    await status(page).toMatch(/^60 × 40/);
    await alert(page).toBe("");
    const line = await inkedColumns();
    expect([line.includes(29), line.includes(30), line.length < 12]).toEqual([true, true, true]);

    await page.getByLabel("Blur").press("End");
    await eventually(async () => (await inkedColumns()).length).toBeGreaterThan(line.length);
  });

  test("the network learns, plots its loss, and starts again on other points", async () => {
    const page = await visit("Network");
    const losses = () => shown(page, "polyline").evaluate(({ points }) => [...points].map(({ y }) => 10 ** (-y / 85)));
    await eventually(async () => (await losses()).at(-1) ?? 1).toBeLessThan(0.2);
    expect((await losses())[0]).toBeGreaterThan(0.5);

    await shown(page, "select").selectOption("rings");
    // The rings are red at the centre and at a radius of 0.7, and blue between.
    await eventually(async () => {
      const row = (await pixels(shown(page, "canvas"))).get(48, [14, 31, 48, 65, 81]);
      return row.get(":", 0).gt(row.get(":", 2)).toArray();
    }).toEqual([true, false, true, false, true]);
  });

  test("the editor shows results and kernels, and errors as text, and stops a snippet that never ends", async () => {
    const page = await visit("Editor");
    for (const example of await shown(page, "option").allTextContents()) {
      await page.getByLabel("Example").selectOption(example);
      await status(page).toMatch(/Done/);
      expect(await shown(page, "details[open]").textContent()).toMatch(/^Launch 1 of .+\(module/s);
      expect(await shown(page, ".result canvas").count()).toBe(example === "Mandelbrot" ? 1 : 0);
    }

    for (const [code, message] of [
      ["return (", /^SyntaxError/],
      ["return cl.ones([2]).add(cl.ones([3]))", /^ShapeError/],
      ["return 1", /has to return an array/],
      ['throw new Error("<b>bold</b>")', /^Error: <b>bold<\/b>$/],
    ]) {
      await runSnippet(page, code);
      await alert(page).toMatch(message);
    }

    await runSnippet(page, "for (;;);");
    await press(page, "Stop");
    await page.getByLabel("Code").fill('return { "<b>": cl.arange(4).square() }');
    await press(page, "Run");
    await status(page).toMatch(/Done/);
    expect(await shown(page, ".result").textContent()).toBe("<b>: float64[4]\n[0. 1. 4. 9.]");
    await alert(page).toBe("");
  });

  test("on a phone that is not isolated, a finger stirs, and every part works and fits", async () => {
    const page = await visit("Fluid", { ...PHONE, isolated: false, colorScheme: "dark" });
    await status(page).toMatch(/frames\/s/);
    expect(await page.locator("#device-note").textContent()).toMatch(/not isolated/);
    const { y, height } = await shown(page, "canvas").boundingBox();
    const screen = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) => screen.send("Input.dispatchTouchEvent", { type, touchPoints });
    for (const x of [100, 120, 140, 160])
      await touch(x === 100 ? "touchStart" : "touchMove", { x, y: y + 0.83 * height });
    await touch("touchEnd");
    await eventually(async () => (await dye(page)).lower).toBeGreaterThan(50);

    for (const part of PARTS) {
      await choose(page, part);
      await status(page).toMatch(/ · |Done/);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
    }
  });

  test.runIf(process.env.DEMO_PICTURE)("the README's picture is under 100 KB", async () => {
    const [width, height] = [1000, 800];
    const page = await visit("Fluid", { viewport: { width, height }, colorScheme: "dark", reducedMotion: null });
    const shots = [];
    for (const [part, ready] of [
      ["Fluid", () => eventually(() => launches(page)).toBeGreaterThan(8000)],
      ["Picture", () => status(page).toMatch(/launches/)],
      ["Network", () => status(page).toMatch(/Step 600/)],
      ["Editor", () => status(page).toMatch(/Done/)],
    ]) {
      await choose(page, part);
      await ready();
      shots.push(await cl.image.read(await page.screenshot(), on));
    }
    const sheet = cl.vstack([cl.hstack(shots.slice(0, 2)), cl.hstack(shots.slice(2))]);
    await cl.image.write(process.env.DEMO_PICTURE, cl.image.resize(sheet, [1.4 * height, 1.4 * width]), {
      quality: 70,
    });
    expect(readFileSync(process.env.DEMO_PICTURE).length).toBeLessThan(100_000);
  });
});

describe.runIf(hasBrowser)("with WebGPU", () => {
  const visit = useVisits();

  test("the visitor can choose it, and go back", async () => {
    const page = await visit("Editor", { viewport: PHONE.viewport });
    await status(page).toMatch(/Done/);
    await page.getByLabel("Code").fill('return cl.arange(4, { dtype: "int32" }).square()');
    await page.getByLabel("Device").selectOption("webgpu");
    await eventually(() => shown(page, ".kernels").textContent()).toMatch(/on WebGPU.+@compute/s);
    expect(await shown(page, ".result").textContent()).toContain("[0 1 4 9]");

    await choose(page, "Fluid");
    await status(page).toMatch(/frames\/s/);
    await stirUpperPart(page);
    await eventually(async () => (await dye(page)).upper).toBeGreaterThan(50);

    await page.getByLabel("Device").selectOption("embedded");
    await eventually(() => dye(page)).toEqual({ upper: 0, lower: 0 });
    await stirUpperPart(page);
    await eventually(async () => (await dye(page)).upper).toBeGreaterThan(50);
  });
});
