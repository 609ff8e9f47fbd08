// NumPy's arrays in the plainest JavaScript: an independent reference for array programs.

const sizeOf = (shape) => shape.reduce((size, length) => size * length, 1);

/** An array whose element at each coordinates is `element(at)`. */
export function build(shape, element) {
  const data = new Float64Array(sizeOf(shape));
  const at = shape.map(() => 0);
  for (let i = 0; i < data.length; i++) {
    data[i] = element(at, i);
    for (let axis = shape.length - 1; axis >= 0 && ++at[axis] === shape[axis]; axis--) at[axis] = 0;
  }
  return { shape, data };
}

/** Where `at` is in the data, with broadcasting. */
export function offset({ shape }, at) {
  let position = 0;
  for (let axis = 0; axis < shape.length; axis++) {
    position = position * shape[axis] + (shape[axis] === 1 ? 0 : at[axis + at.length - shape.length]);
  }
  return position;
}

export const read = (a, at) => a.data[offset(a, at)];

/** Undefined if the shapes don't broadcast. */
export function commonShape(a, b) {
  const rank = Math.max(a.length, b.length);
  const pairs = Array.from({ length: rank }, (_, axis) => [a.at(axis - rank) ?? 1, b.at(axis - rank) ?? 1]);
  return pairs.every(([x, y]) => x === y || x === 1 || y === 1) ? pairs.map(([x, y]) => Math.max(x, y)) : undefined;
}

export const zip = (a, b, fn) => build(commonShape(a.shape, b.shape), (at) => fn(read(a, at), read(b, at)));

/** `lists` has, for each axis, the positions to take or a single one that drops the axis. */
export function pick(a, lists) {
  const shape = lists.filter(Array.isArray).map(({ length }) => length);
  return build(shape, (at) => {
    let kept = 0;
    return read(
      a,
      lists.map((list) => (Array.isArray(list) ? list[at[kept++]] : list)),
    );
  });
}

export function assign(a, lists, value) {
  const targets = pick(
    build(a.shape, (_, i) => i),
    lists,
  );
  const values = build(targets.shape, (at) => read(value, at));
  const data = a.data.slice();
  for (const [i, target] of targets.data.entries()) data[target] = values.data[i];
  return { shape: a.shape, data };
}

/** `fold` gets the elements along `axes` in row-major order. The axes are kept, with length 1. */
export function reduce(a, axes, fold) {
  const result = build(
    a.shape.map((length, axis) => (axes.includes(axis) ? 1 : length)),
    () => 0,
  );
  const lines = Array.from(result.data, () => []);
  build(a.shape, (at, i) => lines[offset(result, at)].push(a.data[i]));
  return { shape: result.shape, data: Float64Array.from(lines, fold) };
}

export const upTo = (length) => Array.from({ length }, (_, i) => i);
export const modulo = (x, by) => ((x % by) + by) % by;

export const EXTEND = {
  edge: (i, n) => Math.min(Math.max(i, 0), n - 1),
  wrap: modulo,
  reflect: (i, n) => (n === 1 ? 0 : Math.min(modulo(i, 2 * n - 2), modulo(-i, 2 * n - 2))),
  symmetric: (i, n) => Math.min(modulo(i, 2 * n), modulo(-1 - i, 2 * n)),
};
