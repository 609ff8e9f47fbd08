// Makes Oclgrind the only OpenCL device of a test file, with the GPU schedule. Don't import devices.ts beside it.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect } from "vitest";
import { selectDevice } from "../../src/device/registry.js";
import * as cl from "../../src/index.js";
import { available, EXHAUSTIVE, fusingAll } from "./common.js";

const LIBRARY = "/usr/lib/oclgrind/liboclgrind-rt.so";
let log = "";
let reported = 0;

/** What Oclgrind has reported since the last call. It reports by its log alone. */
export function newReports() {
  const text = existsSync(log) ? readFileSync(log, "utf8") : "";
  const fresh = text.slice(reported);
  reported = text.length;
  return fresh;
}

/** Declares tests, each of which fails on a race, a bad access or a misuse of the API. Without `fusesAll`, they test the tape. */
export function underOclgrind(body, { fusesAll = true } = {}) {
  describe.runIf(available("oclgrind", existsSync(LIBRARY)))("under Oclgrind", EXHAUSTIVE, () => {
    beforeAll(() => {
      log = join(mkdtempSync(join(tmpdir(), "clarray-oclgrind-")), "log");
      Object.assign(process.env, {
        CLARRAY_OPENCL_LIBRARY: LIBRARY,
        CLARRAY_SCHEDULE: "gpu",
        OCLGRIND_DATA_RACES: "1",
        OCLGRIND_CHECK_API: "1",
        OCLGRIND_LOG: log,
      });
      const device = selectDevice("oclgrind");
      cl.setDefaultDevice(fusesAll ? fusingAll(device) : device);
    });
    afterEach(() => expect(newReports()).toBe(""));
    afterAll(() => rmSync(join(log, ".."), { recursive: true }));
    body();
  });
}
