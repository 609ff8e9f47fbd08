// Standardises a picture and takes its Laplacian from slices.
// Usage: node examples/laplacian.js input.npy [output.npy]
import * as cl from "clarray";

const [input, output = "laplacian.npy"] = process.argv.slice(2);
if (!input) {
  console.error("Usage: node examples/laplacian.js input.npy [output.npy]");
  process.exit(2);
}

const picture = await cl.load(input);
const [mean, std] = [picture.mean(), picture.std()];
const z = picture.sub(mean).div(std);
const around = z.get(":-2", "1:-1").add(z.get("2:", "1:-1")).add(z.get("1:-1", ":-2")).add(z.get("1:-1", "2:"));
const laplacian = around.sub(z.get("1:-1", "1:-1").mul(4));

cl.submit(laplacian, mean, std);
await cl.save(output, laplacian);
console.log(`${input}: ${picture.dtype} [${picture.shape}] on ${laplacian.device.name}`);
console.log(`mean ${mean.item()}, standard deviation ${std.item()}`);
console.log(`wrote ${output}: ${laplacian.dtype} [${laplacian.shape}]`);
