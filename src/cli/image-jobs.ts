// Which files `clarray image` reads, and where each result goes.
import { readdirSync, statSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import { IMAGE_FORMATS, type ImageFormat } from "../image/files/write.js";
import { reportFailure } from "./output.js";

export interface Job {
  readonly input: string;
  readonly output: string;
}

/** The command's options. */
export interface Destination {
  readonly output?: string;
  readonly format?: ImageFormat;
}

const READABLE = new Set<string>([...IMAGE_FORMATS, "bmp", "jfif"]);
const IGNORES_CASE = process.platform === "darwin" || process.platform === "win32";

const extensionOf = (path: string): string => extname(path).slice(1).toLowerCase();
const fullName = (format: string): string => ({ jpg: "jpeg", tif: "tiff" })[format] ?? format;

/** The same for all the names and links of one file. */
function identityOf(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev} ${ino}`;
  } catch {
    return IGNORES_CASE ? resolve(path).toLowerCase() : resolve(path);
  }
}

/** What is wrong with any other path is reported when it is used. */
function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The pictures directly in a folder, less hidden ones and an earlier run's outputs. */
function picturesIn(folder: string): string[] {
  const names = new Set(readdirSync(folder).filter((name) => name[0] !== "." && READABLE.has(extensionOf(name))));
  const pictures = [...names]
    .filter((name) => !names.has(name.match(/^(.+)_out\.\w+$/s)?.[1] ?? ""))
    .map((name) => join(folder, name))
    .filter((path) => !isFolder(path));
  if (pictures.length === 0) reportFailure(`${folder}: there is no picture directly in this folder.`);
  return pictures.sort();
}

function namer(
  { output, format }: Destination,
  several: boolean,
  refuse: (message: string) => never,
): (input: string) => string {
  const suffix = `_out.${format ?? "ppm"}`;
  if (output === undefined) return (input) => input + suffix;
  const extension = extensionOf(output);
  const namesFile = several ? READABLE.has(extension) : extension !== "";
  if (isFolder(output) || /[/\\]$/.test(output) || !namesFile) return (input) => join(output, basename(input) + suffix);
  if (several) refuse(`${output} names one file, and -o needs a folder in order to take several outputs`);
  if (format && fullName(format) !== fullName(extension))
    refuse(`${output} is no name for a file of --format ${format}`);
  return () => output;
}

/** Leaves out, and reports, each input whose output would replace an input or an earlier output. */
export function planJobs(
  paths: readonly string[],
  destination: Destination,
  refuse: (message: string) => never,
): Job[] {
  const outputOf = namer(destination, new Set(paths).size > 1 || paths.some(isFolder), refuse);
  const inputs = [...new Set(paths.flatMap((path) => (isFolder(path) ? picturesIn(path) : path)))];
  const taken = new Map(inputs.map((input) => [identityOf(input), `the input ${input}`]));
  return inputs.flatMap((input) => {
    const output = outputOf(input);
    const identity = identityOf(output);
    if (taken.has(identity)) {
      reportFailure(`${input}: its output would replace ${taken.get(identity)}. Name another with -o.`);
      return [];
    }
    taken.set(identity, `the output of ${input}`);
    return { input, output };
  });
}
