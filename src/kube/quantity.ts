import { z } from "zod";
import { type Amounts, ONE } from "../facts/needs.ts";

const QUANTITY = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;

function thousandths(text: string): number {
  const [, number, binary, decimal = " "] = QUANTITY.exec(text) ?? [];
  const unit = binary ? 1024 ** " KMGTPE".indexOf(binary) : 1000 ** ("num kMGTPE".indexOf(decimal) - 3);
  return Math.round(Number(number) * unit * ONE);
}

/** A list of resources, such as `{ cpu: "250m", memory: "1Gi" }`. */
export const amounts = z
  .record(z.string(), z.string().regex(QUANTITY))
  .transform((all): Amounts => Object.fromEntries(Object.entries(all).map(([key, text]) => [key, thousandths(text)])));
