import type { RequestOptions } from "node:https";
import { parse } from "yaml";
import { z } from "zod";
import { messageOf, UpkeelError } from "../runtime/errors.ts";

export interface Credentials {
  server: URL;
  /** The kubeconfig names a proxy, which the agent in `options` goes through. */
  proxied: boolean;
  /** TLS settings and headers. Asked for each request, since a plugin's token expires. */
  options(): Promise<RequestOptions>;
}

const entries = z.array(z.record(z.string(), z.unknown())).nullish();
const Document = z.looseObject({ clusters: entries, users: entries });
const LOCAL_KEYS = ["exec", "auth-provider", "token-file", "client-certificate", "client-key", "certificate-authority"];

/** The first setting that would read a file or run a program on this machine. */
function localSetting({ clusters, users }: z.infer<typeof Document>): string | undefined {
  const settings = [...(clusters ?? []), ...(users ?? [])].flatMap(({ cluster, user }) => [cluster, user]);
  return LOCAL_KEYS.find((key) => settings.some((setting) => setting instanceof Object && key in setting));
}

/**
 * Only a kubeconfig from this machine, which comes with its `directory`, may name files and plugins: one from a node
 * must not reach into the bot. Parsers quote the text that they stumble on, so their errors are dropped.
 */
export async function parseCredentials(name: string, text: string, directory?: string): Promise<Credentials> {
  const unusable = (problem: string) =>
    new UpkeelError("kubeconfig", `The kubeconfig of ${name} ${problem}.`, { fix: "Check it with kubectl." });
  const { KubeConfig } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  let local: string | undefined;
  try {
    const document = Document.parse(parse(text, { logLevel: "error" }));
    local = directory === undefined ? localSetting(document) : undefined;
    if (!local) config.loadFromString(JSON.stringify(document));
  } catch {
    throw unusable("is not valid");
  }
  if (local) throw unusable(`uses \`${local}\`, but may only hold its credentials inline`);
  if (directory !== undefined) config.makePathsAbsolute(directory);

  const cluster = config.getCurrentCluster();
  if (!cluster || !config.getCurrentUser()) throw unusable("has no current-context with a cluster and a user");
  if (!cluster.server.startsWith("https://") || !URL.canParse(cluster.server)) throw unusable("has no https:// server");
  return {
    server: new URL(cluster.server),
    proxied: !!cluster.proxyUrl,
    async options() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options).catch((error) => {
        const reason = error instanceof SyntaxError ? "its plugin printed no JSON" : messageOf(error).trim();
        throw unusable(`gave no credentials: ${reason}`);
      });
      return options;
    },
  };
}
