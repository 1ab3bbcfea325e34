import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { minorOf } from "../facts/version.ts";

const FILE = new URL("../../assets/data/end-of-life.yaml", import.meta.url);

let dates: Record<string, string> | undefined;

export function endOfLife(version: string, now: number): { date: string; passed: boolean } | undefined {
  dates ??= z.record(z.string(), z.iso.date()).parse(parse(readFileSync(FILE, "utf8")));
  const date = dates[`1.${minorOf(version)}`];
  return date ? { date, passed: now >= Date.parse(date) } : undefined;
}
