// How one instruction lies on the tape, as 32-bit words: a header, its operands, and then its scalars in two words each.
import { OPERAND_WORDS } from "../../graph/tape.js";

/** An instruction loops over up to this many axes, the innermost first. A reduction folds that one. */
export const AXES = 4;

/** `count` is the number of positions, or for a reduction of rows. */
export const HEADER = { opcode: 0, count: 1, lengths: 2, words: 2 + AXES };

/** An operand starts `low` bytes into a buffer, plus 2^32 for each 256 in `high`, whose last byte is the buffer's slot. */
export const OPERAND = { low: 0, high: 1, strides: 2, words: 2 + AXES };

export const DESCRIPTOR_WORDS = HEADER.words + OPERAND_WORDS;
export const MAX_OPERANDS = Math.floor(OPERAND_WORDS / OPERAND.words);

/** How many buffers one launch can reach. The slot after them stands for address 0. */
export const SLOTS = 24;

export const operandWord = (operand: number): number => HEADER.words + operand * OPERAND.words;
