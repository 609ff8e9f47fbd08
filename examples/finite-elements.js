// Heats a bent plate evenly, with its edge held at zero, and finds its temperature by linear finite elements on triangles.
// Usage: node examples/finite-elements.js [points along a side]
import * as cl from "clarray";

const side = Number(process.argv[2] ?? 200);
const size = side * side;

// The plate is a quarter of a ring. Each cell of its grid is cut into two triangles.
const [radius, angle] = cl.ndgrid(cl.linspace(1, 2, side), cl.linspace(0, Math.PI / 2, side));
const grid = cl.arange(size, { dtype: "int32" }).reshape([side, side]);
const corners = grid.get(":-1", ":-1").reshape([-1, 1]);
const triangles = cl.concat([0, 1].map((upper) => corners.add(grid.get([0, 1 - upper, 1], [0, upper, 1]))));
const [x, y] = [angle.cos(), angle.sin()].map((each) => each.mul(radius).flatten().take(triangles));

// The edge that faces each corner gives that corner's gradient, and so the triangle's 3 × 3 stiffness.
const [dx, dy] = [x, y].map((each) => each.roll(1, { axis: 1 }).sub(each.roll(-1, { axis: 1 })));
const area = x.mul(dy).sum({ axis: 1, keepDims: true }).abs().div(2);
const pairs = (each) => each.expandDims(2).mul(each.expandDims(1));
const local = pairs(dx).add(pairs(dy)).div(area.mul(4).expandDims(2));

const [rows, columns] = cl.broadcastArrays(triangles.expandDims(2), triangles.expandDims(1));
const stiffness = cl.sparse.coo({ rows: rows.flatten(), columns: columns.flatten(), data: local.flatten() });
const load = cl.zeros([size]);
load.set([triangles], area.div(3), { op: "add" });

// A point on the edge gets the equation u = 0.
const isFree = cl
  .ones([side - 2, side - 2])
  .pad(1)
  .flatten();
const system = stiffness
  .mul(isFree)
  .mul(isFree.expandDims(1))
  .add(cl.sparse.diags(cl.sub(1, isFree)));
const preconditioner = cl.sparse.diags(cl.div(1, system.diagonal()));
const { x: temperature, iterations } = cl.sparse.cg(system, load.mul(isFree), { rtol: 1e-10, preconditioner });

console.log(`${triangles.shape[0]} triangles, ${stiffness.nnz} entries, ${iterations} iterations`);
console.log(`highest: ${temperature.max().item().toFixed(9)}`);
console.log(`mean: ${temperature.dot(load).div(load.sum()).item().toFixed(9)}`);
