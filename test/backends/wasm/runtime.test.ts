// The embedded device's promises about order, threads, memory and failure.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { seeded } from "../../../scripts/ulps.js";
import { EmbeddedBackend } from "../../../src/backends/wasm/backend.js";
import { estimateCost } from "../../../src/backends/wasm/cost.js";
import { HEAP_BYTES, Heap } from "../../../src/backends/wasm/heap.js";
import { asBytes } from "../../../src/core/dtype.js";
import { DeviceError, OutOfMemoryError } from "../../../src/core/errors.js";
import { range } from "../../../src/core/shape.js";
import { Builder } from "../../../src/ir/builder.js";
import { churned, churnKernel, embedded, sequential, upload } from "../../support/embedded.js";

const GIB = 2 ** 30;
/** Turns of `churnKernel` that take some tenths of a second. */
const LONG = 200_000_000;

let backend = embedded;
let workers = [];
const noteWorker = (worker) => workers.push(worker);
const withThreads = (computeUnits) => new EmbeddedBackend({ ...embedded.facts, computeUnits });

beforeEach(() => {
  backend = withThreads(2);
  workers = [];
  process.on("worker", noteWorker);
});
afterEach(async () => {
  backend.reset();
  await setImmediate();
  process.off("worker", noteWorker);
});

function churn(groups, turns, timed = false) {
  const buffer = upload(backend, new Int32Array(groups));
  return { buffer, fence: backend.launch(backend.compile(churnKernel()), [groups, 1, 1], [buffer, turns], timed) };
}

function readWords(buffer, count, byteOffset = 0) {
  const words = new Int32Array(count);
  backend.readSync(buffer, byteOffset, asBytes(words));
  return words;
}

describe("the queue", () => {
  test.each([1, 2, 5])("keeps launches, writes, copies and frees in order on %i threads", async (threads) => {
    backend = withThreads(threads);
    const [random, groups] = [seeded(threads), 16];
    const executable = backend.compile(churnKernel());
    let expected = new Int32Array(groups);
    let buffer = upload(backend, expected);
    for (let step = 0; step < 3000; step++) {
      const [choice, turns] = [random(), Math.floor(random() ** 4 * 3000)];
      backend.launch(executable, [groups, 1, 1], [buffer, turns], false);
      expected = expected.map((word) => churned(word, turns));
      if (choice < 0.1) {
        expected[step % groups] = step;
        backend.write(buffer, 4 * (step % groups), asBytes(Int32Array.of(step)));
      } else if (choice < 0.2) {
        const copy = backend.allocate(4 * groups);
        backend.copy(buffer, copy, 4 * groups);
        backend.free(buffer);
        buffer = copy;
      } else if (choice < 0.21) expect(readWords(buffer, groups)).toEqual(expected);
      else if (choice < 0.22) await backend.fence().wait();
    }
    expect(readWords(buffer, groups)).toEqual(expected);
  });

  test("takes more launches than its ring holds, and keeps their times", () => {
    const { buffer, fence } = churn(1, LONG / 10, true);
    const executable = backend.compile(churnKernel());
    const fences = [fence, ...range(3000).map(() => backend.launch(executable, [1, 1, 1], [buffer, 1], true))];
    backend.discard(executable);
    expect(readWords(buffer, 1)[0]).toBe(churned(0, LONG / 10 + 3000));
    expect(fences.every(({ done }) => done)).toBe(true);
    const times = fences.flatMap(({ startMs, endMs }) => [startMs, endMs]);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    expect(fence.endMs).toBeGreaterThan(fence.startMs);
  });

  test("runs short launches at once, and starts no thread for them", async () => {
    expect(churn(1, 1000, true).fence.done).toBe(true);
    expect(churn(8, 100, true).fence.done).toBe(true);
    await backend.fence().wait();
    await setImmediate();
    expect(workers).toHaveLength(0);
  });

  test.each([1, 64])("leaves the event loop free while %i long groups are awaited", async (groups) => {
    const { buffer, fence } = churn(groups, LONG / groups, true);
    expect(fence.done).toBe(false);
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    const words = new Int32Array(1);
    await backend.read(buffer, 0, asBytes(words));
    clearInterval(timer);
    expect(ticks).toBeGreaterThan(5);
    expect(words[0]).toBe(churned(0, LONG / groups));
    expect(workers).toHaveLength(Math.min(groups, 2));
  });

  test("a worker that finds a job before its program waits for that", async () => {
    const [held, { postMessage }] = [[], MessagePort.prototype];
    const post = vi.spyOn(MessagePort.prototype, "postMessage").mockImplementation(function (news, ...rest) {
      if (Array.isArray(news)) held.push([this, news]);
      else postMessage.call(this, news, ...rest);
    });
    const { buffer, fence } = churn(1, LONG / 10, true);
    const done = fence.wait();
    post.mockRestore();
    expect(held).toHaveLength(1);
    await setTimeout(300);
    for (const [port, news] of held) port.postMessage(news);
    await done;
    expect(readWords(buffer, 1)[0]).toBe(churned(0, LONG / 10));
  });

  test("a blocked caller works in place of one worker", async () => {
    churn(64, LONG / 256, true).fence.waitSync();
    await setImmediate();
    expect(workers).toHaveLength(1);
  });

  test("the sequential device uses only the calling thread", async () => {
    backend = sequential;
    expect(churn(64, LONG / 256, true).fence.done).toBe(true);
    await setImmediate();
    expect(workers).toHaveLength(0);
  });
});

describe("the estimate of a launch", () => {
  test("follows loop bounds, and grows with them", () => {
    const cost = (turns) => estimateCost(churnKernel())([undefined, turns], [1, 1, 1]);
    expect(cost(1e6) / cost(1e3)).toBeCloseTo(1000, -2);
  });

  test("sees work that grows with the group, or with an outer counter", () => {
    const b = new Builder("triangles");
    const data = b.buffer("int32", "write");
    b.for(0, b.groupId(), 1, (i) => b.for(0, i, 1, (j) => b.store(data, 0, j)));
    expect(estimateCost(b.finish())([undefined], [2000, 1, 1])).toBeGreaterThan(500_000);
  });

  test("is unknown where a loop's length is in memory", () => {
    const b = new Builder("unknown");
    const data = b.buffer("int32", "write");
    b.for(0, b.load(data, 0), 1, (i) => b.store(data, 1, i));
    expect(estimateCost(b.finish())([undefined], [1, 1, 1])).toBeNaN();
  });
});

describe("failure", () => {
  const expectRecovery = () => {
    backend.reset();
    expect(readWords(churn(64, 100_000).buffer, 1)[0]).toBe(churned(0, 100_000));
  };

  test.each([1, 1_000_000])("a trap in %i groups is a DeviceError from both waits", async (groups) => {
    const b = new Builder("astray");
    b.store(b.buffer("int32", "write"), b.groupId().plus(GIB / 2), 1);
    backend.launch(backend.compile(b.finish()), [groups, 1, 1], [backend.allocate(4)], false);
    await expect(backend.fence().wait()).rejects.toThrow(/failed while it ran.*out of bounds.*reset/);
    expect(() => backend.fence().waitSync()).toThrow(DeviceError);
    expectRecovery();
  });

  test.each(["wait", "waitSync"])("a worker killed at work makes %s throw", async (wait) => {
    const { fence } = churn(64, LONG, true);
    await setImmediate();
    const waiting = wait === "wait" && fence.wait();
    workers[0].terminate();
    await expect(async () => (waiting ? await waiting : fence.waitSync())).rejects.toThrow(/terminated/);
    expectRecovery();
  });

  test("a worker killed while idle is replaced", async () => {
    await churn(64, 1_000_000, true).fence.wait();
    for (const worker of workers) worker.terminate();
    const { buffer, fence } = churn(64, 1_000_000, true);
    await fence.wait();
    expect(readWords(buffer, 64)).toEqual(new Int32Array(64).fill(churned(0, 1_000_000)));
  });
});

describe("memory", () => {
  test("reaches past 2 GiB, refuses past its limit, and stays usable", () => {
    const huge = backend.allocate(3 * GIB);
    expect(() => backend.allocate(1.5 * GIB)).toThrow(OutOfMemoryError);
    const { buffer } = churn(64, 100_000);
    expect(buffer.address).toBeGreaterThan(3 * GIB);
    expect(readWords(buffer, 1)[0]).toBe(churned(0, 100_000));

    const b = new Builder("far");
    b.store(b.buffer("uint8", "write"), b.scalar("int64").plus(4), b.constant("uint8", 1, 4));
    backend.launch(backend.compile(b.finish()), [1, 1, 1], [huge, 2.5 * GIB], false);
    expect(readWords(huge, 2, 2.5 * GIB)).toEqual(Int32Array.of(0, 0x01010101));
  });

  test("waits for a freed buffer that is still in use, rather than refuse", () => {
    const huge = backend.allocate(3 * GIB);
    backend.launch(backend.compile(churnKernel()), [1, 1, 1], [huge, LONG / 10], false);
    backend.free(huge);
    expect(readWords(backend.allocate(3 * GIB), 1)[0]).toBe(churned(0, LONG / 10));
  });

  test("blocks never overlap, and join up again when freed", () => {
    const [heap, random, blocks] = [new Heap(), seeded(7), []];
    for (let step = 0; step < 4000; step++) {
      if (random() < 0.6 || blocks.length === 0) blocks.push(heap.allocate(1 + random() ** 6 * 2 ** 20));
      else heap.free(blocks.splice(Math.floor(random() * blocks.length), 1)[0]);
    }
    const sorted = blocks.toSorted((a, b) => a.address - b.address);
    expect(sorted.slice(1).every(({ address }, i) => address >= sorted[i].address + sorted[i].bytes)).toBe(true);
    for (const block of blocks) heap.free(block);
    expect(heap.allocate(HEAP_BYTES).bytes).toBe(HEAP_BYTES);
  });
});

describe("a minified bundle in a process of its own", () => {
  const folder = mkdtempSync(join(tmpdir(), "clarray-"));
  afterAll(() => rmSync(folder, { recursive: true }));

  async function run(name, body) {
    const contents = `
      import { isMainThread, Worker } from "node:worker_threads";
      import { churnKernel, embedded, upload } from "../../support/embedded.js";
      const start = (turns) => {
        const buffer = upload(embedded, new Int32Array(64));
        embedded.launch(embedded.compile(churnKernel()), [64, 1, 1], [buffer, turns], false);
        return buffer;
      };
      const report = async () => {
        const word = new Int32Array(1);
        await embedded.read(start(1e6), 0, new Uint8Array(word.buffer));
        console.log(String(word[0]));
      };
      ${body}`;
    const outfile = join(folder, `${name}.mjs`);
    const options = { bundle: true, minify: true, keepNames: true, platform: "node", format: "esm" };
    buildSync({ ...options, stdin: { contents, resolveDir: import.meta.dirname }, outfile });
    return (await promisify(execFile)(process.execPath, [outfile], { timeout: 60_000 })).stdout;
  }

  test("lives until an awaited job is done, and then exits", async () => {
    expect(await run("awaits", "report();")).toBe(`${churned(0, 1e6)}\n`);
  });

  test("exits though a job that nobody awaits is still running", async () => {
    expect(await run("leaves", `start(2e9); setTimeout(() => console.log("left"), 200);`)).toBe("left\n");
  });

  test("works inside a worker thread", async () => {
    const body = "if (isMainThread) new Worker(new URL(import.meta.url)); else report();";
    expect(await run("nested", body)).toBe(`${churned(0, 1e6)}\n`);
  });
});
