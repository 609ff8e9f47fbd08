// The encodings of the WebAssembly instructions that the printer uses, under their names in the specification.

/** Names with consecutive codes: the first code, what the names start with, and their endings. `_` skips a code. */
type Run = readonly [first: number, prefix: string, endings: string];

const ORDER = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_ORDER = "eq ne lt gt le ge";
const INTEGER = "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u";
const FLOAT = "abs neg ceil floor trunc nearest sqrt add sub mul div";
const FLOAT_LANES = "abs neg _ sqrt add sub mul div min max pmin pmax";
const CONVERT = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
const SHIFT_ADD_SUB = "shl shr_s shr_u add _ _ sub";
const MIN_MAX = "min_s min_u max_s max_u";
const halves = (verb: string, from: string): string =>
  `${verb}_low_${from}_s ${verb}_high_${from}_s ${verb}_low_${from}_u ${verb}_high_${from}_u`;

const PLAIN: readonly Run[] = [
  [0x02, "", "block loop if else _ _ _ _ _ end br br_if _ return call"],
  [0x1b, "", "select _ _ _ _ local.get local.set"],
  [0x28, "", "i32.load i64.load f32.load f64.load i32.load8_s i32.load8_u i32.load16_s i32.load16_u"],
  [0x36, "", "i32.store i64.store f32.store f64.store i32.store8 i32.store16"],
  [0x41, "", "i32.const i64.const f32.const f64.const"],
  [0x45, "i32.", `eqz ${ORDER}`],
  [0x50, "i64.", `eqz ${ORDER}`],
  [0x5b, "f32.", FLOAT_ORDER],
  [0x61, "f64.", FLOAT_ORDER],
  [0x67, "i32.", INTEGER],
  [0x79, "i64.", INTEGER],
  [0x8b, "f32.", FLOAT],
  [0x99, "f64.", FLOAT],
  [0xa7, "", "i32.wrap_i64 _ _ _ _ i64.extend_i32_s i64.extend_i32_u"],
  [0xb2, "f32.", `${CONVERT} demote_f64`],
  [0xb7, "f64.", `${CONVERT} promote_f32`],
  [0xbc, "", "i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64"],
  [0xc0, "i32.", "extend8_s extend16_s"],
];

const SATURATING: readonly Run[] = [
  [0, "i32.trunc_sat_", "f32_s f32_u f64_s f64_u"],
  [4, "i64.trunc_sat_", "f32_s f32_u f64_s f64_u"],
];

const VECTOR: readonly Run[] = [
  [0x00, "v128.", "load _ _ _ _ _ _ load8_splat load16_splat load32_splat load64_splat store const"],
  [0x0d, "", "i8x16.shuffle i8x16.swizzle i8x16.splat i16x8.splat i32x4.splat i64x2.splat f32x4.splat f64x2.splat"],
  [0x15, "i8x16.", "extract_lane_s extract_lane_u replace_lane"],
  [0x18, "i16x8.", "extract_lane_s extract_lane_u replace_lane"],
  [0x1b, "i32x4.", "extract_lane replace_lane"],
  [0x1d, "i64x2.", "extract_lane replace_lane"],
  [0x1f, "f32x4.", "extract_lane replace_lane"],
  [0x21, "f64x2.", "extract_lane replace_lane"],
  [0x23, "i8x16.", ORDER],
  [0x2d, "i16x8.", ORDER],
  [0x37, "i32x4.", ORDER],
  [0x41, "f32x4.", FLOAT_ORDER],
  [0x47, "f64x2.", FLOAT_ORDER],
  [0x4d, "v128.", "not and andnot or xor bitselect any_true load8_lane load16_lane load32_lane load64_lane"],
  [0x58, "v128.", "store8_lane store16_lane store32_lane store64_lane load32_zero load64_zero"],
  [0x5e, "", "f32x4.demote_f64x2_zero f64x2.promote_low_f32x4"],
  [0x60, "i8x16.", "abs neg popcnt all_true bitmask narrow_i16x8_s narrow_i16x8_u"],
  [0x67, "f32x4.", "ceil floor trunc nearest"],
  [0x6b, "i8x16.", `${SHIFT_ADD_SUB} _ _ _ _ ${MIN_MAX}`],
  [0x74, "f64x2.", "ceil floor _ _ _ _ trunc"],
  [0x7d, "", "i16x8.extadd_pairwise_i8x16_u _ i32x4.extadd_pairwise_i16x8_u"],
  [0x80, "i16x8.", `abs neg _ _ _ narrow_i32x4_s narrow_i32x4_u ${halves("extend", "i8x16")} ${SHIFT_ADD_SUB}`],
  [0x94, "f64x2.", "nearest"],
  [0x95, "i16x8.", `mul ${MIN_MAX}`],
  [0xa0, "i32x4.", `abs neg _ _ _ _ _ ${halves("extend", "i16x8")} ${SHIFT_ADD_SUB} _ _ _ mul ${MIN_MAX}`],
  [0xc0, "i64x2.", `abs neg _ _ _ _ _ ${halves("extend", "i32x4")} ${SHIFT_ADD_SUB}`],
  [0xd5, "i64x2.", `mul eq ne lt_s gt_s le_s ge_s ${halves("extmul", "i32x4")}`],
  [0xe0, "f32x4.", FLOAT_LANES],
  [0xec, "f64x2.", FLOAT_LANES],
  [0xf8, "", "i32x4.trunc_sat_f32x4_s i32x4.trunc_sat_f32x4_u f32x4.convert_i32x4_s f32x4.convert_i32x4_u"],
  [0xfc, "i32x4.trunc_sat_f64x2_", "s_zero u_zero"],
  [0xfe, "f64x2.convert_low_i32x4_", "s u"],
  [0x105, "", "f32x4.relaxed_madd _ f64x2.relaxed_madd"],
];

const ATOMIC: readonly Run[] = ["add", "sub", "and", "or", "xor", "xchg", "cmpxchg"].map((update, position) => [
  0x1e + 7 * position,
  "",
  `i32.atomic.rmw.${update} i64.atomic.rmw.${update}`,
]);

export interface Opcode {
  /** The byte that selects a group of instructions, if any. */
  readonly group: number | undefined;
  readonly code: number;
}

function tabulate(): Map<string, Opcode> {
  const table = new Map<string, Opcode>();
  const groups = [
    [undefined, PLAIN],
    [0xfc, SATURATING],
    [0xfd, VECTOR],
    [0xfe, ATOMIC],
  ] as const;
  for (const [group, runs] of groups) {
    for (const [first, prefix, endings] of runs) {
      endings.split(" ").forEach((ending, position) => {
        if (ending !== "_") table.set(prefix + ending, { group, code: first + position });
      });
    }
  }
  return table;
}

let table: Map<string, Opcode> | undefined;

/** Undefined if WebAssembly has no such instruction. */
export function opcodeOf(name: string): Opcode | undefined {
  table ??= tabulate();
  return table.get(name);
}
