// `clarray devices`
import { Command } from "commander";
import { ALL_DTYPES } from "../core/dtype.js";
import * as cl from "../index.js";
import { printColumns } from "./output.js";

function listDevices({ json }: { json?: boolean }): void {
  const devices = cl.devices().map((device) => {
    const { id, name, kind, computeUnits, memoryBytes } = device;
    const emulated = ALL_DTYPES.filter((dtype) => device.emulates(dtype));
    const abilities = { dtypes: ALL_DTYPES, emulated, openclC: device.traits.openclC };
    return { id, name, kind, default: device === cl.defaultDevice(), computeUnits, memoryBytes, ...abilities };
  });
  const problems = cl.deviceProblems();
  if (json) {
    console.log(JSON.stringify({ devices, problems }, null, 2));
    return;
  }
  printColumns([
    ["", "id", "kind", "units", "memory", "float64", "OpenCL C", "name"],
    ...devices.map((device) => [
      device.default ? "*" : "",
      device.id,
      device.kind,
      String(device.computeUnits),
      `${(device.memoryBytes / 2 ** 30).toFixed(1)} GiB`,
      device.emulated.includes("float64") ? "emulated" : "yes",
      device.openclC ? "yes" : "no",
      device.name,
    ]),
  ]);
  console.log(["", "* is the default. Choose another with --device or CLARRAY_DEVICE.", ...problems].join("\n"));
}

export const devicesCommand = new Command("devices")
  .description("list the devices, best first, and say why a driver was not usable")
  .option("--json", "print { devices, problems } as JSON")
  .action(listDevices);
