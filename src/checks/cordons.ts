import { isCordonedByOthers } from "../facts/node.ts";
import type { Check } from "./check.ts";
import { finding } from "./finding.ts";

export const cordons: Check = ({ facts }) =>
  finding(
    "already-cordoned",
    "note",
    facts.nodes.filter(isCordonedByOthers).map(({ name }) => name),
    (names) => ({ summary: `Cordoned already, and will stay so: ${names}.`, fix: "Nothing, if that is meant." }),
  );
