import { SystemZone } from "luxon";
import type { ClusterConfig } from "../config/config.ts";
import type { Setting } from "../windows/when.ts";
import type { Terminal } from "./terminal.ts";

/** A time that names no zone may be meant in this machine's or in the cluster's, and is refused if they disagree. */
export const settingOf = ({ clock }: Terminal, windows: ClusterConfig["windows"]): Setting => ({
  now: clock.now(),
  zones: [...new Set([SystemZone.instance.name, ...windows.map(({ zone }) => zone)])],
});
