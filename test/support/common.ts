import { spawnSync } from "node:child_process";
import { Device } from "../../src/device/device.js";
import * as cl from "../../src/index.js";

/** Options that leave a test or a group of them to `npm run test:all`. A whole file has the comment for module tags. */
export const EXHAUSTIVE = { tags: ["exhaustive"] };

/** Whether `what` is there. If it is not, says so, or fails where CLARRAY_REQUIRE lists it. */
export function available(what, isThere) {
  if (isThere) return true;
  if (process.env.CLARRAY_REQUIRE?.split(",").includes(what)) throw new Error(`CLARRAY_REQUIRE asks for ${what}`);
  console.log(`Skipping the tests that need ${what}, which is not on this machine.`);
  return false;
}

/** A device over another's back end, with other facts or traits, and some methods replaced. */
export function backendLike(backend, { traits, methods = {}, ...facts }) {
  // Builds of several kernels would pass by a `compile` that has been replaced.
  const { compile } = methods;
  const builds = compile && {
    compileTogether: (kernels) => kernels.map(compile),
    compileAsync: async (kernels) => kernels.map(compile),
  };
  const changed = {
    ...builds,
    ...methods,
    facts: { ...backend.facts, ...facts, traits: { ...backend.facts.traits, roundsLikeHost: false, ...traits } },
  };
  return new Proxy(backend, {
    get: (target, name) => changed[name] ?? target[name]?.bind(target),
  });
}

export const withGpuSchedule = ({ backend, name }) =>
  new Device(
    backendLike(backend, {
      name: `${name} with the GPU schedule`,
      traits: { schedule: "gpu", vectorBytes: 16 },
    }),
  );

/** A twin that fuses even small and new work, which would otherwise reach only the tape. */
export const fusingAll = ({ backend, name }) =>
  new Device(backendLike(backend, { name: `${name}, fusing all`, traits: { fusesAll: true } }));

/** How much each of `cl.stats()` grew while `fn` ran. */
export function counted(fn) {
  const before = cl.stats();
  fn();
  return Object.fromEntries(Object.entries(cl.stats()).map(([name, value]) => [name, value - before[name]]));
}

/** Node's arguments for running a module in which `cl` is the built package. */
export const scriptArguments = (source) => ["--input-type=module", "-e", `import * as cl from "clarray";\n${source}`];

/** Runs such a module in a process of its own. */
export function runScript(source, env = {}) {
  return spawnSync(process.execPath, scriptArguments(source), {
    encoding: "utf8",
    env: { ...process.env, ...env },
    timeout: 240_000,
  });
}

/** Gives a whole number below its argument at each call, the same ones for the same seed. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32) * below);
  };
}

/** The first `count` seeds or, for a long run, as many as fit in FUZZ_SECONDS, from FUZZ_SEED on. */
export function* seeds(count) {
  const first = Number(process.env.FUZZ_SEED ?? 0);
  const end = Date.now() + 1000 * Number(process.env.FUZZ_SECONDS ?? 0);
  let seed = first;
  while (seed < first + count || Date.now() < end) yield seed++;
  if (process.env.FUZZ_SECONDS) console.log(`Seeds ${first} to ${seed - 1} passed.`);
}

/** What `fn` launches: the kernels' names in alphabetical order, and the bytes that they go through. */
export async function launched(fn) {
  const { kernels } = await cl.profile(fn);
  return { names: kernels.map(({ name }) => name).sort(), bytes: kernels.reduce((sum, { bytes }) => sum + bytes, 0) };
}

/** The array, computed. */
export function stored(a) {
  cl.submit(a);
  return a;
}
