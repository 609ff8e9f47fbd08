// Loads a module on first use, so that importing clarray stays quick, and so that bundlers leave native code alone.
import Module from "node:module";

const loaded = new Map<string, unknown>();

/** webpack would rewrite a call that it recognises, into one that finds nothing. */
const requireFrom = (path: string): NodeJS.Require => Reflect.get(Module, "createRequire")(path);

/** The `require`s that may find a module, best first. */
function* requires(): Generator<NodeJS.Require> {
  // CommonJS has no `import.meta`, and webpack puts in its place a path on the machine that made the bundle.
  for (const path of [import.meta.url, typeof __filename === "string" && __filename]) {
    if (!path) continue;
    const require = requireFrom(path);
    yield require;
    // With pnpm, a bundle doesn't see clarray's dependencies, but the installed clarray does.
    const installed = locate(require, "clarray/package.json");
    if (installed) yield requireFrom(installed);
  }
}

function locate(require: NodeJS.Require, name: string): string | undefined {
  try {
    return require.resolve(name);
  } catch {
    return undefined;
  }
}

/** The file of a package that may not be installed. */
export const resolveModule = (name: string): string | undefined =>
  [...requires()].map((require) => locate(require, name)).find(Boolean);

function load(name: string): unknown {
  for (const require of requires()) if (name.includes(":") || locate(require, name)) return require(name);
  throw new Error(
    `clarray can't find ${name}, which no bundle can hold. Run \`npm install ${name}\` beside the program.`,
  );
}

export function loadModule<T>(name: string): T {
  if (!loaded.has(name)) loaded.set(name, load(name));
  return loaded.get(name) as T;
}
