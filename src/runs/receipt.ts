import { createHash } from "node:crypto";
import { planHash } from "../planning/plan.ts";
import type { Rollback } from "../planning/rollback.ts";
import { MINUTE } from "../runtime/clock.ts";

/** A busy cluster is written to while a person reads, so an exact match alone could never be had there. */
const COUNTS_MAY_GROW_FOR = 5 * MINUTE;

/** The figures in a line of losses, and its examples. */
const PARTICULARS = /\([^()]*\)|\b\d+\b/g;

function marksOf(route: Rollback): [exact: string, kinds: string] {
  const mark = (lines: string[]) =>
    createHash("sha256")
      .update(JSON.stringify(["plan" in route && planHash(route.plan), lines.toSorted()]))
      .digest("hex")
      .slice(0, 16);
  return [mark(route.loses), mark(route.loses.map((line) => line.replace(PARTICULARS, "")))];
}

/** Stands for what a route was shown to lose, and when. It is short enough for a Slack form to carry. */
export const receiptFor = (route: Rollback, now: number): string => [Math.floor(now), ...marksOf(route)].join(".");

export const ageOf = (receipt: string, now: number): number => now - Number.parseInt(receipt, 10);

/** Whether a person who accepted what the receipt stands for has accepted what the route loses now. */
export function covers(receipt: string, route: Rollback, now: number): boolean {
  const [, exactThen, kindsThen] = receipt.split(".");
  const [exact, kinds] = marksOf(route);
  return exact === exactThen || (kinds === kindsThen && ageOf(receipt, now) <= COUNTS_MAY_GROW_FOR);
}
