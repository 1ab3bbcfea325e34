import { lookup } from "node:dns/promises";
import { formatAddress } from "../config/address.ts";
import { type Address, KUBERNETES_RELEASES } from "../config/config.ts";
import { fileApi, httpsApi } from "../kube/https-api.ts";
import { openConnections } from "../ssh/connections.ts";
import type { OpenAccess } from "./access.ts";
import { openMirror } from "./mirror.ts";
import { releasesOn } from "./releases.ts";
import { SshHost } from "./ssh-host.ts";

/** Real nodes over SSH, and the API through the same connections unless the config names a kubeconfig. */
export const sshAccess =
  (env: NodeJS.ProcessEnv): OpenAccess =>
  (config) => {
    const connections = openConnections(config.ssh, env);
    const opened: { close(): void }[] = [connections];
    const host = (address: Address): SshHost => new SshHost(formatAddress(address), connections.to(address));
    const { kubeconfig, releases } = config;
    function kept<Api extends { close(): void }>(api: Api): Api {
      opened.unshift(api);
      return api;
    }
    return {
      host,
      releases: releasesOn(openMirror(releases)),
      mirror: (home) =>
        openMirror("url" in releases && releases.url === KUBERNETES_RELEASES ? { url: home } : releases),
      managed: kubeconfig
        ? {
            manager: () => kept(fileApi(kubeconfig)),
            api: (name, read) => kept(httpsApi(() => [{ name, open: async () => ({ kubeconfig: await read() }) }])),
            resolve: async (name) => (await lookup(name, { all: true })).map(({ address }) => address),
          }
        : undefined,
      api(through, login) {
        const endpointOf = (address: Address) => ({
          name: formatAddress(address),
          async open() {
            const own = await host(address).read(login);
            return { kubeconfig: own.kubeconfig, dial: () => connections.to(address).dial(own.host, own.port) };
          },
        });
        return kept(kubeconfig ? fileApi(kubeconfig) : httpsApi(() => through().map(endpointOf)));
      },
      close() {
        for (const one of opened) one.close();
      },
    };
  };
