// Random functions in the kernel language, each checked against JavaScript itself.
import { expect } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

const ITEMS = 37;
const WHOLE = [0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 31, 33, 255, 1000, 65536, 2147483647, 4294967295, 2 ** 40];
const FRACTIONS = ["0.5", "0.1", "2.5", "1e-3", "3.75", "1e21", "NaN", "Infinity", "-0", "4294967296.5"];
const PARAMETERS = "t, i, n, x, k, ints, floats";

/**
 * Writes a function's body. «...» marks integer arithmetic and ⟦...⟧ an index: where JavaScript leaves the safe integers
 * or the array there, a kernel may throw. Adding 0 turns JavaScript's -0 into the 0 that an integer is.
 */
class Writer {
  constructor(seed, barriers) {
    this.below = seeded(seed);
    this.barriers = barriers;
    this.names = [{ i: "fixed", n: "fixed", k: "fixed", x: "fixedFloat" }];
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
      () => `«${int()} ${this.pick("+", "-")} ${int()}»`,
      () => `«${int()} ${this.pick("+", "-")} ${int()}»`,
      () => `«${int()} * ${this.pick(int, 3, -2, "i")} + 0»`,
      () => `«${int()} % ${divisor()} + 0»`,
      () => `«Math.${this.pick("floor", "trunc", "ceil")}(${int()} / ${divisor()}) + 0»`,
      () => `(${int()} / ${int()} | 0)`,
      () => `(${any()} ${this.pick("&", "|", "^", "<<", ">>", ">>>")} ${any()})`,
      () => this.pick(`(~${any()})`, `Math.imul(${any()}, ${any()})`, `Math.clz32(${any()})`, `(${float()} | 0)`),
      () => this.pick(`Math.abs(${int()})`, `Math.${this.pick("min", "max")}(${int()}, ${int()})`, `(0 - ${int()})`),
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
      () => `(${this.int(depth - 1)} / ${this.int(depth - 1)} + 0.25)`,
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
    const compare = () =>
      `(${this.number(depth)} ${this.pick("<", "<=", ">", ">=", "===", "!==")} ${this.number(depth - 1)})`;
    if (depth <= 0) return compare();
    const test = () => this.test(depth - 1);
    return this.pick(
      compare,
      compare,
      () => `(${test()} ${this.pick("&&", "||")} ${test()})`,
      () => `(!${this.number(depth)})`,
    );
  }

  /** New names come first, so that no inner one is used before its declaration. */
  block(depth, given = {}, length = 1 + this.below(3)) {
    const [name, kind] = [this.pick("a", "b", "c", "d"), this.pick("int", "int", "float")];
    this.names.push({ ...given, [name]: "unset" });
    const declaration = `let ${name} = ${this[kind](1)};`;
    this.names.at(-1)[name] = kind;
    const statements = Array.from({ length }, () => this.statement(depth)).join("\n");
    const ending = `sum = sum * 0.5 + ${kind === "int" ? name : `(Math.abs(${name}) < 1e9 ? ${name} : ${name} > 0)`};`;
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
        `«${name} += ${this.int(1)}»;`,
        `«${name}++»;`,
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

const inputs = (scale) => ({
  ints: Int32Array.from({ length: ITEMS }, (_, i) => (i % 5 === 0 ? Math.imul(i, 0x9e3779b1) : i * scale - 11)),
  floats: Float64Array.from({ length: ITEMS }, (_, i) => (i - 9.5) * 0.375 * scale),
});

export function randomFunction(seed, barriers = false) {
  const marked = new Writer(seed, barriers).body();
  const text = `function (${PARAMETERS}) {\n${marked.replace(/[«⟦]/g, "(").replace(/[»⟧]/g, ")")}\n}`;
  const watchedBody = marked.replaceAll("«", "this.integer(").replaceAll("⟦", "this.index(").replace(/[»⟧]/g, ")");
  return { seed, text, watched: watchedBody.replaceAll("this.", "watch.") };
}

/** What JavaScript gives, and whether a kernel may or must throw instead. */
function reference({ text, watched }, k, { ints, floats }) {
  const outcome = { mayThrow: false, leavesArray: false };
  const watch = {
    integer(value) {
      outcome.mayThrow ||= !(Math.abs(value) < 2 ** 53 - 1);
      return value;
    },
    index(value) {
      outcome.leavesArray ||= !(value >= 0 && value < ITEMS);
      return value;
    },
  };
  const [plain, spy] = [new Function(`return ${text}`)(), new Function("watch", PARAMETERS, watched)];
  const values = Array.from({ length: ITEMS }, (_, i) => {
    const args = [{ barrier() {} }, i, ITEMS, floats[i], k, ints, floats];
    spy(watch, ...args);
    return plain(...args);
  });
  return { ...outcome, values };
}

/** Gives whether the values were compared, rather than an error rightly thrown. */
function expectLikeJavaScript(fn, k, data, run) {
  const { values, mayThrow, leavesArray } = reference(fn, k, data);
  const about = `seed ${fn.seed}, k = ${k}:\n${fn.text}\n`;
  let found: unknown;
  try {
    found = run();
  } catch (error) {
    expect(error instanceof cl.KernelError && (mayThrow || leavesArray), `${about}${error.stack}`).toBe(true);
    return false;
  }
  expect(leavesArray, `${about}an index out of range was not reported`).toBe(false);
  expect(found, about).toEqual(values);
  return true;
}

/** Checks functions as branches of one kernel, which saves a slow compiler some time. Gives how many gave values. */
export function checkAsKernel(functions, { range = ITEMS, scales = [1] } = {}) {
  const cases = functions.map(
    ({ text }, at) => `case ${at}: out[t.x] = (${text})(t, t.x, n, floats[t.x], k, ints, floats); break;`,
  );
  const kernel = cl.kernel(
    new Function(`return (t, out, which, n, k, ints, floats) => { switch (which) { ${cases.join("\n")} } }`)(),
  );
  let compared = 0;
  for (const [which, fn] of functions.entries()) {
    for (const scale of scales) {
      const data = inputs(scale);
      const gave = expectLikeJavaScript(fn, scale + 2, data, () => {
        const out = new Float64Array(ITEMS);
        kernel.run(range, out, which, ITEMS, scale + 2, data.ints, data.floats);
        return [...out];
      });
      if (gave && scale === scales[0]) compared++;
    }
  }
  return compared;
}

/** `map` always runs in vector lanes, whatever that costs. */
export function checkAsMap(fn) {
  const { ints, floats } = inputs(1);
  const make = new Function(
    "ints",
    "floats",
    `return { fn: (i, x, n, k) => (${fn.text})(0, i, n, x, k, ints, floats), uses: () => [ints, floats] }`,
  );
  const ids = cl.arange(0, ITEMS, 1, { dtype: "int32" });
  return expectLikeJavaScript(fn, 3, { ints, floats }, () =>
    cl.map(make(ints, floats), ids, cl.array(floats), ITEMS, 3).toArray(),
  );
}
