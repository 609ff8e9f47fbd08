import { expect, test } from "vitest";
import { DeviceError } from "../../../src/core/errors.js";
import { Builder } from "../../../src/ir/builder.js";
import { embedded } from "../../support/embedded.js";
import { testPrimitives } from "../../support/primitives.js";

testPrimitives(embedded);

test("the source names SIMD instructions", () => {
  const b = new Builder("scale");
  const [x, bytes] = [b.buffer("float32", "write"), b.buffer("uint8", "write")];
  b.store(x, 0, b.load(x, 0, { lanes: 8 }).mul(b.scalar("float32")).maths("exp"));
  b.store(bytes, 0, b.load(bytes, 0, { lanes: 16 }).min(b.load(bytes, 16, { lanes: 16 })));
  const source = embedded.source(b.finish());
  expect(source).toMatch(/f32x4\.mul.*i8x16\.min_u/s);
  expect(source).not.toMatch(/extract_lane|f32\.mul/);
});

test("OpenCL C is refused", () => {
  const b = new Builder("native");
  b.store(b.buffer("int32", "write"), 0, b.native({ name: "mine", source: "", pure: true }, "int32", 1, []));
  expect(() => embedded.compile(b.finish())).toThrow(DeviceError);
});
