// A small network that learns to classify points in the plane.
import * as cl from "./browser.js";

const float32 = { dtype: "float32" };
const LAYERS = [2, 32, 32, 2];
const POINTS = 400;
const STEPS = 600;
const STEPS_A_FRAME = 3;
const MAP_SIDE = 96;

/** Each is positive where a point is red, and negative where it is blue. */
const PATTERNS = {
  spirals: (x, y) => y.atan2(x).add(x.hypot(y).mul(8)).sin(),
  rings: (x, y) => x.hypot(y).mul(9).cos(),
  squares: (x, y) => x.mul(4.7).cos().mul(y.mul(4.7).cos()),
};

function predict(layers, points) {
  const dense = (input, { weights, bias }) => input.matmul(weights).add(bias);
  const hidden = layers.slice(0, -1).reduce((input, layer) => dense(input, layer).tanh(), points.mul(3));
  return dense(hidden, layers.at(-1));
}

const lossAndGrad = cl.valueAndGrad((layers, points, labels) => cl.nn.crossEntropy(predict(layers, points), labels));
const optimizer = cl.optim.adam({ learningRate: 0.015 });

function newRun(pattern, seed) {
  const random = cl.random.generator(seed);
  const points = random.uniform([POINTS, 2], float32).sub(0.5).mul(1.92);
  const labels = PATTERNS[pattern](...points.unstack({ axis: 1 }))
    .gt(0)
    .astype("int32");
  const params = LAYERS.slice(1).map((outputs, k) => ({
    weights: random.normal([LAYERS[k], outputs], float32).div(Math.sqrt(LAYERS[k])),
    bias: random.normal([outputs], float32).mul(0.5),
  }));
  return { points, labels, params, state: optimizer.init(params), losses: [] };
}

/** Takes one step, and gives the loss ahead of it. */
function train(run) {
  const { value, grad } = lossAndGrad(run.params, run.points, run.labels);
  Object.assign(run, optimizer.update(run.params, grad, run.state));
  return value;
}

async function plotPoints(paths, run) {
  const { points, labels } = await cl.gather({ points: run.points, labels: run.labels });
  const dots = ["", ""];
  for (const [k, label] of labels.data.entries()) {
    dots[label] +=
      `M${points.data[2 * k]} ${points.data[2 * k + 1]}m-.016 0a.016 .016 0 0 0 .032 0a.016 .016 0 0 0-.032 0`;
  }
  for (const [label, path] of paths.entries()) path.setAttribute("d", dots[label]);
}

/** The plot is 320 wide, and each of its four decades is 85 high. */
function plotLosses(line, losses) {
  const corners = losses.map((loss, step) => [(320 * step) / STEPS, -85 * Math.log10(Math.max(loss, 1e-4))]);
  line.setAttribute("points", corners.join(" "));
}

export function network(section, { pattern, again, status }) {
  const side = cl.linspace(-1, 1, MAP_SIDE, float32);
  const everywhere = cl.stack(cl.meshgrid(side, side), { axis: -1 });
  let seed = 1;
  let current = newRun(pattern.value, seed);
  pattern.onchange = again.onclick = () => {
    current = newRun(pattern.value, ++seed);
  };

  return async () => {
    const run = current;
    if (run.losses.length >= STEPS) return;
    if (run.losses.length === 0) await plotPoints(section.querySelectorAll(".points"), run);

    const losses = cl.stack(Array.from({ length: STEPS_A_FRAME }, () => train(run)));
    run.losses.push(...(await cl.gather(losses)).data);
    const redness = cl.nn.softmax(predict(run.params, everywhere)).get("...", 1);
    const map = cl.image.colormap(redness, { name: "coolwarm", range: [-0.3, 1.3] });
    await cl.image.draw(section.querySelector("canvas"), map);
    plotLosses(section.querySelector("polyline"), run.losses);
    status.value = `Step ${run.losses.length} of ${STEPS} · loss ${run.losses.at(-1).toFixed(4)}`;
  };
}
