// `clarray bench`: a device's speed as a program sees it, through the public API and by the wall clock.

import { Command } from "commander";
import { bytesOf, type FloatDType } from "../core/dtype.js";
import { powerOfTwoBelow, range } from "../core/shape.js";
import { isGpuLike } from "../device/backend.js";
import * as cl from "../index.js";
import { printColumns, showProgress } from "./output.js";

const BUDGET_MS = 300;
const MIN_RUNS = 3;
const TRANSFER_BYTES = 64 << 20;
const QUEUED_LAUNCHES = 200;
/** Independent chains of multiplications and additions, so that a CPU's pipelines stay full. */
const CHAINS = 8;
const CHAIN_STEPS = 12;

/** The best time in seconds. The first run, which compiles, doesn't count. */
function bestTime(run: () => unknown): number {
  run();
  let best = Infinity;
  for (let runs = 0, end = performance.now() + BUDGET_MS; runs < MIN_RUNS || performance.now() < end; runs++) {
    const start = performance.now();
    run();
    best = Math.min(best, performance.now() - start);
  }
  return best / 1000;
}

const timeToCompute = (make: () => cl.NDArray): number => bestTime(() => cl.scope(() => cl.submit(make()).waitSync()));

function resident(length: number, dtype: FloatDType): cl.NDArray {
  const values = cl.linspace(0.25, 0.5, length, { dtype });
  cl.submit(values).waitSync();
  return values;
}

/** Far more than any cache, and enough to hide a GPU's launch. */
function arrayBytes(device: cl.Device): number {
  return Math.min(isGpuLike(device.kind) ? 1 << 30 : 128 << 20, powerOfTwoBelow(device.memoryBytes / 8));
}

function memoryBandwidth(device: cl.Device): number {
  const bytes = arrayBytes(device);
  const [x, y] = range(2).map(() => resident(bytes / 4, "float32"));
  return (3 * bytes) / timeToCompute(() => x.mul(2).add(y)) / 1e9;
}

function transfer(direction: "up" | "down", host: Float32Array): number {
  const there = cl.array(host.fill(1));
  const time =
    direction === "up" ? timeToCompute(() => cl.array(host)) : bestTime(() => cl.gatherSync(there, { into: host }));
  return host.byteLength / time / 1e9;
}

function arithmetic(device: cl.Device, dtype: FloatDType): number {
  const x = resident(arrayBytes(device) / 8 / bytesOf(dtype), dtype);
  const chain = (start: number): cl.NDArray => range(CHAIN_STEPS).reduce((y) => y.mul(x).add(x), x.add(start));
  const time = timeToCompute(() =>
    range(CHAINS)
      .map(chain)
      .reduce((total, y) => total.add(y)),
  );
  return (x.size * (CHAINS * (2 * CHAIN_STEPS + 2) - 1)) / time / 1e9;
}

function matrixProduct(device: cl.Device, dtype: FloatDType): number {
  const n = isGpuLike(device.kind) ? 4096 : 768;
  const a = resident(n * n, dtype).reshape([n, n]);
  return (2 * n ** 3) / timeToCompute(() => cl.matmul(a, a)) / 1e9;
}

function queuedLaunch(): number {
  const x = resident(100, "float32");
  const launchAll = (): void =>
    range(QUEUED_LAUNCHES)
      .map((k) => cl.submit(x.add(k)))
      .at(-1)
      ?.waitSync();
  return (bestTime(() => cl.scope(launchAll)) / QUEUED_LAUNCHES) * 1e6;
}

function roundTrip(): number {
  const x = resident(100, "float32");
  return bestTime(() => cl.gatherSync(x.add(1))) * 1e6;
}

function bench({ json }: { json?: boolean }): void {
  const device = cl.defaultDevice();
  cl.setDefaultDevice(device);
  const ordinary = new Float32Array(TRANSFER_BYTES / 4);
  const pinned = cl.pinned("float32", ordinary.length);
  type Measure = [name: string, unit: string, measure: () => number];
  const measures: Measure[] = [
    ["memory bandwidth", "GB/s", () => memoryBandwidth(device)],
    ["upload", "GB/s", () => transfer("up", ordinary)],
    ["upload, pinned", "GB/s", () => transfer("up", pinned)],
    ["download", "GB/s", () => transfer("down", ordinary)],
    ["download, pinned", "GB/s", () => transfer("down", pinned)],
    ...(["float32", "float64"] as const).flatMap((dtype): Measure[] => [
      [`${dtype} multiply and add`, "GFLOP/s", () => arithmetic(device, dtype)],
      [`${dtype} matmul`, "GFLOP/s", () => matrixProduct(device, dtype)],
    ]),
    ["launch, queued", "µs", queuedLaunch],
    ["launch and read", "µs", roundTrip],
  ];
  const results = measures.map(([name, unit, measure]) => {
    showProgress(`Measuring ${name}`);
    return { name, value: Number(cl.scope(measure).toPrecision(3)), unit };
  });
  showProgress("");
  if (json) console.log(JSON.stringify({ device: device.name, results }, null, 2));
  else {
    console.log(String(device));
    printColumns(results.map(({ name, value, unit }) => [name, `${value} ${unit}`]));
  }
}

export const benchCommand = new Command("bench")
  .description("measure a device's bandwidth, flops and launch time")
  .option("--json", "print { device, results } as JSON")
  .action(bench);
