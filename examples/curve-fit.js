// Fits a damped oscillation to noisy samples by L-BFGS, and takes the standard errors from the Hessian.
// Usage: node examples/curve-fit.js [samples]
import * as cl from "clarray";

const count = Number(process.argv[2] ?? 100_000);
const truth = { amplitude: 2, decay: 0.4, frequency: 3, phase: 0.5 };

const times = cl.linspace(0, 6, count);
const curve = ([amplitude, decay, frequency, phase]) =>
  times.mul(decay).neg().exp().mul(amplitude).mul(times.mul(frequency).add(phase).cos());
const samples = curve(cl.array(Object.values(truth))).add(cl.random.generator(1).normal([count]).mul(0.2));
const meanSquare = (guess) => curve(guess).sub(samples).meansq();

let calls = 0;
const { x, value, converged } = cl.optim.minimize(
  (guess) => {
    const error = meanSquare(guess);
    if (calls++ % 5 === 0) console.log(`call ${calls}: mean square ${cl.stopGradient(error).item().toFixed(5)}`);
    return error;
  },
  cl.array([1, 1, 2.5, 0]),
);
if (!converged) throw new Error("The fit did not converge.");

const errors = cl.linalg
  .inv(cl.hessian(meanSquare)(x))
  .diag()
  .mul(value)
  .mul(2 / count)
  .sqrt();
const found = await cl.gather({ x, errors });
for (const [i, [name, wanted]] of Object.entries(truth).entries())
  console.log(`${name}: ${found.x.data[i].toFixed(4)} ± ${found.errors.data[i].toFixed(4)}, truly ${wanted}`);
