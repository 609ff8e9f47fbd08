// What `npm start` runs: names the device and times a short computation. With pictures named, it filters those instead.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import * as cl from "clarray";

const args = process.argv.slice(2);
if (args.length > 0) {
  const command = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
  // npm runs scripts in the package's folder, and says where it was called.
  process.exit(
    spawnSync(process.execPath, [command, "image", ...args], { stdio: "inherit", cwd: process.env.INIT_CWD }).status ??
      1,
  );
}

const device = cl.defaultDevice();
console.log(`Device: ${device.name} (${device.kind})`);
for (const problem of cl.deviceProblems()) console.log(problem);

const n = 2 ** 24;
const x = cl.linspace(-6, 6, n, { dtype: "float32" });
const integral = () => x.square().neg().exp().mean().mul(12).square();

console.log(`\nThe integral of exp(-x²) over ${n.toLocaleString("en")} points, squared, is π:`);
for (const label of ["first run, with compiling", "second run", "third run"]) {
  const [start, { launches }] = [performance.now(), cl.stats()];
  const { data } = await cl.gather(integral());
  const time = (performance.now() - start).toFixed(2).padStart(8);
  console.log(`  ${data[0].toFixed(6)} ${time} ms, ${cl.stats().launches - launches} launches (${label})`);
}
