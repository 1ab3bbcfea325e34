import { z } from "zod";
import { planSchema } from "../planning/plan.ts";
import { personSchema } from "./events.ts";
import { runStateSchema } from "./run-state.ts";
import { safeJson } from "./safe.ts";

const occasionSchema = z.enum(["start", "resume", "retry"]);

const legSchema = z.object({
  purpose: planSchema.shape.purpose,
  serial: z.number(),
  revision: z.number(),
  /** Set once the plan has been handed to the cluster, which may hold a lock or files for it from then on. */
  begun: z.boolean().optional(),
  /** No window holds it up. */
  urgent: z.boolean().optional(),
  /** For a rollback: the state to return to if it is called off before it has begun. */
  before: runStateSchema.optional(),
  /** The review that was due in that state. */
  dueBefore: occasionSchema.optional(),
  confirmedOff: z.array(z.string()).optional(),
  /** Stands for the losses of a rollback that were accepted. */
  receipt: z.string().optional(),
  /** Those losses in words, for an approver who is asked again. */
  loses: z.array(z.string()).optional(),
  /** The stretch that was not begun for want of time, and how much of a window it needs. */
  short: z.object({ stepId: z.string(), what: z.string(), needsMs: z.number() }).optional(),
  /** An approver has let stretches begin that no window can hold. */
  overruns: z.boolean().optional(),
  /** An approver has let it finish on a version that is no longer soaked. */
  soakWaived: z.boolean().optional(),
  /** What Resume would say yes to: a step that asked, to go on although `unsoaked` is so, or else to overrun. */
  decision: z
    .object({ question: z.string(), stepId: z.string().optional(), unsoaked: z.string().optional() })
    .optional(),
  /** The steps that an approver has let go ahead. */
  granted: z.array(z.string()).optional(),
  /** The opening that the last reminder was for. */
  remindedOf: z.number().optional(),
});

/** One of a run's plans, and how it stands. */
export type Leg = z.infer<typeof legSchema>;

const askingSchema = z.object({
  leg: legSchema,
  askedBy: personSchema,
  why: z.string().optional(),
  loses: z.array(z.string()),
  expiresAt: z.number(),
  nudged: z.boolean().optional(),
  /** Where a refusal leaves the run. Left out: the run ends. */
  otherwise: runStateSchema.optional(),
});

export type Asking = z.infer<typeof askingSchema>;

export const courseSchema = z.object({
  /** The plans in force. One that awaits approval is only in `asking`, so that a refusal leaves these as they were. */
  upgrade: legSchema,
  later: z.array(legSchema),
  /** Rises each time an approval is asked for. */
  round: z.number(),
  asking: askingSchema.optional(),
  staged: z.boolean().optional(),
  /** The review that is due before anything more is carried out. */
  occasion: occasionSchema.optional(),
  /** The failed attempts that a person has said to go on from. */
  forgiven: z.array(z.string()).optional(),
  /** `window` stands for a freeze as well. */
  stop: z.enum(["pause", "cancel", "window"]).optional(),
  /** Whoever last set the run going broke the glass and chose to ignore the windows. */
  now: z.boolean().optional(),
  group: z.object({ ticketId: z.number(), name: z.string() }).optional(),
  /** The state that follows `releasing`. */
  ending: z.enum(["cancelled", "abandoned", "rejected", "expired"]).optional(),
});

export type Course = z.infer<typeof courseSchema>;

/** Only the words for people are redacted. The rest names nodes and steps, and is acted on. */
export function courseJson({ asking, ...rest }: Course): string {
  return JSON.stringify({ ...rest, asking: asking && { ...JSON.parse(safeJson(asking)), leg: asking.leg } });
}

export const legsOf = ({ upgrade, later }: Course): Leg[] => [upgrade, ...later];

export const legInHand = ({ upgrade, later }: Course): Leg => later.at(-1) ?? upgrade;

/** Puts a leg in force, in place of any with its serial. */
export const withLeg = (course: Course, leg: Leg): Course =>
  leg.serial === 0
    ? { ...course, upgrade: leg }
    : { ...course, later: [...course.later.slice(0, leg.serial - 1), leg] };
