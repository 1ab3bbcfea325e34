import { isCordonedByOthers } from "../facts/node.ts";
import type { Check } from "./check.ts";
import { finding } from "./finding.ts";
import type { Subject } from "./subject.ts";

export const cordons: Check<Subject> = {
  about: "cordons",
  finds: { "already-cordoned": "Someone else cordoned a node. It is upgraded, and stays cordoned." },
  run: ({ facts }) =>
    finding(
      "already-cordoned",
      "note",
      facts.nodes.filter(isCordonedByOthers).map(({ name }) => name),
      (names) => ({
        summary: `Cordoned already, and will stay so: ${names}.`,
        fix: "Nothing, if that is meant.",
      }),
    ),
};
