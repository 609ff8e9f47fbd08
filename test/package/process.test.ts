// The library as a guest in a process: its disk cache, threads, signals and exit.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { loadBinary, storeBinary } from "../../src/backends/opencl/disk-cache.js";
import { EXHAUSTIVE, runScript, scriptArguments } from "../support/common.js";
import { opencl, realDevices } from "../support/devices.js";

describe("the disk cache", () => {
  let folder = "";
  beforeEach(() => {
    folder = join(mkdtempSync(join(tmpdir(), "clarray-")), "cache");
    vi.stubEnv("CLARRAY_CACHE_DIR", folder);
  });
  afterEach(() => {
    vi.restoreAllMocks();
    rmSync(join(folder, ".."), { recursive: true });
    vi.unstubAllEnvs();
  });
  const files = () => readdirSync(folder).map((name) => join(folder, name));
  // It is large, so that the driver builds it.
  const script = 'console.log(cl.gatherSync(cl.arange(2 ** 22, { device: "opencl" }).mul(3)).data[36])';

  test("gives a binary back only for its own key, which has the driver's version in it", () => {
    storeBinary("driver 1", () => Buffer.from("code"));
    expect([String(loadBinary("driver 1")), loadBinary("driver 2")]).toEqual(["code", undefined]);
  });

  test.runIf(process.getuid)("is private, and is not used if others can write to it", () => {
    storeBinary("key", () => Buffer.from("code"));
    expect([folder, ...files()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    chmodSync(folder, 0o777);
    expect(loadBinary("key")).toBeUndefined();
  });

  test("is bounded, and removes only its own files", () => {
    storeBinary("first", () => Buffer.from("code"));
    for (const name of ["notes.bin", `${"a".repeat(64)}.bin`, `${"b".repeat(64)}.bin`]) {
      writeFileSync(join(folder, name), "");
      truncateSync(join(folder, name), 200 * 2 ** 20);
    }
    vi.spyOn(Math, "random").mockReturnValue(0);
    storeBinary("second", () => Buffer.from("code"));
    expect(files().filter((path) => statSync(path).size > 2 ** 20)).toHaveLength(2);
    expect(readdirSync(folder)).toContain("notes.bin");
  });

  test("leaves nothing behind if writing fails, as on a full disk", () => {
    storeBinary("key", () => {
      throw new Error("ENOSPC");
    });
    expect(files()).toEqual([]);
  });

  test.runIf(opencl)("serves many processes at once, and survives truncation", EXHAUSTIVE, async () => {
    const runs = await Promise.all(
      Array.from({ length: 4 }, () => promisify(execFile)(process.execPath, scriptArguments(script))),
    );
    expect(runs.map(({ stdout }) => stdout)).toEqual(Array(4).fill("108\n"));
    const [file, ...others] = files();
    const { size } = statSync(file);
    expect(others).toEqual([]);
    truncateSync(file, size >> 1);
    expect(runScript(script).stdout).toBe("108\n");
    expect(statSync(file).size).toBeGreaterThan(size >> 1);
  });

  test.runIf(opencl && process.platform === "linux")("may be somewhere that can't be written", () => {
    symlinkSync("/proc", folder);
    expect(runScript(script)).toMatchObject({ stdout: "108\n", stderr: "" });
  });
});

test("importing loads no driver, parser or codec", () => {
  const { stdout } = runScript(`
    import { createRequire } from "node:module";
    const others = Object.keys(createRequire(process.cwd() + "/").cache).filter((path) => path.includes("node_modules"));
    console.log(others.length, process.report.getReport().sharedObjects.some((name) => /OpenCL|koffi|sharp/.test(name)));`);
  expect(stdout).toBe("0 false\n");
});

describe.each(realDevices)("on $name", EXHAUSTIVE, ({ id }) => {
  const env = { ...process.env, CLARRAY_DEVICE: id };
  const longJob =
    "let x = cl.arange(2 ** 22); const step = () => cl.submit((x = Array.from({ length: 9 }).reduce((y) => y.sin(), x)));";

  test("worker threads get their own answers and their own errors", () => {
    const { stdout, stderr } = runScript(
      `import { once } from "node:events";
       import { Worker } from "node:worker_threads";
       const source = \`
         import * as cl from "clarray";
         import { parentPort, workerData as k } from "node:worker_threads";
         const picked = cl.arange(300000).mul(k).get(cl.full([1], k * 100000, { dtype: "int32" }));
         parentPort.postMessage(await cl.gather(picked).then(({ data }) => data[0], (error) => error.name));\`
         .replace("clarray", import.meta.resolve("clarray"));
       const url = new URL("data:text/javascript," + encodeURIComponent(source));
       const answers = [1, 2, 3].map((k) => once(new Worker(url, { workerData: k, execArgv: [] }), "message"));
       console.log(cl.arange(5).sum().item(), (await Promise.all(answers)).join());`,
      env,
    );
    expect([stdout, stderr]).toEqual(["10 100000,400000,IndexError\n", ""]);
  });

  test("file I/O goes on while many callers wait", () => {
    const { stdout } = runScript(
      `import { readFile } from "node:fs/promises";
       ${longJob}
       const events = Array.from({ length: 8 }, step);
       const waits = events.map((event) => event.wait());
       await readFile("package.json");
       console.log(events.at(-1).done);
       await Promise.all(waits);`,
      env,
    );
    expect(stdout).toBe("false\n");
  });

  test("a process ends without waiting for work that nobody awaits", () => {
    const { status, stderr } = runScript(
      `${longJob} await step(); for (let k = 0; k < 1000; k++) { step(); x.dispose(); x = cl.arange(2 ** 22); }`,
      env,
    );
    expect([status, stderr]).toEqual([0, ""]);
  });

  test.runIf(process.platform === "linux").each([
    ["ends", "process.on('exit', () => x.get(0).item() === 1 || process.exit(1))"],
    ["exits", "process.exit()"],
    ["resets and is terminated", "x.device.reset(); parentPort.postMessage(0); setInterval(() => {}, 100)"],
  ])("a worker that %s gives its memory back", (_, ending) => {
    const { stdout, stderr } = runScript(
      `import { Worker } from "node:worker_threads";
       const source = \`const { parentPort, workerData } = require("node:worker_threads");
       import(workerData).then(async (cl) => {
         const x = cl.ones([2 ** 24]);
         await cl.submit(x);
         ${ending};
       })\`;
       const sizes = [];
       for (let k = 0; k < 4; k++) {
         const worker = new Worker(source, { eval: true, execArgv: [], workerData: import.meta.resolve("clarray") });
         await new Promise((done) => worker.on("message", () => worker.terminate()).on("exit", done));
         sizes.push(process.memoryUsage.rss() / 2 ** 20);
       }
       console.log(sizes[3] - sizes[1]);`,
      env,
    );
    expect(stderr).toBe("");
    expect(Number.parseFloat(stdout)).toBeLessThan(64);
  });

  test("a worker can be terminated while its work runs", () => {
    const { status, stdout } = runScript(
      `import { once } from "node:events";
       import { Worker } from "node:worker_threads";
       const source = \`import(require("node:worker_threads").workerData).then(async (cl) => {
         ${longJob} await step();
         for (let k = 0; k < 4; k++) step();
         require("node:worker_threads").parentPort.postMessage("running");
         setInterval(() => {}, 100);
       })\`;
       const worker = new Worker(source, { eval: true, execArgv: [], workerData: import.meta.resolve("clarray") });
       await once(worker, "message");
       await worker.terminate();
       setTimeout(() => console.log("alive"), 500);`,
      env,
    );
    expect([status, stdout]).toEqual([0, "alive\n"]);
  });

  test.each(["await step()", "step().waitSync()"])("Ctrl-C ends a loop of %s", async (wait) => {
    const child = spawn(process.execPath, scriptArguments(`${longJob} for (;;) { ${wait}; console.log("running"); }`), {
      env,
    });
    await once(child.stdout, "data");
    child.kill("SIGINT");
    const [code, signal] = await once(child, "exit");
    expect(signal ?? code).toBeOneOf(["SIGINT", 130]);
  });
});
