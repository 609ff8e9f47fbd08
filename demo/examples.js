// The snippets that the editor offers. Each is the body of an async function of `cl`.

export const EXAMPLES = {
  Softmax: `const x = cl.random
  .generator(1)
  .normal([4, 1000], { dtype: "float32" });

const rows = { axis: 1, keepDims: true };
const e = x.sub(x.max(rows)).exp();
const softmax = e.div(e.sum(rows));

// Nothing has run yet.
return { peaks: softmax.max({ axis: 1 }) };
`,
  Mandelbrot: `const float32 = { dtype: "float32" };
const re = cl.linspace(-2.2, 1, 640, float32);
const im = cl.linspace(-1, 1, 400, float32);

// Plain JavaScript becomes part of the kernel.
const escape = (a, b) => {
  let x = a, y = b, n = 0;
  while (n < 99 && x * x + y * y < 4) {
    [x, y] = [x * x - y * y + a, 2 * x * y + b];
    n++;
  }
  return n % 99;
};
const steps = cl.map(escape, re, im.get(":", null));

// Large arrays of uint8 are shown as pictures.
return cl.image.colormap(steps.sqrt(), {
  name: "inferno",
});
`,
  Gradient: `const x = cl.linspace(0, 3, 4, { dtype: "float32" });
const f = (v) => v.sin().mul(v).sum();

return { x, slope: cl.grad(f)(x) };
`,
  "Monte Carlo": `const [x, y] = cl.random
  .generator(7)
  .uniform([2, 1_000_000], { dtype: "float32" })
  .unstack();

const inside = x.hypot(y).lt(1).astype("float32");
return { pi: inside.mean().mul(4) };
`,
};
