// Stands for barriers.ts in a page, which saves it 5 KB. The CPU's schedule makes groups of one item, users' kernels
// arrive serialised, and only in Node can the embedded device be given a GPU's schedule.

export function serialise(): never {
  throw new TypeError("IR: a group with barriers reached the WebAssembly printer");
}
