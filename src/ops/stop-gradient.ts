// Changes nothing. No derivative passes through it.
import { primitive } from "../graph/primitive.js";
import { reshape } from "./reshape.js";

export const stopGradient = primitive({ ...reshape, name: "stopGradient" });
