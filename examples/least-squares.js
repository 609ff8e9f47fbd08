// Fits a trend and a yearly cycle to noisy measurements, and gives each coefficient's standard error.
// Usage: node examples/least-squares.js
import * as cl from "clarray";

const count = 100_000;
const truth = { level: 315, slope: 0.8, curve: 0.012, sine: 2.5, cosine: -1 };

const years = cl.linspace(0, 60, count);
const angle = years.mul(2 * Math.PI);
const design = cl.stack([cl.ones(count), years, years.square(), angle.sin(), angle.cos()], { axis: 1 });
const measured = design.matmul(cl.array(Object.values(truth))).add(cl.random.generator(1).normal([count]));

const fitted = cl.linalg.lstsq(design, measured);
const variance = measured
  .sub(design.matmul(fitted))
  .sumsq()
  .div(count - fitted.size);
const errors = cl.linalg.inv(design.transpose().matmul(design)).diag().mul(variance).sqrt();

const found = await cl.gather({ fitted, errors });
for (const [i, [name, value]] of Object.entries(truth).entries()) {
  console.log(`${name}: ${found.fitted.data[i].toFixed(6)} ± ${found.errors.data[i].toFixed(6)}, truly ${value}`);
}
