import type { World } from "../world.ts";
import { boot, type Conditions, drainAndDelete, type Instance, isReady } from "./cloud.ts";
import { type Shape, TEMPLATE } from "./manifests.ts";
import { type Objects, resourceOf } from "./objects.ts";
import { controlPlaneMove, deploymentMove, preflight } from "./rollouts.ts";
import { type Group, imageOf, specsOf } from "./specs.ts";
import { groupStatus, machineOf, machineStatus } from "./statuses.ts";
import { reconcileTopology } from "./topology.ts";

/** A stand-in for Cluster API's controllers and an infrastructure provider, whose machines are the simulator's. */
export class Controllers {
  instances: Instance[] = [];
  readonly faults: Conditions = {};
  private made = 0;

  constructor(
    private readonly objects: Objects,
    private readonly shape: Shape,
  ) {}

  /** Returns the Machine's name. */
  make(group: Group, createdAt: number): string {
    const { controlPlane, version, template } = group;
    const image = imageOf(this.objects.get(resourceOf(TEMPLATE), template));
    const name = `${group.name}-${(++this.made * 7_654_321 + 36 ** 4).toString(36).slice(-5)}`;
    const instance = { name, group: group.name, controlPlane, version, template, image, createdAt };
    this.instances.push(instance);
    this.objects.create(machineOf(this.shape, instance));
    return name;
  }

  delete(instance: Instance, now: number): void {
    const object = this.objects.get("machines", instance.name);
    instance.deleting = true;
    if (object) this.objects.patch(object, { metadata: { deletionTimestamp: new Date(now).toISOString() } });
  }

  /** Does all that takes no time. */
  reconcile(world: World): void {
    for (let seen = -1; seen !== this.objects.revision; ) {
      seen = this.objects.revision;
      this.pass(world);
    }
  }

  private pass(world: World): void {
    const { objects, shape } = this;
    const specs = specsOf(objects, shape);
    objects.setStatus("clusters", shape.name, { observedGeneration: specs.cluster.metadata.generation });
    if (specs.paused) return;
    for (const instance of this.instances) {
      const { name, deleting } = instance;
      if (!deleting) boot(world, shape, instance, specs.controlPlaneEndpoint.host, this.faults);
      objects.setStatus("machines", name, machineStatus(shape, instance, world.machines.get(name)?.address));
      if (!deleting || !drainAndDelete(world, instance)) continue;
      this.instances = this.instances.filter((one) => one !== instance);
      objects.remove("machines", name);
    }
    const ready = (instance: Instance): boolean => isReady(world, instance);
    for (const group of [specs.controlPlane, ...specs.deployments].filter(({ paused }) => !paused)) {
      const own = this.instances.filter((one) => one.group === group.name);
      const held = group.controlPlane ? undefined : preflight(shape, specs, group, this.instances);
      const move = group.controlPlane ? controlPlaneMove(group, own, ready) : deploymentMove(group, own, ready, !!held);
      const status = groupStatus(shape, group, own, own.filter(ready).length, held);
      objects.setStatus(resourceOf(group.object.kind), group.name, status);
      if (move && "make" in move) this.make(group, world.time.now);
      else if (move) this.delete(move.remove, world.time.now);
    }
    reconcileTopology(objects, shape, specsOf(objects, shape), this.instances);
  }
}
