import { SECOND } from "../runtime/clock.ts";
import { type Script, sh } from "../runtime/shell.ts";

const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/** The caller's own deadline passes first, so a killed script is reported as late and not as failed. */
const KILL_DELAY = SECOND / 2;

/**
 * All that the login shell sees. Single quotes around text with no quote, backslash, `!` or newline mean the same in
 * sh, zsh, fish and csh.
 */
export const ROOT_BASH = `exec /bin/sh -c 'export LC_ALL=C PATH="$PATH:${PATH}"; [ "$(id -u)" = 0 ] || set -- sudo -n; exec "$@" bash --norc -s'`;

/**
 * What is sent to that bash. It is one compound command, which bash reads to its end before it runs any of it.
 * The marker on both outputs ends the login's own noise. The script's status follows a second one on stderr, because
 * as an exit code it could not be told from that of sudo or ssh.
 */
export function envelope(body: Script, marker: string): string {
  return sh`{
export LC_ALL=C PATH=${PATH}:"$PATH":/opt/bin
umask 022; cd /
printf %s ${marker}; printf %s ${marker} >&2
exec 9>&2 2>/dev/null
${body}
printf '%s%d;' ${marker} "$?" >&9
exit 0
}
`.text;
}

/** The script may read the rest of the input. */
export const withInput = (script: Script): Script => sh`(eval ${script.text}) 2>&9 9>&-`;

/**
 * The script has no input, and is killed with its children just after its time. sshd would let it run on, and count
 * it against MaxSessions.
 */
export const withDeadline = (script: Script, timeoutMs: number): Script => sh`set -m
(set +m; eval ${script.text}) </dev/null 2>&9 9>&- &
job=$!
(set +m; sleep ${(timeoutMs + KILL_DELAY) / SECOND} && kill -KILL -- -$job) </dev/null >/dev/null 9>&- &
watchdog=$!
set +m
wait $job; status=$?
kill -KILL -- -$watchdog; wait $watchdog
(exit $status)`;
