import { expect, test } from "vitest";
import { next } from "../../src/engine/next.ts";

const lanes = ["a", "b", "c", "d"].map((target) => ({ target, steps: [] }));
const outage = (max, ...excused) => ({ max, excused });

test.each([
  ["fills the limit", { limit: 3 }, [], [], "abc"],
  ["counts the lanes at work", { limit: 3 }, ["x", "y"], [], "a"],
  ["ignores nodes that are out where no outage is set", { limit: 2 }, [], ["x", "y"], "ab"],
  ["counts a node that is out for another reason", { limit: 2, outage: outage(2) }, [], ["x"], "a"],
  ["admits nothing when others use up the outage", { limit: 2, outage: outage(2) }, [], ["x", "y"], ""],
  ["counts a node at work and out once", { limit: 2, outage: outage(2) }, ["x"], ["x"], "a"],
  ["does not count an excused node", { limit: 2, outage: outage(2, "x") }, [], ["x"], "ab"],
  ["admits a node that is out already", { limit: 1, outage: outage(1) }, [], ["c"], "c"],
  ["admits an excused node with no room left", { limit: 1, outage: outage(1, "d") }, [], ["x"], "d"],
])("next %s", (_, stage, active, out, admitted) => {
  const found = next({ ...stage, lanes }, lanes, { active: new Set(active), out });
  expect(found.map(({ target }) => target).join("")).toBe(admitted);
});
