// A user's project outside the checkout, for the tests of the package, its types and its manual.
import { execSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { run, temporaryFolder } from "./files.js";

/** Like `temporaryFolder`, with these packages of the checkout installed. By default, the checkout itself is too. */
export function projectFolder(packages = { clarray: "." }) {
  const file = temporaryFolder();
  mkdirSync(file("node_modules"));
  for (const [name, path] of Object.entries(packages))
    symlinkSync(resolve(path), file(`node_modules/${name}`), "junction");
  return file;
}

/** Unpacks what `npm pack` makes into a project's node_modules. */
export function installTarball(project) {
  // Without scripts, since a build would take dist/ from under the other tests.
  const packed = execSync(`npm pack --ignore-scripts --silent --pack-destination "${project}"`, { encoding: "utf8" });
  mkdirSync(`${project}/node_modules/clarray`, { recursive: true });
  execSync(`tar -xzf ${packed.trim()} -C node_modules/clarray --strip-components 1`, { cwd: project });
}

/** The environment in which the OpenCL loader finds no driver. */
export function withoutDriver(file) {
  mkdirSync(file("no-vendors"), { recursive: true });
  return { OCL_ICD_VENDORS: file("no-vendors"), OCL_ICD_FILENAMES: undefined, CLARRAY_DEVICE: "" };
}

export const codeBlocks = (markdown) =>
  [...markdown.matchAll(/^```(ts|js)\n(.+?)^```/gms)].map(([, language, code]) => ({ language, code }));

/** What the compiler says of a file and of all the declarations that it reaches. TSC names another compiler's script. */
export function typeErrors(path) {
  const tsc = process.env.TSC ?? "node_modules/typescript/bin/tsc";
  const compilerOptions = {
    noEmit: true,
    strict: true,
    module: "nodenext",
    target: "es2022",
    lib: ["es2022"],
    types: ["node"],
    typeRoots: [resolve("node_modules/@types")],
  };
  writeFileSync(`${path}.json`, JSON.stringify({ compilerOptions, files: [path] }));
  const { stdout, stderr } = run([process.execPath, tsc, "--project", `${path}.json`]);
  return stdout + stderr;
}
