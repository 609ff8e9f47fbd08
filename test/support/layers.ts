// Checks of convolution and attention against their definitions.
import { expect } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);
const placesIn = (shape) =>
  shape.reduce((all, length) => all.flatMap((at) => Array.from({ length }, (_, k) => [...at, k])), [[]]);
const offsetIn = (shape, at) => at.reduce((offset, index, axis) => offset * shape[axis] + index, 0);

/** Calls `visit` with the offsets in `x`, `w` and `y` of each term of a convolution, or of its transpose. */
function eachTerm([x, w, y], { stride = 1, dilation = 1, padding = 0, groups = 1 }, isTransposed, visit) {
  const along = (option, axis) => option[axis] ?? option;
  const [wide, narrow] = isTransposed ? [y, x] : [x, y];
  const [ins, outs] = [w.at(-2), w.at(-1) / groups];
  for (const pixel of placesIn(narrow.slice(0, -1)))
    for (const tap of placesIn(w.slice(0, -2))) {
      const source = tap.map(
        (k, axis) => pixel[axis + 1] * along(stride, axis) + k * along(dilation, axis) - along(padding, axis),
      );
      if (source.some((index, axis) => index < 0 || index >= wide[axis + 1])) continue;
      const pair = [offsetIn(wide, [pixel[0], ...source, 0]), offsetIn(narrow, [...pixel, 0])];
      const [inX, inY] = isTransposed ? pair.reverse() : pair;
      const inW = offsetIn(w, [...tap, 0, 0]);
      for (let j = 0; j < groups * outs; j++)
        for (let i = 0; i < ins; i++) visit(inX + Math.floor(j / outs) * ins + i, inW + i * groups * outs + j, inY + j);
    }
}

/** The elements are small integers, so the result and both gradients must be exact. */
export function checkConv(name, xShape, wShape, options = {}, dtype = "float32") {
  const random = seeded(5);
  const draw = (shape) => Array.from({ length: sizeOf(shape) }, () => random(7) - 3);
  const upload = (values, shape) => cl.array(values, { dtype }).reshape(shape);
  const [x, w] = [xShape, wShape].map(draw);
  const { value, pullback } = cl.vjp((a, b) => cl.nn[name](a, b, options), upload(x, xShape), upload(w, wShape));
  const cotangent = draw(value.shape);
  const [y, ofX, ofW] = [cotangent, x, w].map((like) => like.map(() => 0));
  eachTerm([xShape, wShape, value.shape], options, name === "convTranspose", (i, k, o) => {
    y[o] += x[i] * w[k];
    ofX[i] += w[k] * cotangent[o];
    ofW[k] += x[i] * cotangent[o];
  });
  const got = cl.gatherSync([value, ...pullback(upload(cotangent, value.shape))]);
  expect([y, ofX, ofW].map((want, k) => want.findIndex((each, at) => each !== got[k].data[at]))).toEqual([-1, -1, -1]);
}

export function writtenAttention(q, k, v, { causal, mask, scale = q.shape.at(-1) ** -0.5 } = {}) {
  let scores = q.matmul(k.transpose([...k.shape.slice(2).keys(), -1, -2])).mul(scale);
  if (mask) scores = mask.dtype === "bool" ? cl.where(mask, scores, -Infinity) : scores.add(mask);
  if (causal) scores = cl.where(cl.ones(scores.shape.slice(-2), { dtype: "bool" }).tril(), scores, -Infinity);
  const isBlind = scores.eq(-Infinity).all({ axis: -1, keepDims: true });
  return cl.where(isBlind, 0, cl.nn.softmax(cl.where(isBlind, 0, scores))).matmul(v);
}

export const normals = (shapes, dtype = "float64") =>
  shapes.map((shape, seed) => cl.random.generator(seed).normal(shape, { dtype }));

/** Compares the tree that `use` makes of `cl.nn.attention` with that for the formula. */
export function checkAttention(use, atol = 1e-10) {
  const [got, want] = [cl.nn.attention, writtenAttention].map((attend) => cl.gatherSync(cl.tree.leaves(use(attend))));
  expect(got.map(({ shape }) => shape)).toEqual(want.map(({ shape }) => shape));
  const errors = got.map(({ data }, k) =>
    data.reduce((most, x, at) => Math.max(most, Math.abs(x - want[k].data[at])), 0),
  );
  expect(Math.max(...errors)).toBeLessThan(atol);
}

/** For `checkAttention`: the result and its three gradients. */
export const withGradients = (inputs, options) => (attend) => {
  const { value, pullback } = cl.vjp((q, k, v) => attend(q, k, v, options), ...inputs);
  return [value, pullback(normals([value.shape], value.dtype)[0])];
};
