// Einstein summation, as a chain of matrix products over views.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { describeValue, type NDArray, nodeOf } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkShape } from "../core/check.js";
import { type DType, type Promote, promote } from "../core/dtype.js";
import { type Shape, sizeOf } from "../core/shape.js";
import { mapAxes } from "../ops/map-axes.js";
import { conformed } from "./conformed.js";
import { mul } from "./elementwise.js";
import { matmul } from "./products.js";
import { sum } from "./reductions.js";
import { type Label, parseSubscripts } from "./subscripts.js";

interface Term {
  readonly array: NDArray;
  readonly labels: readonly Label[];
}

const distinct = (labels: readonly Label[]): Label[] => [...new Set(labels)];

class Contraction {
  readonly #lengths: ReadonlyMap<Label, number>;

  constructor(lengths: ReadonlyMap<Label, number>) {
    this.#lengths = lengths;
  }

  shapeOf(labels: readonly Label[]): Shape {
    return labels.map((label) => this.#lengths.get(label) as number);
  }

  /** A view with one axis for each of `order`: it transposes, takes diagonals and broadcasts. */
  arrange({ array: { node }, labels }: Term, order: readonly Label[]): NDArray {
    const follows = labels.map((label) => order.indexOf(label));
    return bind(mapAxes, { shape: checkShape(this.shapeOf(order)), follows }, [node]);
  }

  /** The term with only the labels that are `needed`, summed over its others. */
  keep(term: Term, needed: readonly Label[]): Term {
    const labels = distinct(needed).filter((label) => term.labels.includes(label));
    const summed = distinct(term.labels).filter((label) => !labels.includes(label));
    const array = this.arrange(term, [...labels, ...summed]);
    const axis = summed.map((_, position) => labels.length + position);
    return { labels, array: axis.length > 0 ? conformed(sum(array, { axis }), array.dtype) : array };
  }

  contract(first: Term, second: Term, needed: readonly Label[]): Term {
    const beside = (own: Term, other: Term): Term => {
      const wanted = own.labels.filter((label) => needed.includes(label) || other.labels.includes(label));
      return this.keep(own, wanted);
    };
    const [x, y] = [beside(first, second), beside(second, first)];
    const shared = x.labels.filter((label) => y.labels.includes(label));
    const [rows, columns] = [x, y].map(({ labels }) => labels.filter((label) => !shared.includes(label)));
    const [stack, depth] = [true, false].map((kept) => shared.filter((label) => needed.includes(label) === kept));
    const labels = [...stack, ...rows, ...columns];
    if (depth.length === 0) return { labels, array: mul(this.arrange(x, labels), this.arrange(y, labels)) };
    const matrices = (term: Term, ...sides: Label[][]): NDArray =>
      conformed(this.arrange(term, [...stack, ...sides.flat()]), term.array.dtype, [
        ...this.shapeOf(stack),
        ...sides.map((side) => sizeOf(this.shapeOf(side))),
      ]);
    const product = matmul(matrices(x, rows, depth), matrices(y, depth, columns));
    return { labels, array: conformed(product, product.dtype, this.shapeOf(labels)) };
  }

  /** Contracts the pair that shrinks the data most, or grows it least, and among those the cheapest. */
  step(terms: readonly Term[], output: readonly Label[]): Term[] {
    const pairs = terms.flatMap((x, position) =>
      terms.slice(position + 1).map((y) => {
        const rest = terms.filter((term) => term !== x && term !== y);
        const needed = [...output, ...rest.flatMap(({ labels }) => labels)];
        const all = distinct([...x.labels, ...y.labels]);
        const size = sizeOf(this.shapeOf(all.filter((label) => needed.includes(label))));
        return { x, y, rest, needed, growth: size - x.array.size - y.array.size, work: sizeOf(this.shapeOf(all)) };
      }),
    );
    const [{ x, y, rest, needed }] = pairs.sort((p, q) => p.growth - q.growth || p.work - q.work);
    return [this.contract(x, y, needed), ...rest];
  }
}

type Einsum = <const T extends readonly NDArray[]>(
  spec: string,
  ...arrays: T
) => NDArray<Promote<T[number]["dtype"], T[number]["dtype"]>>;

/**
 * Sums products of the arrays' elements as the subscripts say: "ij,jk->ik" is a matrix product, "ii" a trace, and "..."
 * stands for axes that broadcast. Three or more arrays are contracted in pairs, in an order that keeps results small.
 *
 * @example const scores = cl.einsum("bqd,bkd->bqk", queries, keys);
 */
export const einsum = define("einsum", ["value", "rest"], (spec: string, ...arrays: NDArray[]): NDArray => {
  if (typeof spec !== "string") {
    throw new TypeError(named(`the first argument is a string such as "ij,jk->ik"; got ${describeValue(spec)}.`));
  }
  const shapes = arrays.map((a) => nodeOf(a).shape);
  const { inputs, output, lengths } = parseSubscripts(spec, shapes);
  const dtype = arrays.reduce<DType>((common, a) => promote(common, a.dtype), "bool");
  const contraction = new Contraction(lengths);
  let terms = arrays.map((a, position): Term => ({ array: conformed(a, dtype), labels: inputs[position] }));
  while (terms.length > 1) terms = contraction.step(terms, output);
  return contraction.keep(terms[0], output).array;
}) as Einsum;
