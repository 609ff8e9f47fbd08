// Payne and Hanek's reduction, for angles of any size: multiplies by just the bits of 1 / 2π that reach the fraction.
import { powerOfTwoBelow, range } from "../../core/shape.js";
import type { Value } from "../value.js";
import { TURNS_PER_RADIAN } from "./coefficients.js";
import { bitsOf, formatOf, isSingle, leadingBits, mantissaMask, timesSign } from "./floats.js";

/** `count` words of 1 / 2π, starting `position` bits into the table, where `position` is at most `furthest`. */
function tableWindow(position: Value, furthest: number, count: number): Value[] {
  // A barrel shifter, since lanes can't index a table of constants.
  let words = TURNS_PER_RADIAN.map((word) => position.like(word));
  for (let step = powerOfTwoBelow(furthest / 32); step >= 1; step /= 2) {
    const skips = position.and(32 * step).ne(0);
    words = range(count + step).map((word) => skips.select(words[word + step], words[word]));
  }
  // Multiplying shifts each lane by a count of its own, which SIMD has no instruction for.
  const shift = position.and(31).add(127).shl(23).bitcast("float32").cast("uint32");
  return range(count).map((word) => words[word].mul(shift).or(words[word + 1].mulhi(shift)));
}

/** The fraction of `whole * fraction`. The words of a fraction start with the highest, those of `whole` with the lowest. */
function fractionOfProduct(whole: readonly Value[], fraction: readonly Value[]): Value[] {
  const product = fraction.map((word) => word.like(0));
  whole.forEach((factor, place) => {
    let carry = factor.like(0);
    for (let word = fraction.length - 1; word >= place; word--) {
      let high = factor.mulhi(fraction[word]);
      for (const term of [factor.mul(fraction[word]), carry]) {
        const before = product[word - place];
        product[word - place] = before.add(term);
        if (before.known !== 0 && term.known !== 0) high = high.add(product[word - place].lt(term).cast("uint32"));
      }
      carry = high;
    }
  });
  return product;
}

/** For a finite x of 2^(mantissa - 32) or more: r and an integer whose low two bits are n, in x = n π/2 + r. */
export function reduceHugeAngle(x: Value): [r: Value, quadrant: Value] {
  const format = formatOf(x);
  const { mantissa, bias } = format;
  const bits = bitsOf(x.abs());
  const significand = bits.and(mantissaMask(x)).or(mantissaMask(x) + 1n);
  const whole = range(isSingle(x) ? 1 : 2).map((word) => significand.shr(32 * word).cast("uint32"));
  const position = bits
    .shr(mantissa)
    .cast("uint32")
    .sub(bias + mantissa - 32);
  const turns = fractionOfProduct(whole, tableWindow(position, bias - mantissa + 32, 3 * whole.length));

  const quadrant = turns[0].add(2 ** 29).shr(30);
  turns[0] = turns[0].sub(quadrant.shl(30));
  const negative = turns[0].bitcast("int32").shr(31);
  const pieces = turns
    .map((word) => word.xor(negative.bitcast("uint32")))
    .flatMap((word) => [word.shr(16), word.and(0xffff)])
    .map((piece, place) =>
      piece
        .bitcast("int32")
        .cast(x.type)
        .mul(2 ** (-16 * (place + 1))),
    );
  const head = leadingBits(pieces.reduce((sum, piece) => sum.add(piece)));
  const tail = pieces.reduce((sum, piece) => sum.add(piece), head.neg());
  const size = head.mad(format.twoPi[0], head.mad(format.twoPi[1], tail.mul(2 * Math.PI)));
  const signedQuadrant = quadrant.cast(format.bits);
  return [timesSign(timesSign(size, negative.cast(x.type)), x), x.lt(0).select(signedQuadrant.neg(), signedQuadrant)];
}
