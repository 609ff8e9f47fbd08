// What starting a driver leaves behind in the process.
import { execFileSync } from "node:child_process";
import koffi from "koffi";
import { expect, test, vi } from "vitest";
import { loadLibc } from "../../../src/backends/opencl/libc.js";

test.runIf(process.platform === "linux")(
  "a child process finds all drivers after the loader has cut their list",
  () => {
    vi.stubEnv("OCL_ICD_FILENAMES", "first.so:second.so");
    const libc = koffi.load(null);
    const [getenv, strtok] = [libc.func("void *getenv(const char *)"), libc.func("void *strtok(void *, const char *)")];
    loadLibc(koffi).starting(() => {
      strtok(getenv("OCL_ICD_FILENAMES"), ":");
      expect(process.env.OCL_ICD_FILENAMES).toBe("first.so");
    });
    expect(execFileSync("printenv", ["OCL_ICD_FILENAMES"], { encoding: "utf8" })).toBe("first.so:second.so\n");
    vi.unstubAllEnvs();
  },
);
