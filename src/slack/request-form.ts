import type { App } from "@slack/bolt";
import { z } from "zod";
import { parseWanted } from "../facts/version.ts";
import { explain } from "../runtime/errors.ts";
import { notice } from "./blocks.ts";
import { type Desk, requireMember } from "./exchange.ts";
import { chosen, fill, openForm, submissionOf, tellRefusal, typedText } from "./forms.ts";
import { request } from "./requests.ts";
import { md, name } from "./text.ts";
import { bare } from "./typed.ts";
import { formNotice, modal } from "./views/form.ts";
import { OTHER_VERSION, REQUEST_FORM, REQUEST_TITLE, requestForm } from "./views/request-form.ts";

const submissionSchema = submissionOf(
  z.object({ channel: z.string() }),
  z.object({ cluster: chosen(z.string()), version: chosen(z.string()), other: typedText, reason: typedText }),
);

type Values = z.infer<typeof submissionSchema>["values"];

/** The trigger lasts three seconds, so the form opens empty, before anything is read. */
export async function openRequestForm(desk: Desk, trigger: string, channel: string): Promise<void> {
  const viewId = await openForm(desk, trigger, formNotice(REQUEST_TITLE, md`Listing the clusters…`));
  await fill(desk, viewId, REQUEST_TITLE, async () =>
    requestForm(channel, await desk.runs.status(), desk.config.groups),
  );
}

/** By the input that is at fault. */
function faultsIn({ version, other }: Values, isGroup: boolean): Record<string, string> | undefined {
  if (isGroup && version !== "patch") return { version: "A group takes only the newest patch." };
  if (version !== OTHER_VERSION) {
    return other.trim() ? { other: "Choose “Another version” above, or leave this empty." } : undefined;
  }
  if (!other.trim()) return { other: "Type the version, such as v1.30.9." };
  try {
    parseWanted(bare(other.trim()));
    return undefined;
  } catch (error) {
    return { other: explain(error) };
  }
}

export function listenForRequests(app: App, desk: Desk): void {
  app.view(REQUEST_FORM, async ({ body, ack }) => {
    const { user, viewId, subject, values } = submissionSchema.parse(body);
    const { cluster } = values;
    const isGroup = Object.hasOwn(desk.config.groups, cluster);
    const errors = faultsIn(values, isGroup);
    if (errors) return ack({ response_action: "errors", errors });
    await ack({ response_action: "update", view: formNotice(REQUEST_TITLE, md`🔎 Inspecting ${name(cluster)}…`) });

    const reason = values.reason.trim() || undefined;
    const version = values.version === OTHER_VERSION ? bare(values.other.trim()) : values.version;
    await fill(desk, viewId, REQUEST_TITLE, async () => {
      requireMember(desk, user.team_id);
      const told = await request(
        desk,
        isGroup ? { verb: "group", group: cluster, reason } : { verb: "upgrade", cluster, version, reason },
        { via: "slack", id: user.id, ...subject },
      );
      const shown = told.length > 0 ? told : [notice(md`✋ Requested. Its card is in the channel.`)];
      return modal(
        REQUEST_TITLE,
        shown.flatMap(({ blocks }) => blocks),
      );
    }).catch(tellRefusal(desk, subject.channel, user.id));
  });
}
