import { expect, test } from "vitest";
import { companyIn } from "../../src/facts/company.ts";
import { app, NODES, subjectOf } from "../checks/drains-objects.ts";

const WORKERS = ["w1", "w2", "w3"];
const each = (cpu) => app("web", WORKERS, { requests: { cpu } });

async function chosen(objects, turnout = {}) {
  const { facts } = await subjectOf([NODES, objects]);
  return companyIn(facts, new Map())({ active: [], draining: [], waiting: WORKERS, room: 2, drains: true, ...turnout });
}

test("two nodes go together only if the rest have room for the pods of both", async () => {
  expect(await chosen(each("1"))).toEqual(["w1", "w2"]);
  expect(await chosen(each("2"))).toEqual(["w1"]);
});

test("a node waits for one that is out already, where there is room for one node's pods", async () => {
  const turnout = { active: ["w1"], waiting: ["w2", "w3"], room: 1 };
  expect([await chosen(each("1"), turnout), await chosen(each("2"), turnout)]).toEqual([["w2"], []]);
});

test("room does not matter where nothing is evicted, or where no other node would ever take the pods", async () => {
  expect(await chosen(each("2"), { drains: false })).toEqual(["w1", "w2"]);
  expect(await chosen(each("3"))).toEqual(["w1", "w2"]);
});
