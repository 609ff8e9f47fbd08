// What the solvers take for a matrix: a sparse one, a dense one, or a function that multiplies by it.
import { outsideCall } from "../array/define.js";
import { exempt } from "../array/lifetime.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { leavesOf } from "../array/tree.js";
import { named } from "../core/call.js";
import { type DType, isComplex } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { type Shape, sameShape, showShape, sizeOf } from "../core/shape.js";
import { conformed } from "../numpy/conformed.js";
import { conj } from "../numpy/elementwise.js";
import { zerosLike } from "../numpy/like.js";
import { copy, reshape } from "../numpy/shapes.js";
import { vjp } from "../transforms/gradients.js";
import { SparseMatrix } from "./matrix.js";

/** A square matrix, or a linear function that multiplies an array by one and keeps its shape. */
export type LinearOperator<A extends DType = DType, X extends DType = A> =
  SparseMatrix<A> | NDArray<A> | ((x: NDArray<X>) => NDArray);

/** From a vector to one of the same length and dtype. */
export type Apply = (x: NDArray) => NDArray;

export const conjugated = (a: NDArray): NDArray => (isComplex(a.dtype) ? conj(a) : a);

/** The matrix, or undefined for a function. */
export function matrixOf(name: string, a: LinearOperator): SparseMatrix | NDArray | undefined {
  if (typeof a === "function") return undefined;
  if (!(a instanceof SparseMatrix || a instanceof NDArray))
    throw new TypeError(named(`${name} must be a matrix or a function; got ${describeValue(a)}.`));
  if (a.shape.length === 2 && a.shape[0] === a.shape[1]) return a;
  throw new ShapeError(named(`${name} must be square, not of shape ${showShape(a.shape)}.`));
}

function checkProduct(name: string, product: unknown, shape: Shape, dtype: DType): NDArray {
  if (!(product instanceof NDArray))
    throw new TypeError(named(`${name} must return an NDArray; got ${describeValue(product)}.`));
  if (!sameShape(product.shape, shape))
    throw new ShapeError(
      named(`${name} must keep the shape ${showShape(shape)}, and gave ${showShape(product.shape)}.`),
    );
  if (isComplex(product.dtype) && !isComplex(dtype))
    throw new DTypeError(named(`${name} gave ${product.dtype} for ${dtype}. Start from a complex array.`));
  return conformed(product, dtype, [sizeOf(shape)]);
}

/** A function sees the vectors in `shape`, and they are its own to change or keep. */
export function applying(name: string, a: LinearOperator, shape: Shape): Apply {
  if (typeof a === "function")
    return (x) =>
      checkProduct(
        name,
        outsideCall(() => a(reshape(x, shape))),
        shape,
        x.dtype,
      );
  const matrix = matrixOf(name, a) as SparseMatrix;
  if (matrix.shape[0] === sizeOf(shape) && matrix.shape[0] === shape[0])
    return (x) => checkProduct(name, matrix.matmul(x), x.shape, x.dtype);
  throw new ShapeError(
    named(
      `${name} has the shape ${showShape(matrix.shape)}, so it needs a vector of ${matrix.shape[0]}, not ${showShape(shape)}.`,
    ),
  );
}

/** The conjugate transpose. That of a function is its pullback. */
export function adjointOf(a: LinearOperator): LinearOperator {
  if (typeof a === "function") return (x) => vjp(a, zerosLike(x)).pullback(x)[0];
  if (a instanceof NDArray) return conjugated(a.T);
  const { T } = a;
  return T.withData(conjugated(T.data));
}

/** A matrix as it is now, for use after the running function has returned. */
export function lasting(a: LinearOperator): LinearOperator {
  if (typeof a === "function") return a;
  const own = a instanceof NDArray ? copy(a) : a.withData(a.data);
  for (const array of leavesOf(own)) exempt(array);
  return own;
}
