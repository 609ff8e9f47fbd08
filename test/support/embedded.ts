// Runs hand-built kernels straight on a back end.
import { embeddedBackends } from "../../src/backends/wasm/provider.js";
import { asBytes } from "../../src/core/dtype.js";
import { Builder } from "../../src/ir/builder.js";

export const [embedded, sequential] = embeddedBackends().backends;

export function upload(backend, data) {
  const buffer = backend.allocate(data.byteLength);
  backend.write(buffer, 0, asBytes(data));
  return buffer;
}

/** Typed arrays among `args` are copied in and back. */
export function runKernel(kernel, groups, args, backend = embedded) {
  const passed = args.map((arg) => (ArrayBuffer.isView(arg) ? upload(backend, arg) : arg));
  const executable = backend.compile(kernel);
  backend.launch(executable, [groups[0], groups[1] ?? 1, groups[2] ?? 1], passed, false);
  args.forEach((arg, position) => {
    if (!ArrayBuffer.isView(arg)) return;
    backend.readSync(passed[position], 0, asBytes(arg));
    backend.free(passed[position]);
  });
  backend.discard(executable);
}

/** Applies a maths function to arrays whose length is a multiple of `lanes`. */
export function applyMaths(op, type, lanes, inputs, backend = embedded, pass = (kernel) => kernel) {
  const b = new Builder(op);
  const index = b.groupId().times(lanes);
  const [x, ...others] = inputs.map(() => b.load(b.buffer(type, "read"), index, { lanes }));
  b.store(b.buffer(type, "write"), index, x.maths(op, ...others));
  const out = inputs[0].slice();
  runKernel(pass(b.finish()), [out.length / lanes], [...inputs, out], backend);
  return out;
}

/** Seeded numbers from 0 up to 1, with 53 random bits. */
export function seeded(seed) {
  let state = seed;
  const word = () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (again ^ (again >>> 15)) >>> 0;
  };
  return () => (word() * 2 ** 21 + (word() >>> 11)) / 2 ** 53;
}
