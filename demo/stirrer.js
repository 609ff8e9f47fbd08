// The spoon that stirs the fluid. It follows the pointer or the arrow keys, and wanders when they rest.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.03;
const REST_FRAMES = 120;
/** A longer move in one frame pushes the fluid no harder. */
const TOP_SPEED = 0.02;

/** Gives a function for the spoon of each frame. Its place and its move are in fractions of the canvas. */
export function stirrer(canvas, auto) {
  let place = { x: 0.5, y: 0.5 };
  let target = place;
  let [frame, lastUsed] = [0, -REST_FRAMES];
  if (matchMedia("(prefers-reduced-motion)").matches) auto.checked = false;

  function moveTo(x, y) {
    target = { x, y };
    lastUsed = frame;
  }
  canvas.onpointermove = ({ offsetX, offsetY }) => moveTo(offsetX / canvas.clientWidth, offsetY / canvas.clientHeight);
  canvas.onpointerenter = (event) => {
    canvas.onpointermove(event);
    place = target;
  };
  canvas.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [right, down] = ARROWS[event.key];
    moveTo(clamp(target.x + right * KEY_STEP, 0, 1), clamp(target.y + down * KEY_STEP, 0, 1));
  };

  return () => {
    frame++;
    if (auto.checked && frame - lastUsed > REST_FRAMES) {
      target = { x: 0.5 + 0.36 * Math.sin(frame / 37), y: 0.5 + 0.3 * Math.sin(frame / 23) };
    }
    const [dx, dy] = [target.x - place.x, target.y - place.y].map((move) => clamp(move, -TOP_SPEED, TOP_SPEED));
    place = target;
    const colour = [0, 2, 4].map((phase) => 0.8 * Math.cos(frame / 110 + phase / 2) ** 4);
    return { ...place, dx, dy, colour, depth: dx || dy ? 1 : 0 };
  };
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
