import { z } from "zod";
import type { Address } from "../../config/config.ts";
import { clusterName } from "../../config/fleet.ts";
import * as values from "../../config/values.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { readFlag } from "../flag.ts";
import { type Ask, isYes, type Options } from "../terminal.ts";

export interface InitOptions extends Options {
  name: string;
  channel?: string;
  approvers?: string;
  selfApprove?: boolean;
  identityFile?: string;
  passphraseEnv?: string;
  knownHosts?: string;
  jump?: string;
  transport?: string;
  trust?: string[];
}

export interface Answers {
  name: string;
  address: Address;
  channel: string;
  approvers: string[];
  selfApprove: boolean;
}

const people = z
  .string()
  .transform((typed) => [...new Set(typed.split(/[\s,]+/).filter(Boolean))])
  .pipe(z.array(values.person).min(1, "This needs at least one Slack user or group ID."));

/** What the flags leave open is asked, again and again until the answer will do. `ask` is absent without a terminal. */
export async function gatherAnswers(options: InitOptions, typedAddress?: string, ask?: Ask): Promise<Answers> {
  async function answer<T>(flag: string, given: string | undefined, schema: z.ZodType<T>, question: string) {
    if (given !== undefined) return readFlag(flag, schema, given);
    for (let problem = ""; ; ) {
      const typed = await ask?.(`${problem}${question}:`);
      if (typed === undefined) {
        throw new UpkeelError("no-answer", `${flag} is missing, and there is nobody to ask.`, {
          fix: "Give it all: upkeel init ops@192.0.2.11 --channel C0123456789 --approvers U0AAAAAAA,U0BBBBBBB",
        });
      }
      const read = schema.safeParse(typed);
      if (read.success) return read.data;
      problem = `${read.error.issues[0]?.message}\n`;
    }
  }

  const name = readFlag("--name", clusterName, options.name);
  const address = await answer("The address", typedAddress, values.address, "A control-plane node, as user@host");
  const channel = await answer(
    "--channel",
    options.channel,
    values.channel,
    "The ID of the Slack channel for upgrades",
  );
  const approvers = await answer("--approvers", options.approvers, people, "The Slack IDs of those who may approve");
  const alone = approvers.length === 1 && !approvers[0]?.startsWith("S");
  const selfApprove =
    options.selfApprove ?? (alone && isYes(await ask?.("May this one approver approve their own requests? [y/N]")));
  return { name, address, channel, approvers, selfApprove };
}
