import { describe, expect, test } from "vitest";
import { retarget } from "../../src/distros/capi/images.ts";
import { NEW, nodesOf, OLD } from "../simulation/rig.ts";
import { capiRig, RKE2 } from "./capi-rig.ts";

const QUICK = "capi: { machineTimeout: 2m }";
const TWO = { deployments: { b: 1, a: 1 }, nodes: nodesOf(1, 2) };

describe("images", () => {
  const imageIn = (rig, name) => rig.spec("simulatedmachinetemplates", name).template.spec.image;
  const templateOf = (rig) => rig.spec("machinedeployments", "prod-md-0").template.spec.infrastructureRef.name;
  const catalogue = { "ami-0a": OLD, "ami-0b": NEW };

  test("one that is named by version gets a new template, in the same patch, and a rollback takes the old", async () => {
    const rig = capiRig({ image: `ubuntu-2204-kube-${OLD}`, nodes: nodesOf(1, 1) });
    expect((await rig.findings())["new-images"].summary).toContain(`ubuntu-2204-kube-${NEW}`);
    const run = await rig.upgrade();
    expect(rig.writes().map(({ method }) => method)).toEqual(["POST", "PATCH", "POST", "PATCH"]);
    expect([rig.workers(), imageIn(rig, templateOf(rig))]).toEqual([[NEW], `ubuntu-2204-kube-${NEW}`]);
    await run.rollBack("revert");
    expect([rig.workers(), templateOf(rig)]).toEqual([[OLD], "prod-md-0"]);
  });

  test.each([false, true])("IDs come from capi.images (ClusterClass: %s)", async (topology) => {
    const config = `capi: { images: { ${OLD}: ami-0a, ${NEW}: ami-0b } }`;
    const rig = capiRig({ topology, image: "ami-0a", catalogue, config, nodes: nodesOf(1, 1) });
    expect((await rig.findings("1.31"))["image-unknown"].summary).toContain("ami-0a on v1.30.14");
    await rig.upgrade();
    expect([rig.controlPlane(), rig.workers()]).toEqual([[NEW], [NEW]]);
  });

  test("an ID with no successor blocks, and if that is accepted the old kubelet fails the first machine", async () => {
    const rig = capiRig({ image: "ami-0a", catalogue });
    expect((await rig.findings())["image-not-per-version"]).toMatchObject({ severity: "blocker" });
    const failure = await (await rig.begin()).fail();
    expect(failure).toMatchObject({ target: "prod-cp", message: expect.stringContaining(`its kubelet is ${OLD}`) });
    expect(await capiRig({ kind: RKE2, image: "ami-0a" }).findings()).not.toHaveProperty("image-not-per-version");
  });

  test("a group whose old template the ClusterClass has deleted stays, and the others go back", async () => {
    const rig = capiRig({ ...TWO, topology: true, image: `kube-${OLD}`, config: QUICK });
    const run = await rig.begin();
    const stopping = rig.capi.objects;
    stopping.onWrite = ({ verb, object }) => {
      if (verb === "patch" && object.metadata.name === "prod-a")
        rig.capi.faults.boot = { controlPlane: false, version: NEW, says: "no" };
    };
    expect((await run.fail()).target).toBe("prod-a");
    expect((await run.rollBack("revert")).summary).toContain(
      "prod-b cannot go back: its earlier SimulatedMachineTemplate",
    );
    expect(rig.workers().sort()).toEqual([OLD, NEW]);
  });
});

test.each([
  ["ubuntu-22.04-kube-v1.29.4", `ubuntu-22.04-kube-${NEW}`],
  ["capi-1-29-4-amd64", "capi-1-30-9-amd64"],
  ["https://example.com/1.29.4/k8s_1_29_4.qcow2", "https://example.com/1.30.9/k8s_1_30_9.qcow2"],
  ["sles-v1.29.4-rke2r1", "sles-v1.30.9-rke2r2"],
  ["10.1.29.4", undefined],
  ["kube-v1.29.41", undefined],
  ["kindest/node:v1.29.4@sha256:abc", undefined],
])("the image %s becomes %s", (image, next) => {
  expect(retarget({ image }, [], "", `${OLD}+rke2r1`, `${NEW}+rke2r2`, []).edits[0]?.to).toBe(next);
});

test.each([
  [{ ami: { id: "ami-0a" }, additionalTags: { k8s: OLD } }, [], ["ami-0a"]],
  [{ image: { url: `https://example.com/${OLD}`, checksum: "0abc", format: "raw" } }, ["image,url"], ["0abc"]],
  [{ image: { computeGallery: { name: "ubuntu", version: "1.29.4" } } }, ["image,computeGallery,version"], []],
  [{ templateID: 100, memoryMiB: 4096 }, [], ["100"]],
  [{ imageLookupBaseOS: "ubuntu", imageRegistry: { name: "a" }, image: { password: "b" } }, [], []],
])("in %j, %j is changed and %j would stay", (spec, changed, staying) => {
  const { edits, opaque } = retarget(spec, [], "", OLD, NEW, []);
  expect([edits.map(({ path }) => path.join()), opaque]).toEqual([changed, staying]);
});

test("an image that a ClusterClass has by itself blocks", async () => {
  const rig = capiRig({ topology: true });
  rig.capi.patch("simulatedmachinetemplates", "prod-cp", { spec: { template: { spec: { template: `kube-${OLD}` } } } });
  expect((await rig.findings())["image-not-per-version"].summary).toContain(`kube-${OLD}`);
});

test("variables that are no machine's image are left alone, and named by their place only", async () => {
  const rig = capiRig({ topology: true, image: `kube-${OLD}`, nodes: nodesOf(1, 1) });
  const others = [
    { name: "meshVersion", value: "1.29.4" },
    { name: "autoscalerImage", value: `example.com/autoscaler:${OLD}` },
    { name: "commands", value: [`install ${OLD} --activation AK99x`] },
  ];
  const variables = [...others, { name: "image", value: `kube-${OLD}` }];
  rig.capi.patch("clusters", "prod", { spec: { topology: { variables } } });
  const found = await rig.findings();
  expect(found["version-in-bootstrap"].acceptable).toHaveLength(3);
  expect(JSON.stringify(found)).not.toContain("AK99x");
  await rig.upgrade();
  expect(rig.spec("clusters", "prod").topology.variables).toEqual([...others, { name: "image", value: `kube-${NEW}` }]);
});

test("another image in upkeel.yaml needs another approval", async () => {
  const config = (image) => `capi: { images: { ${OLD}: ami-0a, ${NEW}: ${image} } }`;
  const rig = capiRig({ image: "ami-0a", config: config("ami-0b") });
  const edited = rig.open(`kubeconfig: ./management, ${config("ami-0c")}`);
  expect((await (await rig.begin()).review("start", edited)).approveAgain).toContain("upkeel.yaml");
});
