// Estimates pi from random points. Each item has its own stream, so one seed gives one answer on every device.
import * as cl from "clarray";

const [ITEMS, POINTS, SEED] = [2 ** 14, 256, 1];

const throwDarts = cl.kernel((t, hits, points, seed) => {
  const random = t.random(seed);
  let inside = 0;
  for (let point = 0; point < points; point++) {
    if (random.uniform() ** 2 + random.uniform() ** 2 < 1) inside++;
  }
  hits[t.x] = inside;
});

const hits = cl.zeros([ITEMS], { dtype: "float32" });
throwDarts.run(ITEMS, hits, POINTS, SEED);
console.log(`pi is about ${((4 * hits.mean().item()) / POINTS).toFixed(4)}, from ${ITEMS * POINTS} points`);
