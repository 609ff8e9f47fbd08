// `clarray selftest`
import { Argument, Command } from "commander";
import { ALL_DTYPES, type DType } from "../core/dtype.js";
import * as cl from "../index.js";
import { testDType } from "../selftest/selftest.js";
import { reportFailure, showProgress } from "./output.js";

async function selftest(named: DType[]): Promise<void> {
  const device = cl.defaultDevice();
  console.log(String(device));
  let [passed, failed] = [0, 0];
  for (const dtype of named.length > 0 ? named : ALL_DTYPES) {
    const heading = dtype.padEnd(12);
    showProgress(`${heading}building and running kernels`);
    const { checks, failures } = await testDType(dtype, device);
    showProgress("");
    console.log([`${heading}${checks - failures.length} of ${checks} passed`, ...failures].join("\n  "));
    passed += checks - failures.length;
    failed += failures.length;
  }
  if (failed > 0) reportFailure(`${failed} of ${passed + failed} checks failed on ${device}.`);
  else console.log(`All ${passed} checks passed.`);
}

export const selftestCommand = new Command("selftest")
  .description("check every element-wise operation and reduction on a device against plain JavaScript")
  .addArgument(new Argument("[dtype...]", "the dtypes to check, all by default").choices(ALL_DTYPES))
  .action(selftest);
