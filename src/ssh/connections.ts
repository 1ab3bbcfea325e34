import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Address, SshConfig } from "../config/config.ts";
import type { Connections } from "./connection.ts";
import { closed } from "./failures.ts";
import { formatAddress, type Link, type Transport } from "./link.ts";
import { Machine } from "./machine.ts";
import { opensshTransport } from "./openssh-transport.ts";
import { ssh2Transport } from "./ssh2-transport.ts";

/** By default sshd starts to drop logins when ten are under way (MaxStartups), and all may pass through one host. */
const HANDSHAKES = 8;

/** Nothing is contacted until a connection is used. */
export function openConnections(ssh: SshConfig, env: NodeJS.ProcessEnv): Connections {
  return ssh.transport === "openssh" ? pool(ssh, opensshTransport(ssh, env)) : pool(ssh, ssh2Transport(ssh, env));
}

function pool<L extends Link>(ssh: SshConfig, transport: Transport<L>): Connections {
  const machines = new Map<string, Machine>();
  const handshakes = pLimit(HANDSHAKES);
  const closer = new AbortController();
  const { signal } = closer;
  setMaxListeners(0, signal);

  /** Gives the machine's link, which is made when there is none or the last was lost. */
  function keepLinked(address: Address, jump?: () => Promise<L>): () => Promise<L> {
    let current: Promise<L> | undefined;
    const forget = () => {
      current = undefined;
    };
    const assertOpen = () => {
      if (signal.aborted) throw closed(formatAddress(address));
    };
    async function connect(): Promise<L> {
      const via = await jump?.();
      return handshakes(() => {
        assertOpen();
        return transport.connect(address, via, signal).finally(assertOpen);
      });
    }
    return async () => {
      assertOpen();
      if (!current) {
        current = connect();
        current.then((link) => link.closed).then(forget, forget);
      }
      return current;
    };
  }

  const jump = ssh.jump && keepLinked({ ...ssh.jump, user: ssh.jump.user ?? ssh.user });
  return {
    to({ host, port = ssh.port, user = ssh.user }) {
      const address = { host: host.replace(/^\[(.*)\]$/, "$1"), port, user };
      const where = formatAddress(address);
      const machine = machines.get(where) ?? new Machine(where, keepLinked(address, jump));
      machines.set(where, machine);
      return machine;
    },
    close: () => closer.abort(),
  };
}
