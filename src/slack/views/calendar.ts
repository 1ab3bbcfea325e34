import type { Calendar } from "../../runs/control.ts";
import { counted } from "../../runtime/words.ts";
import { describeWindow, type WeeklyWindow } from "../../windows/weekly.ts";
import { type Content, content, context, listOf, notice, section } from "../blocks.ts";
import { code, type Markup, md, name, upTo, when } from "../text.ts";
import { EXAMPLES } from "../verbs.ts";
import { freezeEntry, freezeLine, spanText, windowText } from "./timing.ts";

const titled = <T>(title: string, items: readonly T[], line: (item: T) => Markup, size: number) =>
  items.length > 0 && section(md`*${title}*`, listOf(items, line, size));

const windowEntry = ({ start, end }: Calendar["upcoming"][number]) =>
  start && end ? md`• ${spanText(start, end)}` : md`• any time from ${start ? when(start) : "now"}`;

const oneOffEntry = ({ start, end, reason, emergency }: Calendar["oneOffs"][number]) =>
  md`${emergency ? "🚨" : "•"} ${spanText(start, end)}: ${upTo(150, reason)}`;

export function calendarReply(calendar: Calendar, weekly: readonly WeeklyWindow[], slash: string): Content {
  const { cluster, window, upcoming, freezes, oneOffs } = calendar;
  const closed = window.freeze ? md`🧊 *Frozen now*` : md`🕑 *Closed now*`;
  const open = md`✅ *Open* ${window.closesAt ? md`until ${when(window.closesAt)}` : "at any time"}`;
  const summary = md`Change windows of ${name(cluster)}`;
  return content(
    summary,
    section(md`*${summary}*`, window.open ? open : closed),
    titled("Next windows", upcoming.slice(window.open ? 1 : 0), windowEntry, 1800),
    titled("Freezes", freezes, freezeEntry, 2700),
    titled("Approved one-off windows", oneOffs, oneOffEntry, 1800),
    context(
      listOf(weekly, (each) => md`Weekly: ${describeWindow(each)}`, 1200),
      md`Dates are in your time zone. To ask for another window: ${code(`${slash} window ${cluster} ${EXAMPLES.window}`)}`,
    ),
  );
}

export const unfrozenReply = (lifted: number, { cluster, window }: Calendar): Content =>
  notice(
    md`💧 Lifted ${counted(lifted, "freeze")} of ${name(cluster)}.`,
    window.freeze && md`A freeze in upkeel.yaml still holds, and only an emergency window beats it.`,
    window.freeze && freezeLine(window.freeze),
    md`*Upgrades:* ${windowText(window)}`,
  );
