import { z } from "zod";
import type { Job, Query } from "../../../hosts/host.ts";
import { filesWithFlags, KUBELET_FLAGS, withoutFlags } from "../../../hosts/kubelet-flags.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { SANDBOXED } from "../../../hosts/sandbox.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import { COMPONENTS, generateManifests, type ManifestSource } from "./generate.ts";
import { imageList } from "./upgrade.ts";

/** How a component says that it will never start with what it was given. Whatever else it misses, the sandbox hid. */
const REFUSAL = [
  "unknown (shorthand )?flag",
  "flag needs an argument",
  'invalid argument .* for "-',
  "unrecognized feature gate",
  "feature is locked to",
  "cannot set feature gate",
  '(admission-plugins? |plugin )"[^"]*" is unknown',
  "failed to (load|validate|decode) kubelet config",
  "invalid (kubelet )?configuration: (invalid|[a-zA-Z]+ \\(--)",
].join("|");

/** How a kubelet with sound flags and config ends in the sandbox. */
const SANDBOX_ONLY = "failed to construct kubelet dependencies|failed to run Kubelet";

const directoryOf = (layout: Layout, version: string): string => `${layout.staged(version)}.dry`;

/** Shell: `gap TEXT` notes what could not be tried. `try NAME COMMAND…` fails the job if the component refuses to start. */
const TRY = sh`${SANDBOXED}
gap() { echo "$1" | tee -a gaps.new; }
try() {
  local status=0
  # It gets a second past its first words, by when it has read its flags. Then, or sooner, its sandbox ends with it.
  sandboxed 60 bash -c '"$@" >/tmp/said 2>&1 & pid=$!; until [[ -s /tmp/said ]] || ! kill -0 $pid 2>/dev/null; do sleep 0.05; done
    for i in {1..20}; do kill -0 $pid 2>/dev/null && sleep 0.05; done; head -c 200000 /tmp/said' try "\${@:2}" >said 2>&1 || status=$?
  if grep -iE ${REFUSAL} said | grep -v '^ ' >refusal; then
    echo "--- $1"
    sed "s/^/$1: /" refusal | cut -c 1-1500 | sed -n 1,5p
    exit 1
  fi
  if ((status)) || [[ ! -s said ]] || grep -qE '^(try|bash): line' said; then gap "$1 could not be dry-started (status $status): $(head -n 1 said)"; else echo "$1 accepts its flags"; fi
}`;

const tryKubelet = (binary: string, config: string, dropped: readonly string[]): Script => sh`${KUBELET_FLAGS}
printf '%s\n' ${config} >kubelet.yaml
if kubelet_args >args; then
  ${dropped.length ? sh`tr '\0' ' ' <args | sed -E ${withoutFlags(dropped)} | xargs printf '%s\0' >args.new && mv args.new args` : sh``}
  args=()
  while IFS= read -rd '' word; do args+=("$word"); done <args
  try kubelet ${binary} "\${args[@]}" --config "$PWD/kubelet.yaml" --kubeconfig= --bootstrap-kubeconfig= --root-dir /tmp/root \
    --cert-dir /tmp/pki --container-runtime-endpoint unix:///tmp/none.sock
  if other=$(grep -E '"command failed"|^Error:' said | grep -vE ${SANDBOX_ONLY}); then gap "the kubelet stopped early: \${other:0:300}"; fi
else
  gap "the kubelet's flags could not be read from its unit"
fi`;

const tryControlPlane = (layout: Layout, version: string, source: ManifestSource): Script => sh`
${generateManifests(sh`${layout.staged(version)}/kubeadm`, source)}
if ! generate >manifests 2>said; then
  if grep -iE ${REFUSAL} said; then exit 1; fi
  gap "the ${version} manifests could not be generated: $(grep -v '^\s*$' said | tail -n 2 | head -n 1)"
else
  for name in ${COMPONENTS.slice(1)}; do
    mkdir -p image
    ctr -n k8s.io images unmount --rm "$PWD/image" &>/dev/null || true
    if ! ctr -n k8s.io images mount "$(grep "/$name:" ${imageList(layout, version)})" "$PWD/image" &>said; then
      gap "$name could not be taken from its image, which takes containerd's ctr: $(tail -n 1 said)"
      continue
    fi
    cp image/usr/local/bin/$name . || true
    ctr -n k8s.io images unmount --rm "$PWD/image" >/dev/null
    mapfile -t args < <(sed -n "/^    - $name$/,/^    [a-z]/s/^    - ['\"]\?\(--[^'\"]*\)['\"]\?$/\1/p" manifests)
    if ((\${#args[@]})); then try $name "$PWD/$name" "\${args[@]}"; else gap "$name has no flags in its manifest"; fi
    rm -f $name
  done
fi`;

/** kubeadm's preflight migrates the Corefile from the CoreDNS that runs to its own, and knows no way down. */
const tryCoreDns = (kubeadm: string, version: string, running: string): Script => sh`
ships=$(${kubeadm} config images list --kubernetes-version ${version} | sed -n 's/.*coredns:v\?//p')
if [[ $(printf '%s\n' "$ships" ${running} | sort -V | tail -n 1) != "$ships" ]]; then
  echo "[ERROR CoreDNSMigration]: CoreDNS will not be upgraded: cannot migrate up to '$ships' from '"${running}"'"
  exit 1
fi`;

export interface DryStart {
  version: string;
  /** Where the node's kubelet goes to this version: the config that it will get, and the flags that the plan drops. */
  kubelet?: { config: string; dropped: readonly string[] };
  /** Where its control plane does. */
  controlPlane?: ManifestSource;
  /** The CoreDNS that runs, where kubeadm is to migrate it. */
  coreDns?: string;
}

/** Has the target binaries judge the flags and config that they will be given. */
export function dryStart(layout: Layout, { version, kubelet, controlPlane, coreDns }: DryStart): Job {
  const directory = directoryOf(layout, version);
  return {
    kind: "dry-start",
    params: { directory, version, kubelet: !!kubelet, controlPlane: !!controlPlane },
    script: sh`${TRY}
mkdir -p ${directory}
cd ${directory}
rm -f gaps
: >gaps.new
${kubelet ? tryKubelet(`${layout.staged(version)}/kubelet`, kubelet.config, kubelet.dropped) : sh``}
${controlPlane ? tryControlPlane(layout, version, controlPlane) : sh``}
${coreDns ? tryCoreDns(`${layout.staged(version)}/kubeadm`, version, coreDns) : sh``}
mv gaps.new gaps`,
  };
}

/** What a dry start could not try, or undefined if it did not finish. */
export const dryStartGaps = (layout: Layout, version: string): Query<string | undefined> => ({
  kind: "dry-start-gaps",
  params: { directory: directoryOf(layout, version) },
  script: sh`if gaps=$(cat ${directoryOf(layout, version)}/gaps 2>/dev/null); then field gaps "$gaps"; fi`,
  schema: z.object({ gaps: z.string().optional() }).transform(({ gaps }) => gaps),
});

export const dropFlags = (names: readonly string[]): Job => ({
  kind: "drop-flags",
  params: { names },
  script: sh`${KUBELET_FLAGS}
for file in $(${filesWithFlags(names)}); do
  echo "Editing $file"
  sed -i --follow-symlinks -E ${withoutFlags(names)} "$file"
done`,
});

export const filesStillWithFlags = (names: readonly string[]): Query<string> => ({
  kind: "files-with-flags",
  params: { names },
  script: sh`${KUBELET_FLAGS}
field files "$(${filesWithFlags(names)})"`,
  schema: z.object({ files: z.string() }).transform(({ files }) => files),
});
