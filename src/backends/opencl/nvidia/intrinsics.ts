// The IR's subgroup, matrix and float atomic instructions in PTX.
import { range } from "../../../core/shape.js";
import type { NativeFunction } from "../../../ir/kernel.js";
import type { Intrinsics } from "../dialect.js";

const SHUFFLE_XOR: NativeFunction = {
  name: "subgroup_shuffle_xor",
  pure: false,
  source: `uint subgroup_shuffle_xor(uint own, int distance) {
  uint other;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(own), "r"(distance));
  return other;
}`,
};

const MATCH: NativeFunction = {
  name: "subgroup_match",
  pure: false,
  source: `uint subgroup_match(int bit) {
  uint votes;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
    : "=r"(votes) : "r"(bit));
  return votes;
}`,
};

const BARRIER: NativeFunction = {
  name: "subgroup_barrier",
  pure: false,
  source: `int subgroup_barrier() {
  asm volatile("bar.warp.sync -1;" ::: "memory");
  return 0;
}`,
};

function roundToTf32(hasInstruction: boolean): NativeFunction {
  const setBits = hasInstruction
    ? `asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));`
    : "bits = (as_uint(x) + 0x1000u) & 0xffffe000u;";
  const source = `float nearest_tf32(float x) {\n  uint bits;\n  ${setBits}\n  return as_float(bits);\n}`;
  return { name: "nearest_tf32", pure: true, source };
}

/** `sum` is the kind of register for a sum, and `factor` gives the operand for an element of a factor. */
function matrixMultiplyAdd(
  type: string,
  depth: number,
  suffix: string,
  sum: string,
  factor: (lane: string) => string,
): NativeFunction {
  const name = `mma_${type}`;
  const [across, down] = [depth / 2, depth / 4];
  const lanes = (vector: string, count: number): string[] =>
    count === 1 ? [vector] : range(count).map((lane) => `${vector}.s${lane}`);
  const operands = (first: number, count: number): string => `{${range(count).map((k) => `%${first + k}`)}}`;
  const groups = [operands(0, 4), operands(4, across), operands(4 + across, down), operands(4 + across + down, 4)];
  const factors = [...lanes("x", across), ...lanes("y", down)].map(factor);
  return {
    name,
    pure: false,
    source: `${type}4 ${name}(${type}${across} x, ${type}${down > 1 ? down : ""} y, ${type}4 sum) {
  ${type} d0, d1, d2, d3;
  asm volatile("mma.sync.aligned.m16n8k${depth}.row.col.${suffix} ${groups.join(", ")};"
    : "=${sum}"(d0), "=${sum}"(d1), "=${sum}"(d2), "=${sum}"(d3)
    : ${[...factors, ...lanes("sum", 4).map((lane) => `"${sum}"(${lane})`)].join(", ")});
  return (${type}4)(d0, d1, d2, d3);
}`,
  };
}

const atomicAdd = (type: string, bits: number, register: string): NativeFunction => ({
  name: `add_float${bits}`,
  pure: false,
  source: `${type} add_float${bits}(__global ${type} *place, ${type} term) {
  ${type} old;
  asm volatile("atom.global.add.f${bits} %0, [%1], %2;" : "=${register}"(old) : "l"(place), "${register}"(term) : "memory");
  return old;
}`,
});

export const intrinsicsFor = ({ roundsToTf32 }: { roundsToTf32: boolean }): Intrinsics => ({
  subgroupShuffleXor: { uint32: SHUFFLE_XOR },
  subgroupMatch: { uint32: MATCH },
  subgroupBarrier: { int32: BARRIER },
  roundToTf32: { float32: roundToTf32(roundsToTf32) },
  matrixMultiplyAdd: {
    float32: matrixMultiplyAdd("float", 8, "f32.tf32.tf32.f32", "f", (lane) => `"r"(as_uint(${lane}))`),
    float64: matrixMultiplyAdd("double", 4, "f64.f64.f64.f64", "d", (lane) => `"d"(${lane})`),
  },
  atomicAdd: { float32: atomicAdd("float", 32, "f"), float64: atomicAdd("double", 64, "d") },
});

export const hiddenZero = (name: string): string => `asm volatile("mov.u32 %0, 0;" : "=r"(${name}));`;
