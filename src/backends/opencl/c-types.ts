// The IR's types and constants as OpenCL C spells them.
import { isFloat } from "../../core/dtype.js";
import type { ScalarType } from "../../ir/kernel.js";

export const C_NAMES: Readonly<Record<string, string>> = {
  bool: "bool",
  int8: "char",
  uint8: "uchar",
  int16: "short",
  uint16: "ushort",
  int32: "int",
  uint32: "uint",
  int64: "long",
  uint64: "ulong",
  float32: "float",
  float64: "double",
};

export const cType = (type: ScalarType, lanes = 1): string => `${C_NAMES[type]}${lanes > 1 ? lanes : ""}`;

export function cLiteral(type: ScalarType, value: number | bigint): string {
  if (type === "bool") return value ? "true" : "false";
  if (isFloat(type)) {
    const magnitude = Math.abs(Number(value));
    const sign = value < 0 || Object.is(value, -0) ? "-" : "";
    if (!Number.isFinite(magnitude)) return `${sign}(${C_NAMES[type]})${magnitude > 0 ? "INFINITY" : "NAN"}`;
    // The shortest decimal of a float32's exact value is far closer to it than to any other float32.
    const digits = /[.e]/.test(String(magnitude)) ? magnitude : `${magnitude}.0`;
    return `${sign}${digits}${type === "float32" ? "f" : ""}`;
  }
  if (type === "int64") return value === -(2n ** 63n) ? "LONG_MIN" : `${value}L`;
  if (type === "int32") return value === -(2 ** 31) ? "INT_MIN" : `${value}`;
  if (type === "uint64") return `${value}UL`;
  return type === "uint32" ? `${value}u` : `(${C_NAMES[type]})${value}`;
}
