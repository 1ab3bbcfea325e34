import { join, resolve } from "node:path";
import { DAY, HOUR, MINUTE, SECOND } from "../runtime/clock.ts";
import { readAddress, readHost, readUser } from "./address.ts";
import type { ClusterConfig } from "./config.ts";
import { ID_ADVICE } from "./document.ts";
import { didYouMean, Problem, quoted, value } from "./shapes.ts";

/** What relative paths and `~` stand for. */
export interface Origin {
  directory: string;
  home: string;
}

export const matching = (pattern: RegExp, wanted: string) =>
  value(wanted, (typed) => (pattern.test(typed) ? typed : undefined));

export const integer = (min: number, max: number) =>
  value(
    `a whole number from ${min} to ${max}`,
    (typed) => (/^\d+$/.test(typed) && Number(typed) >= min && Number(typed) <= max ? Number(typed) : undefined),
    { type: "integer", minimum: min, maximum: max },
  );

export const flag = value(
  "true or false",
  (typed) => (/^(true|yes|on)$/i.test(typed) ? true : /^(false|no|off)$/i.test(typed) ? false : undefined),
  { enum: [true, false, "yes", "no", "on", "off"] },
);

export const oneOf = <const Choice extends string>(choices: readonly Choice[]) =>
  value(
    choices.join(" or "),
    (typed) =>
      choices.find((choice) => choice === typed.toLowerCase()) ??
      new Problem(`${quoted(typed)} is not ${choices.join(" or ")}. ${didYouMean(typed, choices)}`),
    { enum: [...choices] },
  );

const slackId = (pattern: RegExp, wanted: string, advice: string) =>
  value(
    wanted,
    (typed) => (pattern.test(typed) ? typed : new Problem(`${quoted(typed)} is not ${wanted}. ${advice}`)),
    { pattern: pattern.source },
  );

export const channel = slackId(/^[CG][A-Z\d]{8,20}$/, "a Slack channel ID", ID_ADVICE.channel);
export const person = slackId(/^[UWS][A-Z\d]{8,20}$/, "the ID of a Slack user (U…) or group (S…)", ID_ADVICE.person);

export const command = value("a slash command such as /upgrade", (typed) =>
  /^\/?[\w-]{1,31}$/.test(typed) ? typed.toLowerCase().replace(/^\/?/, "/") : undefined,
);

export const distribution = value("the name of a distribution", (typed) =>
  /^[a-z][\w-]{0,31}$/i.test(typed) ? typed.toLowerCase() : undefined,
);

export const port = integer(1, 65535);
export const user = value("a user name", readUser);
export const host = value("a host name or an IP address, with no user or port", readHost);
export const address = value("an address such as ops@192.0.2.11:22", readAddress);
/** `none`, as in ssh_config, lets one cluster do without the shared jump host. */
export const jump = value("an address, or none", (typed) => (/^none$/i.test(typed) ? false : readAddress(typed)));

// The value is not repeated in the message: it may be the passphrase itself.
export const variableName = value("the name of an environment variable", (typed) =>
  /^[A-Z_][A-Z\d_]*$/.test(typed)
    ? typed
    : new Problem("This needs the name of an environment variable, in capitals, such as SSH_PASSPHRASE."),
);

export function readPath(typed: string, { directory, home }: Origin): string | Problem | undefined {
  if (/\p{Cc}|^-----/u.test(typed)) return new Problem("This needs the path of a file, not its contents.");
  if (/\$[{A-Z]|^~[^/]/.test(typed)) return new Problem("Variables and ~user are not expanded. Use ~/ or a full path.");
  if (/^#|^$/.test(typed)) return undefined;
  return resolve(directory, typed.startsWith("~") ? join(home, typed.slice(1)) : typed);
}

export const localPath = (origin: Origin) => value("a path", (typed) => readPath(typed, origin));

export const nodePath = matching(/^\/\P{Cc}*$/u, "an absolute path on the nodes, such as /etc/kubernetes/patches");

// No message repeats the value, since a mirror's URL may hold a password.
export const releases = (origin: Origin) =>
  value<ClusterConfig["releases"]>("a URL or a directory", (typed) => {
    if (/^https?:\/\/[^\s?#]+$/i.test(typed) && URL.canParse(typed)) {
      return { url: new URL(typed).href.replace(/\/+$/, "") };
    }
    if (/^[a-z][a-z\d+]*:|^[\w-]+(\.[\w-]+)*\.[a-z]{2,}([:/]|$)/i.test(typed)) {
      return new Problem("Write a URL as https://host/path, with no ? or #, and a directory as ./name or /name.");
    }
    const directory = readPath(typed, origin);
    return typeof directory === "string" ? { directory } : directory;
  });

export const maxUnavailable = value<ClusterConfig["maxUnavailable"]>(
  "a number of nodes from 1, or a share from 1% to 100%",
  (typed) => {
    const [, digits, percent] = /^(\d{1,5}) ?(%)?$/.exec(typed) ?? [];
    const amount = Number(digits);
    if (!amount || (percent && amount > 100)) return undefined;
    return percent ? { percent: amount } : { nodes: amount };
  },
);

const DURATION =
  /^(?:(\d+)d(?:ays?)?)?(?:(\d+)h(?:ours?|rs?)?)?(?:(\d+)m(?:in(?:ute)?s?)?)?(?:(\d+)s(?:ec(?:ond)?s?)?)?$/i;

const durationUpTo = (most: number, range: string) =>
  value(`a time with its unit, ${range}`, (typed) => {
    const [, ...parts] = DURATION.exec(typed.replace(/(?<!\d) | (?!\d)/g, "")) ?? [];
    const ms = [DAY, HOUR, MINUTE, SECOND].reduce((sum, unit, index) => sum + unit * Number(parts[index] ?? 0), 0);
    return ms > 0 && ms <= most ? ms : undefined;
  });

export const duration = durationUpTo(DAY, "from 1s to 24h, such as 90s, 10m or 1h30m");
export const longDuration = durationUpTo(90 * DAY, "from 1s to 90d, such as 30m, 24h or 7d");

// No message repeats the value, since a URL may hold a password.
export const url = value("a URL", (typed) =>
  /^https?:\/\/[^\s?#@]+$/i.test(typed) && URL.canParse(typed)
    ? new URL(typed).href.replace(/\/+$/, "")
    : new Problem("Write a URL as https://host/path, with no password, ? or #."),
);

export const listen = value("an address and a port, such as 127.0.0.1:9464 or 0.0.0.0:9464", (typed) => {
  const found = readAddress(/^\d+$/.test(typed) ? `127.0.0.1:${typed}` : typed);
  return found instanceof Problem || !found.port || found.user ? undefined : { host: found.host, port: found.port };
});
