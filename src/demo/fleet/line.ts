import type { Address } from "../../config/config.ts";
import type { Clock } from "../../runtime/clock.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { Caller, Effect } from "./history.ts";
import { isUp, type Machine } from "./machine.ts";
import type { World } from "./world.ts";

/** One caller's connection to a simulated cluster. */
export class Line {
  private closed = false;

  constructor(
    readonly world: World,
    readonly clock: Clock,
    private readonly caller: Caller,
  ) {}

  /** The machine at an address as it is now, if it answers. */
  tryToReach({ host }: Address): Machine | undefined {
    if (this.closed) throw new UpkeelError("closed", `The connection to ${host} was closed.`);
    this.world.time.catchUp();
    return [...this.world.machines.values()].find((one) => one.address === host && isUp(one) && one.os === "linux");
  }

  reach(address: Address): Machine {
    const machine = this.tryToReach(address);
    if (machine) return machine;
    const message = `Could not connect to ${address.host}: connect EHOSTUNREACH ${address.host}:22`;
    throw new UpkeelError("ssh-unreachable", message, { transient: true });
  }

  /** Makes a change between the caller's hooks, and records it. `change` runs only after `before`, so it looks afresh. */
  async cause<T>(effect: Effect, change: () => T, outcomeOf: (result: T) => string = String): Promise<T> {
    const { time, history } = this.world;
    await this.caller.hook?.(effect, "before");
    const result = change();
    history.push({ at: time.now, type: "effect", by: this.caller.name, effect, outcome: outcomeOf(result) });
    time.after(0);
    time.catchUp();
    await this.caller.hook?.(effect, "after");
    return result;
  }

  close(): void {
    this.closed = true;
  }
}
