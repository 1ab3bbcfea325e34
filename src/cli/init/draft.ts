import { dirname, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Document } from "yaml";
import { formatAddress } from "../../config/address.ts";
import type { Address } from "../../config/config.ts";
import * as values from "../../config/values.ts";
import { readFlag } from "../flag.ts";
import type { Answers, InitOptions } from "./answers.ts";

const SCHEMA = fileURLToPath(new URL("../../../deploy/upkeel.schema.json", import.meta.url));

/** What is known of the cluster itself. */
export interface Discovery {
  hosts: readonly Address[];
  distribution?: string;
}

/** Gives the text of upkeel.yaml for a discovery. The first address's user and port hold for all the nodes. */
export function drafter(options: InitOptions, answers: Answers, home: string): (found: Discovery) => string {
  const { name, address, channel, approvers, selfApprove } = answers;
  const optional = <T>(typed: string | undefined, read: (typed: string) => T) =>
    typed === undefined ? undefined : read(typed);

  /** Relative where it lies beside the file, so that the directory can be moved to a server or into a container. */
  const path = (flag: string) => (typed: string) => {
    const full = readFlag(flag, values.localPath({ directory: process.cwd(), home }), typed);
    const inside = relative(dirname(resolve(options.config)), full);
    return inside.startsWith("../") ? full : `./${inside}`;
  };

  const jump = optional(options.jump, (typed) => readFlag("--jump", values.address, typed));
  const ssh = {
    user: address.user,
    port: address.port,
    identityFile: optional(options.identityFile, path("--identity-file")),
    passphraseEnv: optional(options.passphraseEnv, (typed) => readFlag("--passphrase-env", values.variableName, typed)),
    // The ssh program cannot hand a key over to be confirmed, so it has to find the machines in the user's own file.
    knownHosts:
      optional(options.knownHosts, path("--known-hosts")) ??
      (options.transport === "openssh" ? undefined : "./known_hosts"),
    jump: jump && formatAddress(jump),
    transport: options.transport,
  };

  return ({ hosts, distribution }) => {
    const cluster = {
      hosts: [...new Set(hosts.map(({ host }) => host))],
      distribution,
      approvers,
      selfApprove: selfApprove || undefined,
    };
    const document = new Document({ slack: { channel }, ssh, clusters: { [name]: cluster } });
    document.commentBefore = ` yaml-language-server: $schema=${SCHEMA}\n docs/configuration.md describes every key.`;
    return document.toString();
  };
}
