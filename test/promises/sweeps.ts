import { play } from "./play.ts";
import { scheduleWith } from "./schedule.ts";

/** The run and each rollback route, on the small cluster. A patch is the revert that takes the control plane back too. */
export const LEGS = {
  "an upgrade": { leg: "upgrade", story: "upgrade" },
  "a clean-up": { leg: "way-back", story: "cleanUp" },
  "the revert of a failure": { leg: "way-back", story: "revertFailure" },
  "the revert of a success": { leg: "way-back", story: "revertSuccess", jump: "patch" },
  "a restore": { leg: "way-back", story: "restoreSuccess" },
};

/** One schedule for each point that the leg passes when nothing happens, with the incident there and nowhere else. */
export async function atEveryPoint({ leg, ...rest }, incident, openDatabase?) {
  const schedule = scheduleWith(rest);
  const { points } = await play(schedule, openDatabase);
  return points
    .filter((point) => point.leg === leg && [point.on, "any"].includes(incident.on))
    .map((point, at) => ({
      ...schedule,
      point,
      name: `${schedule.name}, ${incident.kind} ${point.name}`,
      incidents: [{ ...incident, leg, at }],
    }));
}
