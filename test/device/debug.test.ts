// What CLARRAY_DEBUG prints.
import { expect, test } from "vitest";
import { runScript } from "../support/common.js";
import { realDevices } from "../support/devices.js";

const SCRIPT = `
  const double = cl.kernel((t, x) => { x[t.x] *= 2; }, { name: "double" });
  const x = cl.array(Float32Array.of(1, 2));
  for (const _ of [0, 1]) await double.run(2, x);`;

test.each(realDevices)("each level adds to the one before on $id", ({ id }) => {
  const counts = ["", "1", "2", "3"].map((level) => {
    const { stdout, stderr } = runScript(SCRIPT, { CLARRAY_DEVICE: id, CLARRAY_DEBUG: level });
    expect(stdout).toBe("");
    return ["launch double", "source of double", "IR after lowerAtomics"].map(
      (words) => stderr.split(words).length - 1,
    );
  });
  expect(counts).toEqual([
    [0, 0, 0],
    [2, 0, 0],
    [2, 1, 0],
    [2, 1, 1],
  ]);
});
