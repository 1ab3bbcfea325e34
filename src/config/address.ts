import { isIP, isIPv4 } from "node:net";
import type { Address } from "./config.ts";
import { Problem, quoted } from "./shapes.ts";

// Neither may start with a dash, which ssh would take for an option.
const USER = /^\w[\w.@-]{0,63}$/;
const HOST_NAME = /^\w[\w.-]{0,252}$/;

// Node's pattern for IPv6 takes milliseconds to compile, which few files have any use for.
const isIPv6 = (typed: string): boolean => /:.*:/.test(typed) && isIP(typed) === 6;

export const readUser = (typed: string): string | undefined => (USER.test(typed) ? typed : undefined);

export function readHost(typed: string): string | undefined {
  const bare = typed.replace(/^\[(.*)\]$/, "$1");
  if (isIPv6(bare)) return bare;
  // The resolver would read 10.0.1 or 010.0.0.1 as some other address.
  return (/^[\d.]+$/.test(typed) ? isIPv4(typed) : HOST_NAME.test(typed)) ? typed : undefined;
}

/** `[user@]host[:port]`. An IPv6 address needs brackets only before a port. */
export function readAddress(typed: string): Address | Problem {
  const at = typed.lastIndexOf("@");
  const user = at < 0 ? undefined : typed.slice(0, at);
  const place = typed.slice(at + 1);
  const [, name = place, digits] = (isIPv6(place) ? undefined : /^(.*):(\d+)$/.exec(place)) ?? [];
  const host = readHost(name);
  const port = digits === undefined ? undefined : Number(digits);

  const problem = (what: string) => new Problem(`${what} Write [user@]host[:port], such as ops@192.0.2.11:22.`);
  if (typed.includes("://")) return problem("This is a URL.");
  if (typed.startsWith("-") || place.startsWith("-")) return problem("An address cannot start with a dash.");
  // Not repeated in the message: it may be user:password.
  if (user !== undefined && !readUser(user)) return problem("The part before the @ is not a user name.");
  if (!host) return problem(`${quoted(name)} is not a host name or an IP address.`);
  if (port !== undefined && (port < 1 || port > 65535)) return problem(`Port ${digits} is not from 1 to 65535.`);
  return { host, ...(port && { port }), ...(user && { user }) };
}

export const formatAddress = ({ host, port, user }: Address): string =>
  `${user ? `${user}@` : ""}${port ? `${isIPv6(host) ? `[${host}]` : host}:${port}` : host}`;
