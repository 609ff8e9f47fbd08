// Draws the Mandelbrot set with a kernel that is an ordinary function.
// Usage: node examples/mandelbrot.js [output.png]
import * as cl from "clarray";

const [output = "mandelbrot.png"] = process.argv.slice(2);
const [WIDTH, HEIGHT, LIMIT] = [960, 640, 250];

/** How many steps it takes to escape from the point, up to LIMIT. */
function escapeTime(re, im) {
  let [x, y, steps] = [0, 0, 0];
  for (; steps < LIMIT && x * x + y * y <= 4; steps++) [x, y] = [x * x - y * y + re, 2 * x * y + im];
  return steps;
}

const mandelbrot = cl.kernel(
  (t, steps, scale) => {
    steps[t.y * WIDTH + t.x] = escapeTime((t.x + 0.5) * scale - 2.2, (t.y + 0.5 - t.globalSize(1) / 2) * scale);
  },
  { name: "mandelbrot", uses: () => [escapeTime, WIDTH, LIMIT] },
);

const steps = cl.zeros([HEIGHT, WIDTH], { dtype: "float32" });
await mandelbrot.run([WIDTH, HEIGHT], steps, 3.3 / WIDTH);
await cl.image.write(output, cl.image.colormap(cl.map((n, limit) => (n < limit ? Math.log(n) : 0), steps, LIMIT)));
console.log(
  `area about ${(steps.eq(LIMIT).sum().item() * (3.3 / WIDTH) ** 2).toFixed(2)}, on ${mandelbrot.targetDevice.name}`,
);
console.log(`wrote ${output}`);
