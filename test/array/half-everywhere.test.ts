// Every public function takes half precision, and gives what it gives for float32, rounded.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { EXHAUSTIVE } from "../support/common.js";
import { embedded, onDevices } from "../support/devices.js";
import { temporaryFolder } from "../support/files.js";
import { OPTIONS, RECEIVERS, sampleCalls } from "../support/sample-calls.js";

const samples = sampleCalls(temporaryFolder());

/** These depend on the format itself, and `half.test.ts` has them. The rest need OpenCL, other ranks or a file of their own. */
const ELSEWHERE =
  /^(cl\.(nextafter|view|resultType|explain|save|encode|load)|Generator\.uniform|(NDArray|Kernel|Operation|Program|World)\.\w+)$/;
const GIVE_FLOAT32 = /\.(histogram|histogram2d|stft|welch)$/;
/** They call a function of several steps, each of which rounds. */
const ROUND_OFTEN = /^cl\.(scan|whileLoop|jvp|vjp|optim\.minimize)$/;

const isRecord = (value) => value?.constructor === Object;

function mapArrays(value, fn) {
  if (value instanceof cl.NDArray) return fn(value);
  if (Array.isArray(value)) return value.map((each) => mapArrays(each, fn));
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mapArrays(each, fn)]))
    : value;
}

function arraysIn(value) {
  const arrays = [];
  mapArrays(value, (a) => arrays.push(a));
  return arrays;
}

/** Each changes a sample's arguments to `dtype`, with values that `half` holds. */
const VARIANTS = {
  floats: (args, half, dtype) =>
    mapArrays(args, (a) => (cl.isdtype(a.dtype, "real floating") ? a.mul(1.37).astype(half).astype(dtype) : a)),
  "all arrays": (args, half, dtype) => mapArrays(args, (a) => a.astype(half).add(0.3).astype(dtype)),
  "the option": (args, _, dtype) => args.map((arg) => (arg === OPTIONS ? { dtype } : arg)),
};

async function outcomeOf(label, args) {
  const [owner, name] = [label.slice(0, label.lastIndexOf(".")), label.split(".").at(-1)];
  const receiver = RECEIVERS[owner]?.() ?? owner.split(".").reduce((object, key) => object[key], { cl });
  try {
    const result = await receiver[name](...args);
    return { arrays: await cl.gather(arraysIn(result)), plain: typeof result === "object" ? undefined : typeof result };
  } catch (error) {
    return { refusal: error.name };
  }
}

async function compare(label, variant, half) {
  const [narrow, wide] = [half, "float32"].map((dtype) => VARIANTS[variant](samples[label](), half, dtype));
  if (variant === "the option" ? !samples[label]().includes(OPTIONS) : !arraysIn(narrow).some((a) => a.dtype === half))
    return 0;
  const [got, want] = [await outcomeOf(label, narrow), await outcomeOf(label, wide)];
  const what = `${label}, for ${variant}`;
  expect
    .soft([got.refusal, got.plain, got.arrays?.length], what)
    .toEqual([want.refusal, want.plain, want.arrays?.length]);
  for (const [k, host] of (got.arrays ?? []).entries()) {
    const own = want.arrays?.[k] ?? host;
    const dtype = own.dtype === "float32" && !GIVE_FLOAT32.test(label) ? half : own.dtype;
    const rounded = cl.gatherSync(cl.array(own, { dtype }));
    if (ROUND_OFTEN.test(label)) cl.testing.assertClose(cl.array(host), cl.array(rounded), { atol: 1e-3 });
    else expect.soft(host, what).toEqual(rounded);
  }
  return got.arrays ? 1 : 0;
}

onDevices([embedded], () => {
  // The two dtypes differ only in their conversions, so a long run alone takes both.
  test.each(process.env.FUZZ_SECONDS ? ["float16", "bfloat16"] : ["float16"])(
    "every function takes %s",
    EXHAUSTIVE,
    async (half) => {
      let compared = 0;
      for (const label of Object.keys(samples).filter((each) => !ELSEWHERE.test(each) && !each.startsWith("mpi")))
        for (const variant of Object.keys(VARIANTS)) compared += await compare(label, variant, half);
      expect(compared).toBeGreaterThan(500);
    },
  );
});
