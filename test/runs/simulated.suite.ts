import { describe, expect, it } from "vitest";
import { nodesOf, rig, WEB } from "../simulation/rig.ts";
import { restore, second, world } from "./world.ts";

describe("on a simulated kubeadm cluster", () => {
  it("upgrades and restores nodes and workloads whose names look like secrets", async () => {
    const names = ["master.internalcluster1", "auth", "external-secrets"];
    const nodes = nodesOf(1, 2).map((node, index) => ({ ...node, name: names[index] }));
    const { open } = rig({ nodes, workloads: [{ ...WEB, name: "api-token", namespace: "auth", emptyDir: true }] });
    const { upgrade, rollBack, press, settle, clock } = await world({}, () => open());
    expect(await upgrade()).toMatchObject({ state: "succeeded", workers: names.slice(1) });
    await rollBack({ ...restore, confirmedOff: [] });
    clock.set("2027-01-08T18:00Z");
    await press("approve", second);
    expect(await settle()).toMatchObject({ state: "rolled-back", failures: [] });
  });
});
