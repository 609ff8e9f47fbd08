// The manual is true: its code compiles and runs, its links lead somewhere, and its reference is current.
//
// The ts and js blocks of a page are one program, in which each block sees the names of those before it. A line that
// ends in `// → text` must print that text, and one that ends in `// throws SomeError` must throw it.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, onDevices, opencl } from "../support/devices.js";
import { codeBlocks, projectFolder, typeErrors, withoutDriver } from "../support/project.js";

const pages = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : []))];
const textOf = (page) => readFileSync(page, "utf8");
const file = projectFolder();

const IMPORT = /^import .+;$/gm;
const NEEDS_OPENCL = /cl\.(program|programFile|operation)\(/;

function programOf(blocks) {
  const imports = new Set(['import * as cl from "clarray";', ...blocks.flatMap((code) => code.match(IMPORT) ?? [])]);
  const nested = blocks.reduceRight((later, code) => `{\n${code.replace(IMPORT, "")}\n${later}}`, "");
  const checked = nested.replace(
    /^(.+); \/\/ throws (\w+)$/gm,
    'await assert.rejects(async () => { $1; }, { name: "$2" });',
  );
  return `import assert from "node:assert";\n${[...imports].join("\n")}\n${checked}`;
}

/** Writes each picture that the code reads. */
async function supplyPictures(code) {
  const picture = cl.random.generator(1).integers(0, 256, [48, 64, 3], { dtype: "uint8", device: "embedded" });
  for (const [, name] of code.matchAll(/\bread\("([\w.-]+)"/g)) await cl.image.write(file(name), picture);
}

for (const page of pages.filter((each) => codeBlocks(textOf(each)).length > 0)) {
  const blocks = codeBlocks(textOf(page));
  const name = page.replace(/\W/g, "-");

  test(`the code of ${page} runs`, async () => {
    const program = programOf(blocks.map(({ code }) => code).filter((code) => opencl || !NEEDS_OPENCL.test(code)));
    await supplyPictures(program);
    const script = file(`${name}.mjs`, transformSync(program, { loader: "ts", target: "node20" }).code);
    const env = { ...process.env, CLARRAY_DEVICE: "", ...(NEEDS_OPENCL.test(program) ? {} : withoutDriver(file)) };
    const { status, stdout, stderr } = spawnSync(process.execPath, [script], { cwd: file("."), env, encoding: "utf8" });
    expect(status, stderr).toBe(0);
    for (const [, printed] of program.matchAll(/console\.log.+\/\/ → (.+)/g))
      expect(stdout.split("\n")).toContain(printed);
  });

  if (blocks.every(({ language }) => language === "ts")) {
    test(`the code of ${page} has no type errors`, () => {
      expect(typeErrors(file(`${name}.mts`, programOf(blocks.map(({ code }) => code))))).toBe("");
    });
  }
}

test.each(pages)("the links of %s lead to files and headings", (page) => {
  const prose = textOf(page).replace(/```.+?```|`.+?`/gs, "");
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const [link, path, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
    const target = path ? join(dirname(page), path) : page;
    expect.soft(existsSync(target), link).toBe(true);
    if (anchor && existsSync(target))
      expect
        .soft(
          textOf(target)
            .match(/^#+ .+/gm)
            .map(anchorOf),
          link,
        )
        .toContain(anchor);
  }
});

test("the README lists every page", () => {
  expect(pages.slice(1).filter((page) => !textOf("README.md").includes(`(${page})`))).toEqual([]);
});

test("every environment variable is in the table of them", () => {
  const sources = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const names = new Set(sources.flatMap((name) => textOf(join("src", name)).match(/CLARRAY_[A-Z_]+/g) ?? []));
  expect([...names].filter((name) => !textOf("docs/devices.md").includes(`\`${name}\``))).toEqual([]);
});

test("every public name has a comment, and docs/reference.md is as `npm run reference` writes it", () => {
  expect(textOf("docs/reference.md")).toBe(
    execFileSync(process.execPath, ["scripts/reference.js"], { encoding: "utf8" }),
  );
});

onDevices([embedded], () => {
  const one = () => cl.ones([1]);
  const picture = () => cl.zeros([8, 8], { dtype: "uint8" });
  const launch = (body, range = 1) => cl.kernel(new Function("t", "out", body)).run(range, one());
  const doublings = Array.from({ length: 20 }, (_, k) => `const f${k + 1} = (x) => f${k}(f${k}(x));`).join("");

  test.each([
    ["axes", () => cl.zeros(Array(32).fill(1)).get(null)],
    ["elements", () => cl.zeros([2 ** 25, 1]).add(cl.zeros([2 ** 24]))],
    ["stored arrays together", () => cl.submit(cl.ones([2 ** 30]))],
    ["one array in `gather`", () => cl.gather(cl.ones([2 ** 47]))],
    ["one array in `toArray`", () => cl.ones([2 ** 26 + 1]).toArray()],
    ["one array in `toArray`", () => cl.ones([2 ** 40, 0]).toArray()],
    ["bins of `histogram`", () => one().histogram({ bins: 2 ** 30 + 1 })],
    ["length of an FFT", () => cl.fft.fft(cl.zeros([2 ** 32 + 1]))],
    ["size and offset of a range", () => launch("out[0] = 1", 2 ** 48 + 1)],
    ["source of a function", () => launch(`const f0 = (x) => x * x; ${doublings} out[0] = f20(out[0])`)],
    ["one private array", () => launch("out[0] = new Uint8Array(65537)[t.x]")],
    ["local memory", () => launch("out[0] = t.local(Float32Array, 65537)[t.x]")],
    ["items in a group", () => launch("t.barrier()", { global: 1025, local: 1025 })],
    ["pixels in a picture", () => cl.image.read(Buffer.from("P5 16385 16384 255\n"))],
    ["side of a filter's window", () => cl.image.box(picture(), 4097)],
    ["side of a filter's window", () => cl.image.median(picture(), 257)],
  ])("past the limit on %s comes the error that docs/limits.md names, and no launch", async (what, exceed) => {
    const row = textOf("docs/limits.md")
      .split("\n")
      .find((line) => line.startsWith(`| ${what}`));
    const { launches } = cl.stats();
    await expect(async () => await exceed()).rejects.toMatchObject({ name: row.match(/(\w+Error)`/)[1] });
    expect(cl.stats().launches).toBe(launches);
  });
});
