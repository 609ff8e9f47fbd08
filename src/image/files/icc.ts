// Recognises an sRGB colour profile by its numbers. Converting through one would only add rounding errors.

/** sRGB's red, green and blue in XYZ, under the D50 light of ICC profiles. */
const PRIMARIES = { r: [0.4361, 0.2225, 0.0139], g: [0.3851, 0.7169, 0.0971], b: [0.1431, 0.0606, 0.7141] };
/** The exponent and the factor of sRGB's curve as a formula, and its value half way. */
const CURVE = { parameters: [2.4, 1 / 1.055], middle: 0.214 };
const TOLERANCE = 0.001;
const TAG_COUNT_AT = 128;
const TAG_BYTES = 12;

const isNear = (value: number, wanted: number): boolean => Math.abs(value - wanted) < TOLERANCE;

/** Whether `tag` has these 16.16 fixed-point numbers from `start` on. */
const hasNumbers = (tag: Buffer, start: number, numbers: readonly number[]): boolean =>
  numbers.every((wanted, k) => isNear(tag.readInt32BE(start + 4 * k) / 2 ** 16, wanted));

function tagOf(profile: Buffer, name: string): Buffer {
  const table = profile.subarray(0, TAG_COUNT_AT + 4 + TAG_BYTES * profile.readUInt32BE(TAG_COUNT_AT));
  const at = table.indexOf(name, TAG_COUNT_AT, "latin1");
  return profile.subarray(table.readUInt32BE(at < 0 ? at : at + 4));
}

/** A curve is a formula, or a table of 16-bit values. */
function isSrgbCurve(tag: Buffer): boolean {
  if (tag.toString("latin1", 0, 4) === "para") return hasNumbers(tag, 12, CURVE.parameters);
  const middle = (tag.readUInt32BE(8) - 1) / 2;
  const [below, above] = [Math.floor(middle), Math.ceil(middle)].map((k) => tag.readUInt16BE(12 + 2 * k) / 65535);
  return isNear((below + above) / 2, CURVE.middle);
}

export function isSrgb(profile: Buffer): boolean {
  try {
    return Object.entries(PRIMARIES).every(
      ([name, xyz]) => hasNumbers(tagOf(profile, `${name}XYZ`), 8, xyz) && isSrgbCurve(tagOf(profile, `${name}TRC`)),
    );
  } catch {
    // A tag is missing or cut short.
    return false;
  }
}
