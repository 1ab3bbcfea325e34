import { formatAddress } from "../config/address.ts";
import type { Address } from "../config/config.ts";
import { fileApi, httpsApi } from "../kube/https-api.ts";
import { openConnections } from "../ssh/connections.ts";
import type { OpenAccess } from "./access.ts";
import { openReleases } from "./releases.ts";
import { SshHost } from "./ssh-host.ts";

/** Real nodes over SSH, and the API through the same connections unless the config names a kubeconfig. */
export const sshAccess =
  (env: NodeJS.ProcessEnv): OpenAccess =>
  (config) => {
    const connections = openConnections(config.ssh, env);
    const opened: { close(): void }[] = [connections];
    const host = (address: Address): SshHost => new SshHost(formatAddress(address), connections.to(address));
    return {
      host,
      releases: openReleases(config.releases),
      api(through, login) {
        const endpointOf = (address: Address) => ({
          name: formatAddress(address),
          async open() {
            const own = await host(address).read(login);
            return { kubeconfig: own.kubeconfig, dial: () => connections.to(address).dial(own.host, own.port) };
          },
        });
        const api = config.kubeconfig ? fileApi(config.kubeconfig) : httpsApi(() => through().map(endpointOf));
        opened.unshift(api);
        return api;
      },
      close() {
        for (const one of opened) one.close();
      },
    };
  };
