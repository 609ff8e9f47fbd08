// Random functions in the kernel language, each checked against JavaScript itself.
import { expect } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

const ITEMS = 37;
const WHOLE = [0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 31, 33, 255, 1000, 65536, 2147483647, 4294967295, 2 ** 40];
const FRACTIONS = ["0.5", "0.1", "2.5", "1e-3", "3.75", "1e21", "NaN", "Infinity", "-0", "4294967296.5"];
const PARAMETERS = "t, i, n, x, k, big, ints, floats, weights";
const BIG = [299792458, 6371000, 1700000030123, 2 ** 31, 2 ** 53 - 1, 1 - 2 ** 53, 16777217, 94906267, -7, 0, 3];
/** Numbers that are whole, but no safe integers. */
const HUGE = [2 ** 53, 1.7e18, 6.02214076e23, -0];
const INTEGER_ARRAYS = [Int32Array, Uint32Array, Int32Array, Int16Array, Uint8Array, Int8Array];

/**
 * Writes a function's body. ⟦...⟧ marks an index: where JavaScript leaves the array there, a kernel must throw. The
 * outer names `a`, `b` and `shifted` come from `uses`, and blocks declare their own `a` and `b`.
 */
class Writer {
  /** In a `float32` kernel only what ends as an integer is JavaScript's, so no test looks at a fraction. */
  constructor(seed, { barriers = false, float32 = false }) {
    this.below = seeded(seed);
    this.barriers = barriers;
    this.float32 = float32;
    this.names = [{ i: "fixed", n: "fixed", k: "fixed", big: "fixed", a: "fixed", x: "fixedFloat", b: "fixedFloat" }];
    this.targets = [];
    this.helpers = [];
  }

  pick(...choices) {
    const choice = choices[this.below(choices.length)];
    return typeof choice === "function" ? choice() : choice;
  }

  visible(...kinds) {
    return Object.entries(Object.assign({}, ...this.names)).flatMap(([name, kind]) =>
      kinds.includes(kind) ? name : [],
    );
  }

  index(depth) {
    const any = () => this.int(depth);
    const remainder = () => `Math.abs(${any()}) % ${ITEMS}`;
    const clamp = () => `Math.min(Math.max(${any()}, 0), ints.length - 1)`;
    return `⟦${this.below(12) === 0 ? this.pick(any, "i + 1", "i - k") : this.pick("i", "i", "n - 1 - i", remainder, clamp, () => `${any()} & 31`)}⟧`;
  }

  int(depth) {
    const name = () => this.pick(...this.visible("int", "fixed"));
    if (depth <= 0) return this.pick(name, name, name, () => this.pick(...WHOLE));
    const [int, float, any] = [() => this.int(depth - 1), () => this.float(depth - 1), () => this.number(depth - 1)];
    const divisor = () => (this.below(12) === 0 ? int() : this.pick(3, 4, 7, -5, 1000, "n", () => `(${int()} | 1)`));
    return this.pick(
      name,
      () => `(${int()} ${this.pick("+", "-")} ${int()})`,
      () => `(${int()} ${this.pick("+", "-")} ${int()})`,
      () => `(${int()} * ${this.pick(int, 3, -2, "i")})`,
      () => `(${int()} % ${divisor()})`,
      () => `(Math.${this.pick("floor", "trunc", "ceil")}(${int()} / ${divisor()}))`,
      () => `(${int()} / ${int()} | 0)`,
      () => `(${any()} ${this.pick("&", "|", "^", "<<", ">>", ">>>")} ${any()})`,
      () => this.pick(`(~${any()})`, `Math.imul(${any()}, ${any()})`, `Math.clz32(${any()})`, `(${float()} | 0)`),
      () => this.pick(`Math.abs(${int()})`, `Math.${this.pick("min", "max")}(${int()}, ${int()})`, `(- ${int()})`),
      () => this.pick(`shifted(${int()})`, `Math.sign(${int()})`, `Math.round(${int()})`),
      () => `(${this.test(depth - 1)} ? ${int()} : ${int()})`,
      () => this.pick(`(${int()} ${this.pick("&&", "||")} ${int()})`, `(+${this.test(depth - 1)})`),
      () => `ints[${this.index(depth - 1)}]`,
      () => this.pick(`[${int()}, ${int()}, ${int()}, 7][${int()} & 3]`, `own[${int()} & 3]`),
      () => (this.helpers.length > 0 ? `${this.pick(...this.helpers)}(${int()}, ${float()})` : int()),
    );
  }

  float(depth) {
    const name = () => this.pick(...this.visible("float", "fixedFloat"));
    if (depth <= 0) return this.pick(name, name, () => `(${this.pick(...FRACTIONS)})`);
    const [float, any] = [() => this.float(depth - 1), () => this.number(depth - 1)];
    const operator = () => this.pick("+", "+", "-", "*", "*", "/", "%");
    return this.pick(
      name,
      () => `(${float()} ${operator()} ${any()})`,
      () => `(${any()} ${operator()} ${float()})`,
      () => `(${this.int(depth - 1)} / ${this.int(depth - 1)}${this.pick("", " + 0.25")})`,
      () => `Math.sign(1 / ${this.int(depth - 1)})`,
      () => `Math.${this.pick("floor", "ceil", "round", "trunc", "abs", "sqrt", "sign", "fround")}(${float()})`,
      () => this.pick(`Math.${this.pick("min", "max")}(${float()}, ${any()})`, `(- ${float()})`, `(${float()} ** 2)`),
      () => `(${this.test(depth - 1)} ? ${float()} : ${float()})`,
      () => `floats[${this.index(depth - 1)}]`,
    );
  }

  number(depth) {
    return this.below(3) === 0 ? this.float(depth) : this.int(depth);
  }

  test(depth) {
    const side = (levels) => (this.float32 ? this.int(levels) : this.number(levels));
    const compare = () => `(${side(depth)} ${this.pick("<", "<=", ">", ">=", "===", "!==")} ${side(depth - 1)})`;
    if (depth <= 0) return compare();
    const test = () => this.test(depth - 1);
    return this.pick(
      compare,
      compare,
      () => `(${test()} ${this.pick("&&", "||")} ${test()})`,
      () => this.pick(`(!${side(depth)})`, "(weights[i] > 0.5)"),
    );
  }

  /** New names come first, so that no inner one is used before its declaration. */
  block(depth, given = {}, length = 1 + this.below(3)) {
    const [name, kind] = [this.pick("a", "b", "c", "d"), this.pick("int", "int", "float")];
    this.names.push({ ...given, [name]: "unset" });
    const declaration = `let ${name} = ${this[kind](1)};`;
    this.names.at(-1)[name] = kind;
    const statements = Array.from({ length }, () => this.statement(depth)).join("\n");
    const bounded = this.float32 ? `(${name} * 64 | 0)` : `(Math.abs(${name}) < 1e9 ? ${name} : ${name} > 0)`;
    const ending = `sum = sum * 0.5 + ${kind === "int" ? this.pick(name, `(${name} % 1009 || 0)`) : bounded};`;
    this.names.pop();
    return `{ ${declaration}\n${statements}\n${ending} }`;
  }

  loop(depth) {
    const [j, label] = [`j${depth}`, `loop${depth}`];
    const end = this.pick(3, "k", "i % 5", () => `(${this.int(1)} & 7)`);
    this.targets.push(label);
    const body = this.block(depth - 1, { [j]: "fixed" });
    this.targets.pop();
    return this.pick(
      `${label}: for (let ${j} = 0; ${j} < ${end}; ${j}${this.pick("++", " += 2")}) { if (${j} > 9) break; ${body} }`,
      `${label}: for (let ${j} = ${this.pick(9, "i", "k")}; ${j} > 0; ${j} ${this.pick(">>= 1", "-= 4")}) ${body}`,
      `${label}: for (let ${j} = 1; ${j} <= n; ${j} *= 3) ${body}`,
      `{ let ${j} = i % 3; ${label}: while (${j}++ < 4) ${body} }`,
      `{ let ${j} = 0; ${label}: do ${body} while (++${j} < i % 4); }`,
      `${label}: for (const ${j} of [2, i]) { ${depth === 1 ? body : ""} }`,
    );
  }

  statement(depth) {
    const assign = () => {
      const name = this.pick(...this.visible("int", "float"));
      if (this.visible("float").includes(name)) return `${name} ${this.pick("=", "+=", "*=", "-=")} ${this.number(2)};`;
      return this.pick(
        `${name} = ${this.int(2)};`,
        `${name} ${this.pick("+=", "+=", "*=")} ${this.int(1)};`,
        `(${name}++);`,
        `${name} ^= ${this.number(1)};`,
      );
    };
    const jump = () => `${this.pick("break", "continue")} ${this.pick(...this.targets)}`;
    const leave = () => `return ${this.returns(1)}`;
    const simple = [
      assign,
      assign,
      assign,
      () => `own[${this.int(1)} & 3] = ${this.number(1)};`,
      () => `if (${this.test(1)}) ${this.targets.length > 0 ? this.pick(jump, jump, leave) : leave()};`,
      ...(this.barriers ? ["t.barrier();", "t.barrier();"] : []),
    ];
    if (depth <= 0) return this.pick(...simple);
    const block = () => this.block(depth - 1);
    return this.pick(
      ...simple,
      () => `if (${this.test(1)}) ${block()} ${this.pick("", () => `else ${block()}`)}`,
      () => this.loop(depth),
      () => this.loop(depth),
      () => `switch (${this.int(1)} & 3) { case 0: ${block()} default: ${block()} break; case 2: ${block()} }`,
    );
  }

  body() {
    this.names.push({ p: "int", q: "fixedFloat" });
    this.returns = (depth) => this.int(depth);
    const helper = `function help(p, q) { ${this.statement(1)} return ${this.int(2)}; }`;
    this.names.pop();
    this.helpers.push("help");
    this.returns = (depth) => `sum + ${this.number(depth)}`;
    this.names.push({ total: "int" });
    const statements = this.below(4) === 0 ? this.block(2, {}, 3) : this.block(1, {}, 1);
    return `let sum = 0.5, total = i; const own = new Int16Array(4);\n${helper}\n${statements}\nreturn sum + total % 997;`;
  }
}

/** The arguments for one run. */
function inputs(seed, scale, float32) {
  const below = seeded(seed * 8 + scale + 2);
  const numbers = float32 ? BIG : [...BIG, ...HUGE];
  const Integers = INTEGER_ARRAYS[below(INTEGER_ARRAYS.length)];
  return {
    k: scale + 2,
    big: numbers[below(numbers.length)],
    ints: Integers.from({ length: ITEMS }, (_, i) => (i % 5 === 0 ? Math.imul(i, 0x9e3779b1) : i * scale - 11)),
    floats: Float64Array.from({ length: ITEMS }, (_, i) => (i - 9.5) * 0.375 * scale),
    weights: Float32Array.from({ length: ITEMS }, (_, i) => (i % 7) / 6),
  };
}

export function randomFunction(seed, options = {}) {
  const marked = new Writer(seed, options).body();
  const text = (open) => `function (${PARAMETERS}) {\n${marked.replaceAll("⟦", open).replaceAll("⟧", ")")}\n}`;
  return { seed, text: text("("), watched: text("watch(") };
}

/** Evaluates code among the outer names. `shifted` has an `a` of its own, which now and then is another number. */
function amongOuterNames(seed, code, more = {}) {
  const a = BIG[seed % BIG.length];
  const shifted = new Function("a", "return (v) => v + a")(hasNamesake(seed) ? 12 : a);
  const names = { a, b: 0.75 + (seed % 3) * 1e9, shifted, ...more };
  return new Function(...Object.keys(names), `return ${code}`)(...Object.values(names));
}

const hasNamesake = (seed) => seed % 16 === 7;

/** Gives whether the values were compared, rather than an error rightly thrown. */
function expectLikeJavaScript(fn, outerSeed, data, run, stored = (values) => values) {
  const { k, big, ints, floats, weights } = data;
  let leavesArray = false;
  const watch = (index) => {
    leavesArray ||= !(index >= 0 && index < ITEMS);
    return index;
  };
  const reference = amongOuterNames(outerSeed, fn.watched, { watch });
  const values = Array.from({ length: ITEMS }, (_, i) =>
    reference({ barrier() {} }, i, ITEMS, floats[i], k, big, ints, floats, weights),
  );
  const about = `seed ${fn.seed}, k = ${k}, big = ${big}, ${ints.constructor.name}:\n${fn.text}\n`;
  let found: unknown;
  try {
    found = run();
  } catch (error) {
    const isRefused = error instanceof cl.TranslationError && error.message.includes("another of the same name");
    const isRight = isRefused ? hasNamesake(outerSeed) : error instanceof cl.KernelError && leavesArray;
    expect(isRight, `${about}${error.stack}`).toBe(true);
    return false;
  }
  expect(leavesArray, `${about}an index out of range was not reported`).toBe(false);
  expect(found, about).toEqual(stored(values));
  return true;
}

/** Checks functions as branches of one kernel, which saves a slow compiler some time. Gives how many gave values. */
export function checkAsKernel(functions, { range = ITEMS, scales = [1], float32 = false } = {}) {
  const [Results, factor] = float32 ? [Int32Array, 1024] : [Float64Array, 1];
  const cases = functions.map(
    ({ text }, at) =>
      `case ${at}: out[t.x] = ${factor} * (${text})(t, t.x, n, floats[t.x], k, big, ints, floats, weights); break;`,
  );
  const [{ seed }] = functions;
  const [fn, uses] = amongOuterNames(
    seed,
    `[(t, out, which, n, k, big, ints, floats, weights) => { switch (which) { ${cases.join("\n")} } }, () => [a, b, shifted]]`,
  );
  const kernel = cl.kernel(fn, { uses, precision: float32 ? "float32" : undefined });
  const stored = (values) => [...Results.from(values, (value) => factor * value)];
  let compared = 0;
  for (const [which, fn] of functions.entries()) {
    for (const scale of scales) {
      const data = inputs(seed, scale, float32);
      const run = () => {
        const out = new Results(ITEMS);
        kernel.run(range, out, which, ITEMS, data.k, data.big, data.ints, data.floats, data.weights);
        return [...out];
      };
      if (expectLikeJavaScript(fn, seed, data, run, stored) && scale === scales[0]) compared++;
    }
  }
  return compared;
}

/** `map` always runs in vector lanes, whatever that costs. */
export function checkAsMap(fn) {
  const data = inputs(fn.seed, 1, false);
  const { k, big, ints, floats, weights } = data;
  const options = amongOuterNames(
    fn.seed,
    `{ fn: (i, x, n, k, big) => (${fn.text})(0, i, n, x, k, big, ints, floats, weights),
       uses: () => [a, b, shifted, ints, floats, weights] }`,
    { ints, floats, weights },
  );
  const ids = cl.arange(0, ITEMS, 1, { dtype: fn.seed % 4 === 0 ? "int64" : "int32" });
  return expectLikeJavaScript(fn, fn.seed, data, () => cl.map(options, ids, cl.array(floats), ITEMS, k, big).toArray());
}
