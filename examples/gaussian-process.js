// Gaussian-process regression: fits a kernel's three settings by the marginal likelihood, then predicts with error bars.
// Usage: node examples/gaussian-process.js
import * as cl from "clarray";

const { cholesky, solveTriangular } = cl.linalg;

// The fast wave stands in for noise, so that any library can make the same data.
const x = cl.linspace(0, 10, 200);
const y = x.sin().add(x.mul(3).cos().mul(0.3)).add(cl.arange(x.size).square().sin().mul(0.2));

/** The settings are logarithms, which keeps the length, the height and the noise positive. */
function covariance(settings, from, to) {
  const [length, height] = settings.exp();
  return from.expandDims(1).sub(to).div(length).square().mul(-0.5).exp().mul(height.square());
}

function factor(settings) {
  const noise = cl.eye(x.size).mul(settings.get(2).mul(2).exp());
  const l = cholesky(covariance(settings, x, x).add(noise), { check: false });
  return { l, whitened: solveTriangular(l, y, { lower: true }) };
}

function negativeLogLikelihood(settings) {
  const { l, whitened } = factor(settings);
  return whitened
    .sumsq()
    .div(2)
    .add(l.diagonal().log().sum())
    .add((x.size / 2) * Math.log(2 * Math.PI));
}

const { x: settings, value } = cl.optim.minimize(negativeLogLikelihood, cl.array([0, 0, -1]));
const show = (a) =>
  a
    .toArray()
    .map((each) => each.toFixed(4))
    .join(" ");
console.log(`length, height, noise: ${show(settings.exp())}\nlog likelihood: ${(-value.item()).toFixed(4)}`);

const places = cl.array([2.5, 7, 10.5]);
const { l, whitened } = factor(settings);
const shares = solveTriangular(l, covariance(settings, x, places), { lower: true });
const mean = whitened.matmul(shares);
const deviation = covariance(settings, places, places)
  .diagonal()
  .sub(shares.sumsq({ axis: 0 }))
  .sqrt();
console.log(`mean: ${show(mean)}\ndeviation: ${show(deviation)}`);
console.log(`chance of more than 0.5: ${show(cl.special.ndtr(mean.sub(0.5).div(deviation)))}`);
