// `clarray run`: one kernel of an OpenCL C file, on .npy files and numbers.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import * as cl from "../index.js";

interface Options {
  readonly global: number[];
  readonly local?: number[];
  readonly offset?: number[];
  readonly buildOptions?: string;
}

interface Output {
  readonly path: string;
  readonly array: cl.NDArray;
  /** What the file holds, if it is there already. */
  readonly before: Buffer | undefined;
}

const ARGUMENTS = `
Each argument stands for one parameter of the kernel:
  a pointer        in.npy. A file that the kernel changes is saved again. One that isn't there starts as zeros, with
                   an element for each item, or with the shape after a colon: out.npy:480x640
  a local pointer  its size in bytes
  a number         2.5, or for a vector 1,2,3,4

Example: clarray run saxpy.cl saxpy --global 1000 out.npy x.npy y.npy 2.5`;

function parseSizes(text: string): number[] {
  if (/^\d+([,x]\d+)*$/.test(text)) return text.split(/[,x]/).map(Number);
  throw new InvalidArgumentError("Give whole numbers, as in 1000 or 640,480.");
}

function parseNumber(text: string, { dtype }: cl.KernelParameter): number | bigint | undefined {
  if (dtype?.endsWith("int64") && /^[-+]?\d+$/.test(text)) return BigInt(text);
  return text.trim() === "" || (Number.isNaN(Number(text)) && text !== "NaN") ? undefined : Number(text);
}

async function bytesOf(array: cl.NDArray): Promise<Buffer> {
  const { data } = await cl.gather(array);
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
}

/** A file that is named twice is one array. */
class Files {
  readonly outputs = new Map<string, Output>();
  readonly #arrays = new Map<string, cl.NDArray>();

  async open(text: string, { dtype, lanes, written }: cl.KernelParameter, global: number[]): Promise<cl.NDArray> {
    const [, path, given] = /^(.*?)(?::(\d+(?:[,x]\d+)*))?$/s.exec(text) as RegExpExecArray;
    const isNew = written && dtype !== undefined && !existsSync(path);
    const shape = given ? parseSizes(given) : [...global.toReversed(), ...(lanes > 1 ? [lanes === 3 ? 4 : lanes] : [])];
    const array = this.#arrays.get(resolve(path)) ?? (isNew ? cl.zeros(shape, { dtype }) : await cl.load(path));
    if (!(array instanceof cl.NDArray)) throw new cl.FormatError(`${path} holds several arrays. Give a .npy file.`);
    this.#arrays.set(resolve(path), array);
    if (written) this.outputs.set(resolve(path), { path, array, before: isNew ? undefined : await bytesOf(array) });
    return array;
  }
}

async function run(file: string, name: string, texts: string[], options: Options, command: Command): Promise<void> {
  const { global, local, offset, buildOptions } = options;
  const kernel = cl.programFile(file, buildOptions).kernel(name);
  const { parameters } = kernel;
  const declared = parameters.map((parameter) => `${parameter.typeName} ${parameter.name}`);
  if (texts.length !== parameters.length) {
    command.error(`error: ${name} takes ${parameters.length} arguments (${declared.join(", ")}), not ${texts.length}.`);
  }
  const files = new Files();
  const args: cl.ProgramArgument[] = [];
  for (const [at, parameter] of parameters.entries()) {
    if (parameter.space === "global" || parameter.space === "constant") {
      args.push(await files.open(texts[at], parameter, global));
      continue;
    }
    const wrong = (): never => command.error(`error: ${declared[at]} takes a number, not "${texts[at]}".`);
    const numbers = texts[at].split(",").map((text) => parseNumber(text, parameter) ?? wrong());
    if (parameter.space === "local") args.push(cl.local(Number(numbers[0])));
    else args.push(numbers.length > 1 ? numbers : numbers[0]);
  }
  await kernel.run({ global, local, offset }, ...args);
  for (const { path, array, before } of files.outputs.values()) {
    if (before?.equals(await bytesOf(array))) continue;
    await cl.save(path, array);
    console.log(`${path}: ${array.dtype} [${array.shape.join(", ")}]`);
  }
}

export const runCommand = new Command("run")
  .description("run an OpenCL C kernel on .npy files and numbers")
  .argument("<file>", "OpenCL C source")
  .argument("<kernel>", "the kernel's name")
  .argument("[arguments...]", "one for each of its parameters")
  .requiredOption("-g, --global <sizes>", "the number of items, as in 1000 or 640,480", parseSizes)
  .option("-l, --local <sizes>", "the size of a group", parseSizes)
  .option("--offset <sizes>", "the id of the first item", parseSizes)
  .option("--build-options <text>", "for the compiler, such as -DSIZE=16")
  .addHelpText("after", ARGUMENTS)
  .action(run);
