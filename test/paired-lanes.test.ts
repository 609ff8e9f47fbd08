// The pass for NVIDIA's 16-bit halves, run on any OpenCL device with its three instructions written out in C.
import { expect, test } from "vitest";
import { pairLanes } from "../src/backends/opencl/paired-lanes.js";
import { Device } from "../src/device/device.js";
import * as cl from "../src/index.js";
import { Rewriter } from "../src/ir/passes/rewrite.js";
import { available, backendLike } from "./support/common.js";
import { opencl } from "./support/devices.js";
import { noise, reference } from "./support/pictures.js";

const BODIES = {
  pick_bytes: "as_uint(shuffle2(as_uchar4(x), as_uchar4(y), convert_uchar4((uint4)(picks) >> (uint4)(0, 4, 8, 12))))",
  min_of_halves: "as_uint(min(as_ushort2(x), as_ushort2(y)))",
  max_of_halves: "as_uint(max(as_ushort2(x), as_ushort2(y)))",
};
const called = new Set();

class InPlainC extends Rewriter {
  value(old, args) {
    const { callee } = old.instruction;
    if (!callee) return super.value(old, args);
    called.add(callee.name);
    const source = `${callee.source.split("\n")[0]} return ${BODIES[callee.name]}; }`;
    return this.b.native({ ...callee, source }, old.type, old.lanes, args);
  }
}

test.runIf(available("opencl", opencl)).each([
  [[260, 528], "uint8"],
  [[261, 517], "uint8"],
  [[260, 528], "uint16"],
])("filters of %j %s are the same in pairs", (shape, dtype) => {
  const { backend } = opencl;
  const methods = { compile: (kernel) => backend.compile(new InPlainC(pairLanes(kernel)).run()) };
  const traits = { schedule: "gpu", vectorBytes: 16, nvidiaArchitecture: 0 };
  const device = new Device(backendLike(backend, { traits, methods }));
  const [host, half] = [noise(shape, dtype), shape.map((length) => length >> 1)];
  const small = cl.image.resize(cl.array(host, { device }), half, { interpolation: "nearest" });
  const chain = (f, img) => f.gaussian(f.median(img, 3), 5);
  called.clear();
  expect(cl.gatherSync(chain(cl.image, small)).data).toEqual(chain(reference, reference.nearest(host, half)).data);
  expect([...called].sort()).toEqual(Object.keys(BODIES).sort());
});
