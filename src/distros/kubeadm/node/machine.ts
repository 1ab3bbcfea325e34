import { z } from "zod";
import { imageVersion, oldest } from "../../../facts/version.ts";
import type { ApiLogin } from "../../../hosts/access.ts";
import type { Query } from "../../../hosts/host.ts";
import { PATH_OF, versionField } from "../../../hosts/kubelet.ts";
import { KUBELET_FLAGS } from "../../../hosts/kubelet-flags.ts";
import { DETECT_INSTALL, installSchema } from "../../../hosts/packages.ts";
import { sh } from "../../../runtime/shell.ts";
import { STATIC_PODS } from "./static-pods.ts";

export const apiLogin: Query<ApiLogin> = {
  kind: "api-login",
  params: {},
  script: sh`${STATIC_PODS}
if [[ ! -s /etc/kubernetes/admin.conf ]]; then
  echo "this is not a kubeadm control-plane node: it has no /etc/kubernetes/admin.conf" >&2
  exit 1
fi
# With its manifest moved aside the API server is merely down, and the default address says so.
endpoint=$(api_endpoint | grep . || echo 127.0.0.1:6443)
field kubeconfig "$(cat /etc/kubernetes/admin.conf)"
field host "$(echo "\${endpoint%:*}" | tr -d '[]')"
field port "\${endpoint##*:}"`,
  schema: z.object({ kubeconfig: z.string(), host: z.string(), port: z.coerce.number() }),
};

/** Shell: the fields that `manifestFields` parses. */
export const MANIFEST_FIELDS = sh`
field images "$(for name in kube-apiserver kube-controller-manager kube-scheduler; do image_of $name; done)"
field etcdImage "$(image_of etcd)"`;

export const manifestFields = {
  /** The versions in the manifests of the API server, controller manager and scheduler. */
  images: z.string().transform((text) => text.split("\n").flatMap((image) => imageVersion(image) ?? [])),
  etcdImage: z.string().transform(imageVersion),
};

const machineSchema = z
  .object({
    ...manifestFields,
    hostname: z.string(),
    machineId: z.string(),
    install: installSchema,
    kubelet: versionField,
    kubeletConfig: z.string(),
    /** The names of the flags in the kubelet's unit and environment files. */
    kubeletFlags: z
      .string()
      .default("")
      .transform((text) => text.split("\n")),
    criSocket: z.string(),
    /** Those of the programs that jobs use which the node lacks. */
    lacks: z.string().transform((text) => text.split(/\s+/).filter(Boolean)),
    freeKb: z.coerce.number(),
    sizeKb: z.coerce.number().default(0),
    /** Where kubeadm keeps its copies of etcd's data. */
    etcFreeKb: z.coerce.number().default(Number.POSITIVE_INFINITY),
    etcdKb: z.coerce.number(),
    hasPatches: z.stringbool(),
    /** The tool that set the node up, if it keeps its own record of the version. */
    setUpBy: z.string(),
  })
  .transform((machine) => ({ ...machine, controlPlane: machine.images.length ? oldest(machine.images) : undefined }));

export type Machine = z.infer<typeof machineSchema>;

export const machine = (patches: string | undefined): Query<Machine> => ({
  kind: "machine",
  params: { patches },
  script: sh`${STATIC_PODS}${PATH_OF}${KUBELET_FLAGS}${MANIFEST_FIELDS}
field kubeletFlags "$(cat $(flag_files) | grep -v '^\s*#' | grep -oE -- '--[a-z0-9-]+' | cut -c3- | sort -u)"
field hostname "$(uname -n)"
field machineId "$(cat /etc/machine-id)"
field install "$(${DETECT_INSTALL})"
field kubelet "$("$(path_of kubelet)" --version 2>/dev/null)"
field kubeletConfig "$(cat /var/lib/kubelet/config.yaml 2>/dev/null)"
field criSocket "$(sed -n 's/^containerRuntimeEndpoint: *//p' /var/lib/kubelet/instance-config.yaml 2>/dev/null | tr -d \"\')"
field lacks "$(for name in curl flock sha256sum systemd-run awk find xargs; do command -v $name >/dev/null || echo $name; done; type -P crictl ctr | grep -q . || echo crictl)"
field freeKb "$(df -Pk /var/lib/upkeel /var/lib 2>/dev/null | awk 'NR == 2 { print $4 }')"
field sizeKb "$(df -Pk /var/lib/kubelet | awk 'NR == 2 { print $3 + $4 }')"
field etcFreeKb "$(df -Pk /etc/kubernetes/tmp /etc/kubernetes 2>/dev/null | awk 'NR == 2 { print $4 }')"
field etcdKb "$(data=$(flag etcd data-dir); [[ -z $data ]] || du -sk "$data" | cut -f1)"
field hasPatches "$([[ -d ${patches ?? ""} ]] && echo true || echo false)"
field setUpBy "$([[ -d /var/lib/sealos/data ]] && echo sealos)"`,
  schema: machineSchema,
});

/** Enough to see that kubeadm did its work: the manifests, and whether the kubelet's config is newer than a file. */
export const kubeadmTraces = (since: string): Query<{ images: string[]; configWritten: boolean }> => ({
  kind: "kubeadm-traces",
  params: { since },
  script: sh`${STATIC_PODS}${MANIFEST_FIELDS}
field configWritten "$([[ /var/lib/kubelet/config.yaml -ot ${since} ]] && echo false || echo true)"`,
  schema: z.object({ images: manifestFields.images, configWritten: z.stringbool() }),
});
