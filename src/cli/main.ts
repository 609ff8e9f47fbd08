// The `clarray` command: what its commands share, which is --device and the way that they fail.
import { Command, CommanderError } from "commander";
import { loadModule } from "#host/modules";
import * as cl from "../index.js";
import { benchCommand } from "./bench.js";
import { devicesCommand } from "./devices.js";
import { imageCommand } from "./image.js";
import { reportFailure } from "./output.js";
import { runCommand } from "./run.js";
import { selftestCommand } from "./selftest.js";

const WRONG_USAGE = 2;

const program = new Command("clarray")
  .description("Arrays and kernels on any OpenCL device.")
  .version(loadModule<{ version: string }>("clarray/package.json").version)
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride()
  .hook("preAction", (_, command) => cl.setDefaultDevice(command.opts().device));

for (const command of [imageCommand, devicesCommand, runCommand, selftestCommand, benchCommand]) {
  program.addCommand(command.copyInheritedSettings(program));
  command.option("-d, --device <selector>", "gpu, cpu, embedded, opencl, an id or part of a name (default: the best)");
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => error.code === "EPIPE" || reportFailure(error));

program.parseAsync().catch((error) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
  else reportFailure(error);
});
