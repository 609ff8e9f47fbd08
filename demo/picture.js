// An image pipeline, with each of its stages on show.
import * as cl from "./browser.js";

const { colormap, draw, flatten, gaussian, median, read, sobel, toGray } = cl.image;
const float32 = { dtype: "float32" };
const bytes = (img) => img.mul(255).round().astype("uint8");

function pipeline(original, sigma, level) {
  const colour = original.astype("float32").div(255);
  const grey = median(toGray(colour), 3);
  const blurred = gaussian(grey, { sigma });
  const { dx, dy } = sobel(blurred);
  const edges = dx.hypot(dy).mul(sigma); // a wider blur flattens each edge by as much
  const paper = edges.lt(level * 2);
  return {
    original,
    grey: bytes(grey),
    blurred: bytes(blurred),
    edges: colormap(edges, { name: "inferno" }),
    outline: paper,
    inked: bytes(colour.sqrt().mul(paper.get("...", null))),
  };
}

/** Hills at sunset, with some grain for the filters to take out. */
function landscape(height, width) {
  const y = cl.linspace(0, 1, height, float32).reshape([height, 1, 1]);
  const x = cl.linspace(0, width / height, width, float32).reshape([width, 1]);
  const rgb = (...values) => cl.array(values, float32);
  const sky = rgb(50, 60, 150).add(rgb(330, 130, -70).mul(y));
  let scene = cl.where(x.sub(0.9).hypot(y.sub(0.36)).lt(0.15), rgb(255, 240, 190), sky);
  for (const [k, colour] of [rgb(110, 55, 125), rgb(235, 125, 105), rgb(30, 75, 110), rgb(95, 185, 160)].entries()) {
    const wave = (frequency) => x.add(k).mul(frequency).sin().div(frequency);
    const ridge = wave(6 - k).add(wave(17 - 3 * k).mul(0.7));
    scene = cl.where(y.gt(ridge.mul(0.25).add(0.5 + 0.12 * k)), colour, scene);
  }
  const grain = cl.random.generator(1).normal([height, width, 1], float32);
  return scene.add(grain.mul(8)).astype("uint8");
}

async function open(file) {
  if (!file) return landscape(360, 480);
  return flatten(await read(file, { size: [640, 640], fit: "contain" }), 255);
}

export function picture(section, { file, sigma, level, status }) {
  let [original, source, stale] = [null, null, true];
  section.oninput = () => {
    stale = true;
  };
  section.ondragover = (event) => event.preventDefault();
  section.ondrop = (event) => {
    event.preventDefault();
    if (event.dataTransfer.files.length === 0) return;
    file.files = event.dataTransfer.files;
    file.dispatchEvent(new Event("input", { bubbles: true }));
  };

  return async () => {
    if (!stale) return;
    stale = false;
    status.value = "Filtering…";
    const [chosen] = file.files;
    if (chosen !== source) [original, source] = [await open(chosen), chosen];

    const [{ launches }, start] = [cl.stats(), performance.now()];
    const stages = pipeline(original, sigma.valueAsNumber, level.valueAsNumber);
    await cl.submit(stages);
    const cost = `${cl.stats().launches - launches} launches · ${Math.round(performance.now() - start)} ms`;
    for (const canvas of section.querySelectorAll("canvas")) await draw(canvas, stages[canvas.dataset.stage]);
    status.value = `${original.shape[1]} × ${original.shape[0]} · ${cost}`;
  };
}
