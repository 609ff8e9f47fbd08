// Compares a kernel with JavaScript itself.
import { expect } from "vitest";
import * as cl from "../../src/index.js";

/** Runs a kernel, and its function in a plain loop, on copies of the same arguments. */
export function expectLikeJavaScript(fn, count, args, options = {}) {
  const copy = () => args.map((arg) => arg.slice?.() ?? arg);
  const [ours, theirs] = [copy(), copy()];
  cl.kernel(fn, options).run(count, ...ours);
  for (let x = 0; x < count; x++) fn({ x }, ...theirs);
  expect(ours).toEqual(theirs);
}
