import { z } from "zod";
import type { Job, Query } from "../../../hosts/host.ts";
import { PATH_OF } from "../../../hosts/kubelet.ts";
import { KUBELET_FLAGS } from "../../../hosts/kubelet-flags.ts";
import { BINARIES } from "../../../hosts/releases.ts";
import { type Script, sh } from "../../../runtime/shell.ts";

/** What sealos puts on every node. */

const DATA = "/var/lib/sealos/data";

const SHIM_CONFIG = "/etc/image-cri-shim.yaml";

const OLD_CRI = "^version:.*v1alpha2";

export const rootfsOf = (name: string): string => `${DATA}/${name}/rootfs`;

/** Shell: `registry_setting KEY` reads one line of a file that also holds the registry's password. */
export const registrySettings = (rootfs: string | Script): Script => sh`
registry_setting() { { sed -n "s/^$1: *//p" ${rootfs}/etc/registry.yml 2>/dev/null || true; } | tr -d "\"'\r"; }
registry_data=$(registry_setting data | grep . || echo /var/lib/registry)`;

const schema = z.object({
  /** The name that sealos has for the cluster. Empty on a node that it did not set up. */
  name: z.string(),
  /** The embedded registry's address. */
  hub: z.string().regex(/^[\w.-]+:\d+$/),
  /** Whether the registry's data is on this node. */
  servesRegistry: z.stringbool(),
  hasSealos: z.stringbool(),
  hasOpenssl: z.stringbool(),
  /** Whether image-cri-shim is set to CRI v1alpha2. */
  oldShim: z.stringbool(),
  /** The files in which sealos has cut `--container-runtime-endpoint` down to `-endpoint`. */
  mangled: z.string(),
});

export type Installation = z.infer<typeof schema>;

export const installation: Query<Installation> = {
  kind: "sealos-installation",
  params: {},
  script: sh`${KUBELET_FLAGS}
whether() { if "$@" &>/dev/null; then echo true; else echo false; fi; }
rootfs=$(ls -dt ${DATA}/*/rootfs/bin 2>/dev/null | sed -n '1s#/bin$##p')
${registrySettings(sh`"$rootfs"`)}
field name "$(echo "$rootfs" | awk -F/ 'NF { print $(NF - 1) }')"
field hub "$(registry_setting domain | grep . || echo sealos.hub):$(registry_setting port | grep . || echo 5000)"
field servesRegistry "$(whether test -d "$registry_data/docker/registry/v2")"
field hasSealos "$(whether command -v sealos)"
field hasOpenssl "$(whether command -v openssl)"
field oldShim "$(whether grep ${OLD_CRI} ${SHIM_CONFIG})"
field mangled "$(grep -lE '^([^#]*[ "=])?-endpoint=' $(flag_files) /dev/null | xargs)"`,
  schema,
};

/** The shim of sealos before 4.2 serves the one CRI version that its config names, and kubelets from 1.26 speak only v1. */
export const SHIM_TO_V1 = sh`
if grep -qs ${OLD_CRI} ${SHIM_CONFIG}; then
  sed -i --follow-symlinks ${`/${OLD_CRI}/s/v1alpha2/v1/`} ${SHIM_CONFIG}
  systemctl restart image-cri-shim
fi`;

/** Shell: `stale_binaries` lists those in the node's copy of the rootfs that are not the ones installed. */
const staleBinaries = (rootfs: string): Script => sh`${PATH_OF}
stale_binaries() {
  for name in ${BINARIES}; do
    if [[ -d ${rootfs}/bin && -n $(path_of $name) ]] && ! cmp -s "$(path_of $name)" ${rootfs}/bin/$name; then echo $name; fi
  done
}`;

/** sealos's scripts install from the rootfs, and must not bring another version back. */
export const alignRootfs = (rootfs: string): Job => ({
  kind: "align-rootfs",
  params: { rootfs },
  script: sh`${staleBinaries(rootfs)}
for name in $(stale_binaries); do
  install -m 755 "$(path_of $name)" ${rootfs}/.upkeel
  mv -f ${rootfs}/.upkeel ${rootfs}/bin/$name
done`,
});

export const staleInRootfs = (rootfs: string): Query<string> => ({
  kind: "stale-in-rootfs",
  params: { rootfs },
  script: sh`${staleBinaries(rootfs)}
field stale "$(stale_binaries | xargs)"`,
  schema: z.object({ stale: z.string() }).transform(({ stale }) => stale),
});
