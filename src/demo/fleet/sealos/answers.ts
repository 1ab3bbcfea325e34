import { z } from "zod";
import { BINARIES } from "../../../hosts/releases.ts";
import { type Answer, fieldsFor } from "../queries.ts";
import { digestOf } from "../releases.ts";
import { CLUSTERFILE, HUB, type Installation } from "./installation.ts";

/** Signed by a key that was thrown away. It lasts until 2126. */
const LONG_LIVED = `-----BEGIN CERTIFICATE-----
MIIBJDCB16ADAgECAhQOBlGh25hH8w52TpkSjkG4Ns5IkDAFBgMrZXAwGTEXMBUG
A1UEAwwOa3ViZS1hcGlzZXJ2ZXIwIBcNMjcwMTAyMTI0NjU1WhgPMjEyNjEyMDkx
MjQ2NTVaMBkxFzAVBgNVBAMMDmt1YmUtYXBpc2VydmVyMCowBQYDK2VwAyEAbP/0
EL0IhR7I2/fzGfBDnUj2u5znhMMDZXojlCE9eY2jLzAtMAwGA1UdEwEB/wQCMAAw
HQYDVR0OBBYEFHVYx8Anl/SMygarXAWtdtiKfwxOMAUGAytlcANBAJBhrFfqfj5d
D7e3lst5tkTvUUb8oNDdQeD2JlVyNFhpQ80FEI4jH6VtxVBwDzY3NRmulasftD8k
LeBRSqmMKwE=
-----END CERTIFICATE-----`;

const DROP_IN = "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf";

const text = (value: unknown): string => z.string().parse(value);

export const sealosAnswers = (sealos: Installation): Record<string, Answer> => ({
  machine: (machine, params, world) => ({
    ...fieldsFor({ ...world, distribution: { name: "kubeadm" } }, machine, "machine", params),
    setUpBy: sealos.on(machine).name ? "sealos" : "",
    kubeletFlags: sealos.on(machine).flags.join("\n"),
  }),
  "files-with-flags"(machine, params) {
    const names = z.array(z.string()).parse(params.names);
    return { files: sealos.on(machine).flags.some((flag) => names.includes(flag)) ? DROP_IN : "" };
  },
  certificates: (machine) => ({
    certificates: sealos.on(machine).longLived ? `@/etc/kubernetes/pki/apiserver.crt\n${LONG_LIVED}` : "",
  }),
  "sealos-installation"(machine) {
    const { name = "", clusterImages, hasOpenssl, shim, mangled = "" } = sealos.on(machine);
    const servesRegistry = machine.name === sealos.registry.node;
    return { name, hub: HUB, servesRegistry, hasSealos: !!clusterImages, hasOpenssl, oldShim: shim !== "v1", mangled };
  },
  clusterfile(machine, { path }) {
    const file = path === CLUSTERFILE ? sealos.on(machine).clusterfile : undefined;
    if (file === "unreadable") return { rootfs: "" };
    return {
      rootfs: file && `${file.image} ${file.version} ${file.others} ${file.mountPoint}`,
      patches: file?.patches,
    };
  },
  "held-cluster-images": (machine) => ({ images: sealos.on(machine).clusterImages?.join("\n") }),
  "cluster-image-refusal": (_, { image }) => ({ refusal: sealos.refusalOf(text(image)) ?? "" }),
  "cluster-image-sums": ({ directories, arch }, { directory, version }) => ({
    sums: directories.has(text(directory))
      ? BINARIES.map((name) => `${digestOf(text(version), arch, name)}  ${name}`).join("\n")
      : undefined,
  }),
  "registry-gap": ({ directories }, { directory }) => ({
    gap: directories.has(text(directory)) ? undefined : "nothing was loaded",
  }),
  "stale-in-rootfs": (machine) => ({
    stale: sealos.on(machine).rootfs === machine.files.kubelet ? "" : BINARIES.join(" "),
  }),
  "outdated-identities": (machine) => ({
    outdated: sealos.on(machine).oldIdentities ? "apiserver-kubelet-client admin.conf" : "",
  }),
});
