// LEGACY
import type { NDArray } from "../../array/ndarray.js";
import type { DType } from "../../core/dtype.js";
import type { Promote } from "../../core/dtype-types.js";

export { dot, matmul, outer } from "../../numpy/products.js";
export type ProductMethod<Rest extends unknown[] = []> = <A extends DType, B extends DType>(
  this: NDArray<A>,
  b: NDArray<B>,
  ...rest: Rest
) => NDArray<Promote<A, B>>;
