// WebGPU in Node, on a software adapter. `npm ci` in package/toolchains/ installs Dawn, and Chromium brings SwiftShader.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { discoverDawn } from "../../src/backends/webgpu/dawn.js";
import { available } from "./common.js";

const DAWN = resolve("test/package/toolchains/node_modules/webgpu/index.js");
const SWIFTSHADER = "/usr/lib/chromium/vk_swiftshader_icd.json";

if (existsSync(SWIFTSHADER)) process.env.VK_DRIVER_FILES ??= SWIFTSHADER;

/** A back end with a device of its own, or undefined. */
export function openWebGpu() {
  const [backend] = discoverDawn(existsSync(DAWN) ? DAWN : undefined).backends;
  return available("webgpu", backend) ? backend : undefined;
}

/** For a process in which the built package finds it. */
export const WITH_DAWN = { NODE_PATH: resolve(DAWN, "../.."), CLARRAY_DEVICE: "" };
