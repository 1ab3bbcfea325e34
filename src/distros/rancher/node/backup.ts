import type { Job } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { seal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { ARCHIVES, SHARE } from "./program.ts";
import { unitReader } from "./settings.ts";

/** What a snapshot is useless without: the CAs, the keys to its Secrets, and the token that its copies of those are locked with. */
const TRUST = [
  "token",
  "cred/encryption-config.json",
  "tls/service.key",
  ...["server-ca", "client-ca", "request-header-ca", "etcd/server-ca", "etcd/peer-ca"].map((name) => `tls/${name}.crt`),
];

/** Fails if a CA, an encryption key or the token is not as it was at the backup. */
export const checkTrust = ({ backup }: Layout): Script =>
  sh`{ [[ ! -s ${backup(0)}/trust ]] || sha256sum --quiet -c ${backup(0)}/trust; }`;

/** The config is kept for those who mend by hand. No rollback puts it back, since it may be what the operator mended. */
export function backUp(layout: Layout, node: PlannedNode, round: number, version: string, basis?: string): Job {
  const directory = layout.backup(round);
  const { flavour, binary, dataDir } = node;
  return {
    kind: "back-up",
    params: { directory, round, version, basis },
    script: sh`${unitReader(flavour)}${ARCHIVES}${SHARE}
if [[ -e ${directory}/SHA256SUMS ]]; then echo "This backup was finished earlier, and is never replaced."; exit 0; fi
[[ $(${binary} --version) == *" "${version}" "* ]] || { echo ${`${binary} is no longer ${version}, so there would be no way back.`}; exit 1; }
unit=${node.unit}
load_environment
rm -rf ${directory}
mkdir -p ${directory}/{files,bin,runtime}
cd ${directory}
${basis ? sh`printf '%s\n' ${basis} >basis.json` : sh``}
cp --reflink=auto ${binary} bin/${flavour}
for file in "$(dirname ${binary})"/rke2-killall.sh; do if [[ -f $file ]]; then cp "$file" bin; fi; done
for name in $(archives_in ${dataDir}/agent/images); do share ${dataDir}/agent/images/"$name" "$name"; done
if [[ ${flavour} == rke2 && -L ${dataDir}/bin ]]; then
  runtime=$(dirname "$(readlink -f ${dataDir}/bin)")
  share "$runtime" "runtime/\${runtime##*/}"
fi
for path in /etc/rancher/{${flavour},node} $(config_files) $(show FragmentPath) $(show DropInPaths) $(show EnvironmentFiles | cut -d' ' -f1) \
  ${dataDir}/{agent/pod-manifests,server/token,server/tls,server/cred,server/db/etcd/name}; do
  if [[ -e $path ]]; then cp -af --parents "$path" files; fi
done
for file in ${TRUST}; do if [[ -f ${dataDir}/server/$file ]]; then sha256sum ${dataDir}/server/"$file"; fi; done >trust
${seal(directory)}`,
  };
}
