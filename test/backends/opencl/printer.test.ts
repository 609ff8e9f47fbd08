// What the source must look like for drivers that the tests don't run on.
import { expect, test } from "vitest";
import { printProgram } from "../../../src/backends/opencl/print.js";
import { Builder } from "../../../src/ir/builder.js";
import { inspected, nvidia } from "../../support/stand-ins.js";

const PLAIN = { float64: true, fusedMultiplyAdd: true, exactDivision: true };

function readingLocalMemory(onBothSides) {
  const b = new Builder("sides", [32, 1, 1]);
  const [out, shift, tile] = [b.buffer("float32", "write"), b.scalar("int32"), b.scratch("local", "float32", 128)];
  const copy = (index) => () => b.store(out, 0, b.load(tile, index, { lanes: 2 }));
  const even = b.localId().times(2);
  b.if(shift.gt(0), copy(even.plus(shift)), onBothSides ? copy(even) : undefined);
  return b.finish();
}

test("on NVIDIA, local memory that both sides of a branch read has no alignment for the compiler to infer", () => {
  const { dialect } = inspected(nvidia(9, 0));
  expect(printProgram([readingLocalMemory(true)], dialect)).toContain("__local float *s0 = s0_array + s0_zero;");
  expect(printProgram([readingLocalMemory(false)], dialect)).not.toContain("asm");
  expect(printProgram([readingLocalMemory(true)], PLAIN)).not.toContain("asm");
});

test("no variable is read before it has a value", () => {
  const b = new Builder("unset");
  b.store(b.buffer("int32", "write"), 0, b.get(b.declare("int32", 4)));
  expect(printProgram([b.finish()], PLAIN)).toContain("int4 r0 = 0;");
});
