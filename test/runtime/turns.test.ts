import { setImmediate as settle } from "node:timers/promises";
import { expect, test } from "vitest";
import { inTurns } from "../../src/runtime/turns.ts";

test("those who call during a turn share the next, even if that turn fails", async () => {
  const turns = [];
  const ask = inTurns(() => new Promise((resolve, reject) => turns.push({ resolve, reject })));
  const first = ask();
  await settle();
  const later = [ask(), ask()];
  await settle();
  expect(turns).toHaveLength(1);

  turns[0].reject(new Error("away"));
  await expect(first).rejects.toThrow("away");
  await settle();
  turns[1].resolve("fresh");
  expect(await Promise.all(later)).toEqual(["fresh", "fresh"]);
  expect(turns).toHaveLength(2);
});
