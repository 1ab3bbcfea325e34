import { connect } from "node:net";
import { userInfo } from "node:os";
import { addAbortSignal, type Duplex } from "node:stream";
import { Client, type ClientErrorExtensions } from "ssh2";
import type { SshConfig } from "../config/config.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { jumpForbidden, loginRefused, unreachable } from "./failures.ts";
import { type Identity, loadIdentity } from "./identity.ts";
import { readKnownHost } from "./known-hosts.ts";
import { CONNECT_TIMEOUT, formatAddress, SILENCE_TIMEOUT, type Transport } from "./link.ts";
import { Ssh2Link } from "./ssh2-link.ts";

function loginFailure(where: string, identity: Identity, error: Error & ClientErrorExtensions): UpkeelError {
  if (error.level === "client-authentication" || /Too many authentication failures/.test(error.message)) {
    return loginRefused(where, identity.name);
  }
  if (error.level === "agent") {
    return new UpkeelError("ssh-identity", `Could not use the SSH agent for ${where}: ${error.message}.`, {
      fix: "Check SSH_AUTH_SOCK, or set ssh.identityFile.",
    });
  }
  if (/no matching/.test(error.message)) {
    return new UpkeelError("ssh-algorithms", `Could not agree on algorithms with ${where}: ${error.message}.`, {
      fix: "Set `ssh.transport: openssh`.",
    });
  }
  // When every address of a name fails, Node's error has a code but no message.
  return unreachable(where, error.message || ("code" in error ? String(error.code) : error.name));
}

async function openSocket(host: string, port: number, jump: Ssh2Link | undefined): Promise<Duplex> {
  if (!jump) return connect({ host, port, noDelay: true });
  const stream = await jump.forward(host, port);
  if (stream === "forbidden") throw jumpForbidden(jump.where, formatAddress({ host, port }));
  return stream;
}

/** SSH within this process. */
export function ssh2Transport(ssh: SshConfig, env: NodeJS.ProcessEnv): Transport<Ssh2Link> {
  return {
    async connect(address, jump, signal) {
      const { host, port = 22, user = userInfo().username } = address;
      const where = formatAddress({ ...address, user });
      const identity = await loadIdentity(ssh, env);
      const known = await readKnownHost(ssh.knownHosts, host, port);
      const socket = await openSocket(host, port, jump);
      const client = new Client();
      return new Promise((resolve, reject) => {
        let objection: UpkeelError | undefined;
        const fail = (error: Error) => {
          reject(objection ?? loginFailure(where, identity, error));
          socket.destroy();
        };
        client
          .on("error", fail)
          .on("close", () => fail(new Error("the connection was closed during the login")))
          .on("ready", () => resolve(new Ssh2Link(where, client, socket)))
          .connect({
            ...identity.credentials,
            sock: socket,
            username: user,
            readyTimeout: CONNECT_TIMEOUT,
            keepaliveInterval: SILENCE_TIMEOUT / 4,
            keepaliveCountMax: Number.POSITIVE_INFINITY,
            algorithms: { serverHostKey: known.algorithms },
            // Never async: ssh2 takes any promise for a yes.
            hostVerifier: (key: Buffer): boolean => {
              objection = known.objection(key);
              return objection === undefined;
            },
          });
        addAbortSignal(signal, socket);
      });
    },
  };
}
