// Dye in an incompressible fluid, by Stam's stable fluids. The tank wraps round at its edges.
import * as cl from "./browser.js";
import { stirrer } from "./stirrer.js";

const float32 = { dtype: "float32" };
const SWIRL = 0.3;
const SPOON_RADIUS = 8;

/** The equations on a grid. A velocity is `[2, height, width]`, in cells a step, and dye is `[3, height, width]`. */
function tank(height, width) {
  const y = cl.arange(height, float32).get(":", null);
  const x = cl.arange(width, float32);
  const waves = cl.stack(cl.meshgrid(cl.fft.rfftfreq(width, float32), cl.fft.fftfreq(height, float32)));
  const unitWaves = waves.div(waves.square().sum({ axis: 0 }).sqrt().maximum(1e-9));
  const slope = (a, axis) => a.roll(-1, { axis }).sub(a.roll(1, { axis })).mul(0.5);
  const mix = (a, b, share) => a.add(b.sub(a).mul(share));
  const perChannel = (values) => cl.array(values, float32).reshape([-1, 1, 1]);

  /** Each cell takes the value from where its fluid was a step ago. */
  function advect(field, velocity) {
    const [fromX, fromY] = [x.sub(velocity.get(0)), y.sub(velocity.get(1))];
    const [left, top] = [fromX.floor(), fromY.floor()];
    const wrap = (position, size) => position.astype("int32").mod(size);
    const at = (down, right) => field.get(":", wrap(top.add(down), height), wrap(left.add(right), width));
    const row = (down) => mix(at(down, 0), at(down, 1), fromX.sub(left));
    return mix(row(0), row(1), fromY.sub(top));
  }

  /** The force that gives back the small eddies, which advection smooths away. */
  function confinement(velocity) {
    const curl = slope(velocity.get(1), 1).sub(slope(velocity.get(0), 0));
    const [dx, dy] = [slope(curl.abs(), 1), slope(curl.abs(), 0)];
    return cl.stack([dy, dx.neg()]).mul(curl.mul(SWIRL).div(dx.hypot(dy).add(1e-5)));
  }

  /** Only the part of a wave that moves along its own direction compresses the fluid, so that part goes. */
  function project(velocity) {
    const spectrum = cl.fft.rfft2(velocity);
    const along = spectrum.mul(unitWaves).sum({ axis: 0 });
    return cl.fft.irfft2(spectrum.sub(unitWaves.mul(along)));
  }

  return function step({ velocity, dye }, spoon) {
    const distance = x.sub(spoon.x * width).hypot(y.sub(spoon.y * height));
    const reach = distance.div(SPOON_RADIUS).square().neg().exp().mul(spoon.depth);
    const stirred = mix(velocity, perChannel([spoon.dx * width, spoon.dy * height]), reach);
    const next = project(advect(stirred, stirred).add(confinement(velocity)).mul(0.992));
    return { velocity: next, dye: advect(dye, next).mul(0.995).add(perChannel(spoon.colour).mul(reach)) };
  };
}

export function fluid(section, { auto, clear, status }) {
  const canvas = section.querySelector("canvas");
  const [height, width] = canvas.clientWidth > 1.5 * canvas.clientHeight ? [180, 320] : [192, 192];
  const step = tank(height, width);
  const nextSpoon = stirrer(canvas, auto);
  const still = () => ({ velocity: cl.zeros([2, height, width], float32), dye: cl.zeros([3, height, width], float32) });
  let state = still();
  clear.onclick = () => {
    state = still();
  };

  let [frames, since] = [0, performance.now()];
  return async () => {
    const { launches } = cl.stats();
    state = step(state, nextSpoon());
    const pixels = state.dye.moveaxis(0, -1).tanh().mul(255).astype("uint8");
    await cl.submit(state, pixels);
    await cl.image.draw(canvas, pixels);

    frames++;
    const seconds = (performance.now() - since) / 1000;
    if (seconds < 0.5) return;
    status.value = `${width} × ${height} · ${cl.stats().launches - launches} launches · ${Math.round(frames / seconds)} frames/s`;
    [frames, since] = [0, performance.now()];
  };
}
