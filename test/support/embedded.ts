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

/** Each group takes its own word through `turns` steps that depend on each other, so it runs as long as is asked. */
export function churnKernel() {
  const b = new Builder("churn");
  const [words, turns] = [b.buffer("int32", "write"), b.scalar("int32")];
  const word = b.variable(b.load(words, b.groupId()));
  b.for(0, turns, 1, () => b.set(word, b.get(word).mul(1664525).add(1013904223)));
  b.store(words, b.groupId(), b.get(word));
  return b.finish();
}

/** What `churnKernel` makes of a word, by repeated squaring of its step. */
export function churned(word, turns) {
  for (let [factor, term] = [1664525, 1013904223]; turns > 0; turns >>>= 1) {
    if (turns & 1) word = (Math.imul(word, factor) + term) | 0;
    [factor, term] = [Math.imul(factor, factor), Math.imul(factor + 1, term)];
  }
  return word;
}
