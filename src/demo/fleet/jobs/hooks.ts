import { z } from "zod";
import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { powerOff, powerOn } from "../kubelet.ts";
import { type Program, program } from "./program.ts";

/** An operator's own commands change nothing that is simulated. */
export const hookPrograms: Record<string, Program> = {
  *hook() {
    yield 2 * SECOND;
  },

  reboot: program(z.object({ marker: z.string() }), function* ({ world, machine }, { marker }) {
    yield SECOND / 10;
    machine.directories.set(marker, { holds: "marker" });
    world.time.after(2 * SECOND, () => {
      powerOff(machine);
      machine.directories.delete(marker);
      world.time.after(MINUTE / 2, () => powerOn(world, machine));
    });
  }),
};
