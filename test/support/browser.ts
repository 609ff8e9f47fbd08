// Pages in headless Chromium, served from this process. `npm ci` in package/toolchains/ installs Playwright.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join, resolve } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { serve } from "../../scripts/serve.js";
import { available } from "./common.js";

const PLAYWRIGHT = resolve("test/package/toolchains/node_modules/playwright-core");
const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

export const hasBrowser = available("chromium", executablePath && existsSync(PLAYWRIGHT));

const WITH_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

/** Gives a function that serves a folder and opens a page of it. A page's `errors` lists those that nothing caught. */
export function useBrowser({ webgpu = true } = {}) {
  const servers = [];
  let browser = null;
  beforeAll(async () => {
    const { chromium } = createRequire(import.meta.url)(PLAYWRIGHT);
    browser = await chromium.launch({ executablePath, args: webgpu ? WITH_WEBGPU : ["--disable-gpu"] });
  });
  afterAll(async () => {
    await browser?.close();
    for (const server of servers) server.close();
  });
  return async (folder, { isolated = true, ...options } = {}) => {
    const server = await serve(folder, { isolated, port: 0 });
    servers.push(server);
    const page = Object.assign(await browser.newPage(options), { errors: [] });
    page.on("pageerror", (error) => page.errors.push(error.message));
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    return page;
  };
}
