import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { formatDuration, MINUTE } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { type Script, sh } from "../runtime/shell.ts";
import { gist } from "./failures.ts";
import type { Session } from "./session.ts";

const STALL_TIMEOUT = 2 * MINUTE;

export interface Source {
  bytes: Readable;
  size: number;
  /** Rejects when the bytes ended, or stopped, for any reason but the end of the file. */
  complete: Promise<void>;
}

/** A lost link looks like the end of the input, so only the size tells a whole file from a part. */
export const receiveFile = (path: string, size: number): Script => sh`set -e
path=${path}
[ ! -d "$path" ] || { echo "it is a directory" >&2; exit 1; }
part=$(mktemp -- "$path.part.XXXXXX")
trap 'rm -f -- "$part"' EXIT
cat > "$part"
size=$(wc -c < "$part")
[ $size -eq ${size} ] || { echo got $size of ${size} bytes >&2; exit 1; }
sync -- "$part"
mv -f -- "$part" "$path"`;

export const transferFailed = (action: string, reason: string, transient = false) =>
  new UpkeelError("ssh-transfer", `Could not ${action}: ${gist(reason)}.`, { output: reason, transient });

/** Feeds a session that runs `receiveFile`. */
export async function send({ bytes, complete }: Source, receiver: Session, action: string): Promise<void> {
  const stalled = () =>
    receiver.abort(transferFailed(action, `no progress for ${formatDuration(STALL_TIMEOUT)}`, true));
  const stall = setTimeout(stalled, STALL_TIMEOUT);
  try {
    receiver.stdout.resume();
    await receiver.started;
    bytes.on("data", () => stall.refresh()).pipe(receiver.stdin, { end: false });
    complete
      .then(() => finished(bytes))
      .then(() => receiver.stdin.end())
      .catch((error) => receiver.abort(error));
    const { code, stderr } = await receiver.outcome;
    if (code !== 0) throw transferFailed(action, stderr);
  } finally {
    clearTimeout(stall);
    bytes.unpipe();
  }
}
