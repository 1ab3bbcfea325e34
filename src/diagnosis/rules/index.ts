import type { Rule } from "../rule.ts";
import { FLAG_RULES } from "./flags.ts";

/** Deepest and most specific first: this order decides between causes, and which rule a line belongs to. */
export const RULES: Rule[] = [...FLAG_RULES];
