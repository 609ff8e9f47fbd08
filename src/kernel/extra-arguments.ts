// No method drops an argument in silence.
import { describeValue } from "../array/ndarray.js";

/** Refuses arguments past those that a method takes, except the index and list that `list.map` adds. */
export function checkNoExtra(method: string, extra: readonly unknown[]): void {
  const isCallback = extra.length === 2 && Number.isInteger(extra[0]) && Array.isArray(extra[1]);
  const dropped = extra.find((argument) => argument !== undefined);
  if (dropped === undefined || isCallback) return;
  throw new TypeError(`${method}: there is one argument too many, ${describeValue(dropped)}.`);
}
