// Multiplies matrices tile by tile through local memory, and compares the result with cl.matmul's.
import * as cl from "clarray";

const TILE = 16;
const [rows, inner, columns] = [200, 150, 100];

const product = cl.kernel(
  (t, c, a, b, rows, inner, columns) => {
    const left = t.local(Float32Array, TILE * TILE);
    const right = t.local(Float32Array, TILE * TILE);
    const [x, y] = [t.localId(0), t.localId(1)];
    let sum = 0;
    for (let start = 0; start < inner; start += TILE) {
      left[y * TILE + x] = t.y < rows && start + x < inner ? a[t.y * inner + start + x] : 0;
      right[y * TILE + x] = start + y < inner && t.x < columns ? b[(start + y) * columns + t.x] : 0;
      t.barrier();
      for (let k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
      t.barrier();
    }
    if (t.y < rows && t.x < columns) c[t.y * columns + t.x] = sum;
  },
  { name: "product", uses: () => [TILE] },
);

const wave = (shape) =>
  cl
    .arange(0, shape[0] * shape[1], 1, { dtype: "float32" })
    .sin()
    .reshape(shape);
const [a, b, c] = [wave([rows, inner]), wave([inner, columns]), cl.zeros([rows, columns], { dtype: "float32" })];

// Every item of a tile helps to load it, so the range is rounded up to whole tiles.
const wholeTiles = (size) => Math.ceil(size / TILE) * TILE;
await product.run(
  { global: [wholeTiles(columns), wholeTiles(rows)], local: [TILE, TILE] },
  c,
  a,
  b,
  rows,
  inner,
  columns,
);
console.log(`largest difference from cl.matmul: ${c.sub(cl.matmul(a, b)).abs().max().item()}`);
