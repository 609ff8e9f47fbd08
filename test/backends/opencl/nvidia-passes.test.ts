// The passes for NVIDIA, run on any OpenCL device with their instructions written out in C.
// @module-tag exhaustive
import { expect, test } from "vitest";
import { pairLanes } from "../../../src/backends/opencl/nvidia/paired-lanes.js";
import { shareGuards } from "../../../src/backends/opencl/nvidia/shared-guards.js";
import { Device } from "../../../src/device/device.js";
import * as cl from "../../../src/index.js";
import { Rewriter } from "../../../src/ir/passes/rewrite.js";
import { available, backendLike } from "../../support/common.js";
import { opencl } from "../../support/devices.js";
import { noise, reference } from "../../support/pictures.js";

const BODIES = {
  pick_bytes: "as_uint(shuffle2(as_uchar4(x), as_uchar4(y), convert_uchar4((uint4)(picks) >> (uint4)(0, 4, 8, 12))))",
  min_of_halves: "as_uint(min(as_ushort2(x), as_ushort2(y)))",
  max_of_halves: "as_uint(max(as_ushort2(x), as_ushort2(y)))",
  // Like the real ones, these know no subnormal numbers.
  rough_inverse_root: "isnormal(x) ? (float)rsqrt((double)x) : NAN",
  rough_inverse: "isnormal(x) && isnormal(1 / x) ? 1 / x : NAN",
};
const called = new Set();

class InPlainC extends Rewriter {
  value(old, args) {
    const { callee } = old.instruction;
    if (!callee) return super.value(old, args);
    called.add(callee.name);
    // On NVIDIA, the back end adds the real ones as well.
    const name = `plain_${callee.name}`;
    const source = `${callee.source.split("\n")[0].replace(callee.name, name)} return ${BODIES[callee.name]}; }`;
    return this.b.native({ ...callee, name, source }, old.type, old.lanes, args);
  }
}

function deviceWith(pass) {
  const { backend } = opencl;
  const methods = { compile: (kernel) => backend.compile(new InPlainC(pass(kernel)).run()) };
  const traits = { schedule: "gpu", vectorBytes: 16, fusesAll: true };
  called.clear();
  return new Device(backendLike(backend, { traits, methods }));
}

test.runIf(available("opencl", opencl)).each([
  [[260, 528], "uint8"],
  [[261, 517], "uint8"],
  [[260, 528], "uint16"],
])("filters of %j %s are the same in pairs", (shape, dtype) => {
  const device = deviceWith(pairLanes);
  const [host, half] = [noise(shape, dtype), shape.map((length) => length >> 1)];
  const small = cl.image.resize(cl.array(host, { device }), half, { interpolation: "nearest" });
  const chain = (f, img) => f.gaussian(f.median(img, 3), 5);
  expect(cl.gatherSync(chain(cl.image, small)).data).toEqual(chain(reference, reference.nearest(host, half)).data);
  expect([...called].sort()).toEqual(["max_of_halves", "min_of_halves", "pick_bytes"]);
});

test.runIf(opencl)("roots and reciprocals that share a guard are exact, whatever their neighbours", () => {
  // In order of size, and then shuffled, so that lanes of all kinds meet in one vector.
  const bits = Uint32Array.from({ length: 2 ** 18 }, (_, i) => (i < 2 ** 17 ? i * 32_769 : Math.imul(i, 0x9e3779b1)));
  const data = new Float32Array(bits.buffer);
  const x = cl.array(data, { device: deviceWith(shareGuards) });
  const [roots, inverses] = cl.gatherSync([x.sqrt(), cl.div(1, x)]);
  const differing = (got, exact) => data.filter((value, i) => !Object.is(got.data[i], Math.fround(exact(value))));
  expect([...differing(roots, Math.sqrt), ...differing(inverses, (value) => 1 / value)]).toEqual([]);
  expect([...called].sort()).toEqual(["rough_inverse", "rough_inverse_root"]);
});
