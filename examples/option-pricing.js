// Prices a European call by Monte Carlo. The paths are drawn, priced and summed in one kernel, and never stored.
// Usage: node examples/option-pricing.js [paths]
import * as cl from "clarray";

const paths = Number(process.argv[2] ?? 1e7);
const [spot, strike, rate, volatility, years] = [100, 105, 0.03, 0.2, 1];
const discount = Math.exp(-rate * years);
const spread = volatility * Math.sqrt(years);
const drift = (rate - volatility ** 2 / 2) * years;

const shocks = cl.random.generator(42).normal([paths], { dtype: "float32" });
const payoffs = shocks.mul(spread).add(drift).exp().mul(spot).sub(strike).maximum(0).mul(discount);
const [price, meanSquare] = (await cl.gather([payoffs.mean(), payoffs.meansq()])).map(({ data }) => data[0]);
const standardError = Math.sqrt((meanSquare - price ** 2) / paths);

const normalCdf = (x) => (1 + cl.erf(x * Math.SQRT1_2).item()) / 2;
const d2 = (Math.log(spot / strike) + drift) / spread;
const exact = spot * normalCdf(d2 + spread) - strike * discount * normalCdf(d2);

console.log(`${paths} paths on ${payoffs.device.name}, in ${cl.stats().peakBytes} bytes`);
console.log(`Monte Carlo: ${price.toFixed(4)} ± ${standardError.toFixed(4)}`);
console.log(`Black-Scholes: ${exact.toFixed(4)}`);
