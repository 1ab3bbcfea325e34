import { once } from "node:events";
import type { Duplex } from "node:stream";
import { formatDuration } from "../runtime/clock.ts";
import { type Script, sh } from "../runtime/shell.ts";
import { bridge } from "./bridge.ts";
import { CONNECT_TIMEOUT } from "./link.ts";
import type { Session } from "./session.ts";

/** Prints one byte once it has connected. Bash cannot close half of a socket, so the end of either way ends both. */
export const relayScript = (host: string, port: number): Script => sh`exec 3<>/dev/tcp/${host}/${port} || exit
printf +
cat <&3 &
reader=$!
{ cat >&3; kill $reader; } <&0 >/dev/null 2>&1 &
wait $reader`;

/** The byte stream of a session that runs `relayScript`, once it has connected. */
export async function relayStream(session: Session, failure: (reason: string) => Error): Promise<Duplex> {
  const { stdin, stdout, outcome } = session;
  const giveUp = () => session.abort(failure(`no answer in ${formatDuration(CONNECT_TIMEOUT)}`));
  const deadline = setTimeout(giveUp, CONNECT_TIMEOUT);
  try {
    await Promise.race([once(stdout, "readable"), outcome]);
    if (stdout.read(1) === null) throw failure((await outcome).stderr.split("\n")[0]?.split(": ").at(-1) ?? "");
    return bridge(stdout, stdin, () => session.abort());
  } finally {
    clearTimeout(deadline);
  }
}
