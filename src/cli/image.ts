// `clarray image`

import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { Command, Option } from "commander";
import { IMAGE_FORMATS } from "../image/files/write.js";
import { whiteOf } from "../image/pixel-types.js";
import * as cl from "../index.js";
import { type Destination, type Job, planJobs } from "./image-jobs.js";
import { reportFailure, showProgress } from "./output.js";

const BLANK_SHAPE = [480, 640, 3];
/** One file is decoded while another is on the device and a third is written. */
const FILES_AT_ONCE = 3;

/** Arm Compute Library's rounding, so that the output is its example's, byte for byte. */
const AS_ARM = { rounding: "down" } as const;

/** An image as uint8. Floats are white at 1, and other integers at their type's greatest value. */
function toBytes(image: cl.NDArray): cl.NDArray {
  if (image.dtype === "uint8") return image;

  return image
    .astype("float32")
    .div(whiteOf(image.dtype) / 255)
    .round()
    .astype("uint8");
}

/** Two channels of a TIFF are bands, where `flatten` would take the second for alpha. */
const onWhite = (image: cl.NDArray): cl.NDArray => (image.shape[2] === 4 ? cl.image.flatten(image, 255) : image);

function pipeline(image: cl.NDArray): cl.NDArray {
  const [height, width] = image.shape.map((length) => Math.max(1, length >> 1));
  const gray = cl.image.toGray(onWhite(toBytes(image)), AS_ARM);
  const half = cl.image.resize(gray, [height, width], { interpolation: "nearest" });
  return cl.image.gaussian(cl.image.median(half, 3), 5, AS_ARM);
}

async function convert(input: string, output: string): Promise<void> {
  const result = pipeline(await cl.image.read(input));
  await mkdir(dirname(output), { recursive: true });
  await cl.image.write(output, result);
}

async function convertAll(jobs: readonly Job[]): Promise<void> {
  const queue = jobs.entries();
  const work = async (): Promise<void> => {
    for (const [k, { input, output }] of queue) {
      showProgress(`${k + 1} of ${jobs.length}: ${input}`);
      await cl
        .scope(() => convert(input, output))
        .catch(({ message }: Error) => reportFailure(message.includes(input) ? message : `${input}: ${message}`));
    }
  };
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, work));
  showProgress("");
}

async function image(inputs: string[], destination: Destination, command: Command): Promise<void> {
  const device = cl.defaultDevice();
  if (inputs.length === 0) {
    const { shape } = await cl.gather(pipeline(cl.zeros(BLANK_SHAPE, { dtype: "uint8" })));
    const sizes = [BLANK_SHAPE, shape].map(([height, width]) => `${width}×${height}`).join(" to ");
    console.log(`No input, so nothing is written. A blank image went from ${sizes} on ${device}.`);
    console.log(`Usage: clarray image ${command.usage()}`);
    return;
  }
  await convertAll(planJobs(inputs, destination, (message) => command.error(`error: ${message}`)));
}

export const imageCommand = new Command("image")
  .summary("make pictures grey, half as large and smooth")
  .description(
    "Lay each picture on white, take it to 8 bits, grey and half size (nearest), filter it with a 3×3 median and a 5×5 Gaussian, " +
      "and write <input>_out.ppm. A bad file is reported, the others are still done, and the exit status is then 1.",
  )
  .argument("[input...]", "image files, or folders of them; with none, a blank image is run and nothing written")
  .option("-o, --output <path>", "a folder for the outputs, which is made if need be, or for one input a file")
  .addOption(new Option("-f, --format <name>", "the format of the outputs (default: ppm)").choices(IMAGE_FORMATS))
  .action(image);
