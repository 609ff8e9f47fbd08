// Finds the torques that swing a pendulum upright, by differentiating through its simulation. The motor is too weak
// to lift it directly, so it has to swing back and forth.
// Usage: node examples/pendulum.js [rounds]
import * as cl from "clarray";

const rounds = Number(process.argv[2] ?? 500);
const [steps, dt, strongest] = [200, 0.06, 0.4];

/** Semi-implicit Euler. The angle is 0 at the bottom, and gravity's torque is at most 1. */
function advance({ angle, speed }, control) {
  const next = speed.add(control.tanh().mul(strongest).sub(angle.sin()).mul(dt));
  return [{ angle: angle.add(next.mul(dt)), speed: next }];
}

function cost(controls) {
  const { carry: end } = cl.scan(advance, { angle: cl.array(0), speed: cl.array(0) }, controls);
  const miss = end.angle.cos().add(1).add(end.speed.square().mul(0.1));
  return [miss.add(controls.meansq().mul(0.001)), end];
}

const optimizer = cl.optim.adam({ learningRate: 0.05 });
let controls = cl.random.generator(1).normal([steps]);
let state = optimizer.init(controls);
for (let round = 1; round <= rounds; round++) {
  const { grad, aux: end } = cl.valueAndGrad(cost, { hasAux: true })(controls);
  ({ params: controls, state } = optimizer.update(controls, grad, state));
  if (round % 50 > 0) continue;
  const degrees = end.angle.cos().neg().acos().rad2deg().item();
  console.log(`round ${round}: it ends ${degrees.toFixed(1)}° from upright, at speed ${end.speed.item().toFixed(2)}`);
}
