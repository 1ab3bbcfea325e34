import type { Clock } from "../../runtime/clock.ts";

/** What is going to happen in a simulated cluster. Nothing runs by itself: whoever looks at it first catches it up. */
export class Timeline {
  /** The time of the event in hand, and otherwise that of the last look. */
  now: number;
  private readonly events: { at: number; happen?: () => void }[] = [];

  constructor(
    private readonly clock: Clock,
    /** Draws the consequences of an event. */
    private readonly settle: () => void,
  ) {
    this.now = clock.now();
  }

  after(ms: number, happen?: () => void): void {
    const at = this.now + ms;
    this.events.splice(this.events.findLastIndex((event) => event.at <= at) + 1, 0, { at, happen });
  }

  /** Whether that time has come. If not, the cluster settles again when it does. */
  reached(time: number): boolean {
    if (time <= this.now) return true;
    if (!this.events.some(({ at }) => at === time)) this.after(time - this.now);
    return false;
  }

  catchUp(): void {
    const until = this.clock.now();
    for (let event = this.events[0]; event && event.at <= until; event = this.events[0]) {
      this.events.shift();
      this.now = event.at;
      event.happen?.();
      this.settle();
    }
    this.now = until;
  }
}
