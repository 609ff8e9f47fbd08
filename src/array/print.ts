// Prints arrays as NumPy does: in aligned columns, and only the corners of a large one.

import { type DType, hostArrayOf, isComplex, isHalf, isInexact, partOf } from "../core/dtype.js";
import { nearestHalf } from "../core/half.js";
import { range, showShape, stridesOf } from "../core/shape.js";
import { throwFaultsSync } from "../device/faults.js";
import type { Storage } from "../device/storage.js";
import type { Node } from "../graph/node.js";
import { nodesBehind } from "../graph/node.js";
import { realize } from "../runtime/realize.js";
import { readElementsSync } from "./elements.js";

const MAX_PRINTED = 1000;
const EDGE_ITEMS = 3;
const LINE_WIDTH = 75;
const MAX_DECIMALS = 8;

/** The runs of positions that are shown along an axis, as start and length. */
function runsOf(length: number, summarised: boolean): (readonly [number, number])[] {
  if (!summarised || length <= 2 * EDGE_ITEMS) return [[0, length]];
  return [0, length - EDGE_ITEMS].map((start) => [start, EDGE_ITEMS]);
}

/** Downloads only what is shown. */
function shownNumbers(a: Node): (number | bigint)[] {
  realize([a]);
  const storage = a.storage as Storage;
  throwFaultsSync(storage.faults);
  const shape = a.size > MAX_PRINTED ? a.shape : [a.size];
  const strides = stridesOf(shape);
  const read = (axis: number, offset: number): (number | bigint)[] =>
    runsOf(shape[axis], a.size > MAX_PRINTED).flatMap(([start, length]) => {
      if (axis < shape.length - 1)
        return range(length).flatMap((k) => read(axis + 1, offset + (start + k) * strides[axis]));
      const data = hostArrayOf(a.dtype, length);
      readElementsSync(storage, { data, dtype: a.dtype }, offset + start);
      return [...data];
    });
  return read(0, 0);
}

/** From this size on, numbers are shown with an exponent. */
const LARGE: Partial<Record<DType, number>> = { float16: 1e3, bfloat16: 1e3, float32: 1e6 };

/** The number with the fewest digits that is the same in a dtype narrower than float64. */
function shortest(value: number, dtype: DType): number {
  const candidates = range(9).map((digits) => Number(value.toPrecision(digits + 1)));
  return (
    candidates.find((short) => (isHalf(dtype) ? nearestHalf(short, dtype) : Math.fround(short)) === value) ?? value
  );
}

const padAll = (texts: readonly string[]): string[] => {
  const width = Math.max(...texts.map(({ length }) => length));
  return texts.map((text) => text.padStart(width));
};

function formatFloats(values: readonly number[], dtype: DType, plus = ""): string[] {
  const sizes = values.map(Math.abs).filter((size) => size > 0 && Number.isFinite(size));
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const scientific = sizes.length > 0 && (most >= (LARGE[dtype] ?? 1e8) || least < 1e-4 || most / least > 1000);
  const pieces = values.map((value) => {
    const sign = value < 0 || Object.is(value, -0) ? "-" : plus;
    if (!Number.isFinite(value)) return `${sign}${Number.isNaN(value) ? "nan" : "inf"}`;
    const size = dtype === "float64" ? Math.abs(value) : shortest(Math.abs(value), dtype);
    const [whole, fraction] = (scientific ? size.toExponential(MAX_DECIMALS) : size.toFixed(MAX_DECIMALS)).split(
      /[.e]/,
    );
    return { sign, whole, fraction: fraction.replace(/0+$/, ""), value };
  });
  const decimals = Math.max(0, ...pieces.map((piece) => (typeof piece === "string" ? 0 : piece.fraction.length)));
  return padAll(
    pieces.map((piece) => {
      if (typeof piece === "string") return piece;
      const { sign, whole, fraction, value } = piece;
      if (!scientific) return `${sign}${whole}.${fraction.padEnd(decimals)}`;
      // Where a neighbour needs more digits, these are the number's own, and not zeros.
      const [digits, exponent] = Math.abs(value).toExponential(decimals).split("e");
      return `${sign}${digits.padEnd(2, ".")}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
    }),
  );
}

function formatElements(numbers: readonly (number | bigint)[], dtype: DType): string[] {
  if (!isInexact(dtype)) return padAll(numbers.map((value) => String(dtype === "bool" ? value !== 0 : value)));
  if (!isComplex(dtype)) return formatFloats(numbers as number[], dtype);
  const [re, im] = [0, 1].map((part) => {
    const parts = (numbers as number[]).filter((_, k) => k % 2 === part);
    return formatFloats(parts, partOf(dtype), part ? "+" : "");
  });
  return re.map((text, k) => text + im[k].replace(/ *$/, "j$&"));
}

/** `indent` is the width of what stands ahead of the first bracket. */
function layOut(a: Node, comma: string, indent: number): string {
  if (a.size === 0) return "[]";
  const { shape } = a;
  const texts = formatElements(shownNumbers(a), a.dtype).reverse();
  const block = (axis: number): string => {
    if (axis === shape.length) return texts.pop() as string;
    const margin = " ".repeat(indent + axis + 1);
    const parts = runsOf(shape[axis], a.size > MAX_PRINTED).flatMap(([start, length]) => [
      ...(start > 0 ? ["..."] : []),
      ...range(length).map(() => block(axis + 1)),
    ]);
    if (axis < shape.length - 1) return `[${parts.join(comma + "\n".repeat(shape.length - axis - 1) + margin)}]`;
    const lines: string[][] = [[]];
    for (const part of parts) {
      const line = lines[lines.length - 1];
      const width = margin.length + [...line, part].join(`${comma} `).length + shape.length + comma.length;
      if (line.length > 0 && width > LINE_WIDTH) lines.push([part]);
      else line.push(part);
    }
    return `[${lines.map((line) => line.join(`${comma} `)).join(`${comma}\n${margin}`)}]`;
  };
  return block(0);
}

/** NumPy's `repr`, which is what `console.log` shows. */
export function inspect(a: Node): string {
  if (nodesBehind([a]).some(({ op }) => op?.isTracedOnly))
    return `array(<traced>, shape=${showShape(a.shape)}, dtype=${a.dtype})`;
  const hidesShape = a.size > MAX_PRINTED || (a.size === 0 && a.shape.length > 1);
  const shape = hidesShape ? `, shape=(${a.shape.join(", ")}${a.shape.length === 1 ? "," : ""})` : "";
  const evident = a.size > 0 && ["float64", "int64", "bool", "complex128"].includes(a.dtype);
  return `array(${layOut(a, ",", "array(".length)}${shape}${evident ? "" : `, dtype=${a.dtype}`})`;
}

/** NumPy's `str`. */
export const toText = (a: Node): string => layOut(a, "", 0);
