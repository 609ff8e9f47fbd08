// Heat flows from a hot edge into a cold plate. The loop is written with slices, and runs several steps in each launch.
// Usage: node examples/heat.js [picture.png]
import * as cl from "clarray";

const [side, steps] = [512, 4000];
const plate = cl.zeros([side, side], { dtype: "float32" });
plate.set([0], 100);

const { launches } = cl.stats();
for (let step = 0; step < steps; step++) {
  const [above, below] = [plate.get(":-2", "1:-1"), plate.get("2:", "1:-1")];
  const [left, right] = [plate.get("1:-1", ":-2"), plate.get("1:-1", "2:")];
  plate.set(["1:-1", "1:-1"], above.add(below).add(left).add(right).mul(0.25));
}
await cl.submit(plate);
console.log(`${steps} steps in ${cl.stats().launches - launches} launches on ${plate.device.name}`);
console.log(
  `40 rows from the hot edge it is ${plate
    .get(40, side / 2)
    .item()
    .toFixed(1)} degrees`,
);

const [picture] = process.argv.slice(2);
if (picture) await cl.image.write(picture, cl.image.colormap(plate, { name: "inferno" }));
