import { z } from "zod";
import type { ApiLogin } from "../../../hosts/access.ts";
import type { Query } from "../../../hosts/host.ts";
import { versionField } from "../../../hosts/kubelet.ts";
import { rows } from "../../../hosts/last-run.ts";
import { HOME } from "../../../hosts/layout.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import { FLAVOURS, type Flavour } from "../flavour.ts";
import { ARCHIVES } from "./program.ts";
import { settingsField, unitReader } from "./settings.ts";

/** Shell: sets `unit`, `data` and `kubeconfig`. */
const discover = (flavour: Flavour): Script => sh`${unitReader(flavour)}
unit=$({ systemctl list-units --state=active,activating --no-legend --plain ${FLAVOURS[flavour].units}
  systemctl list-unit-files --state=enabled --no-legend ${FLAVOURS[flavour].units}; } 2>/dev/null | awk 'NR == 1 { print $1 }')
if [[ -z $unit ]]; then echo "no systemd unit of "${FLAVOURS[flavour].title}" is running or enabled here" >&2; exit 1; fi
load_environment
merged=$(settings)
data=$(echo "$merged" | sed -n 's/^data-dir=//p' | grep . || echo /var/lib/rancher/${flavour})
data=\${data%/}
kubeconfig=$(echo "$merged" | sed -n 's/^write-kubeconfig=//p' | grep . || echo /etc/rancher/${flavour}/${flavour}.yaml)`;

export const apiLogin = (flavour: Flavour): Query<ApiLogin> => ({
  kind: "api-login",
  params: { flavour },
  script: sh`${discover(flavour)}
if [[ ! -s $kubeconfig ]]; then echo "this is not a server: it has no $kubeconfig" >&2; exit 1; fi
endpoint=$(sed -n 's#^ *server: *https://##p' "$kubeconfig" | sed -n 1p)
field kubeconfig "$(cat "$kubeconfig")"
field host "$(echo "\${endpoint%:*}" | tr -d '[]')"
field port "\${endpoint##*:}"`,
  schema: z.object({ kubeconfig: z.string(), host: z.string(), port: z.coerce.number() }),
});

const machineSchema = z.object({
  hostname: z.string(),
  machineId: z.string(),
  unit: z.string(),
  binary: z.string(),
  dataDir: z.string(),
  kubeconfig: z.string(),
  /** The version of the program on disk. */
  installed: versionField,
  install: z.enum(["file", "rpm"]),
  writable: z.stringbool(),
  settings: settingsField,
  /** The config files that were changed after the service last started. */
  edited: rows,
  /** The names of the release's image archives in agent/images. */
  archives: rows,
  zstd: z.stringbool().default(false),
  archivesKb: z.coerce.number(),
  sqlite: z.stringbool(),
  /** The size of etcd's data, or of SQLite's. */
  storeKb: z.coerce.number(),
  /** Whether Rancher provisioned the machine, and so rewrites its config and version. */
  byRancher: z.stringbool(),
  /** Those of the programs that jobs use which the node lacks. */
  lacks: rows,
  freeKb: z.coerce.number(),
  dataFreeKb: z.coerce.number(),
  dataSizeKb: z.coerce.number(),
});

export type Machine = z.infer<typeof machineSchema>;

export const machine = (flavour: Flavour): Query<Machine> => ({
  kind: "machine",
  params: { flavour },
  script: sh`${discover(flavour)}${ARCHIVES}
whether() { "$@" &>/dev/null && echo true || echo false; }
binary=$(readlink -f "$(type -P "$(unit_words | sed -n 1p)")")
install=$(rpm -qf "$binary" &>/dev/null && echo rpm || echo file)
started=$(date -d "$(TZ=UTC show ExecMainStartTimestamp | grep . || echo now)" +%s)
field hostname "$(uname -n)"
field machineId "$(cat /etc/machine-id)"
field unit "$unit"
field binary "$binary"
field dataDir "$data"
field kubeconfig "$kubeconfig"
field installed "$([[ \${binary##*/} == ${flavour}* ]] && "$binary" --version 2>/dev/null)"
field install "$install"
field writable "$(whether test -w "\${binary%/*}")"
field settings "$merged"
field edited "$(config_files | while IFS= read -r file; do (($(stat -Lc %Y "$file") <= started)) || echo "$file"; done)"
field archives "$(archives_in "$data/agent/images")"
field zstd "$(whether command -v zstd)"
field archivesKb "$(cd "$data/agent/images" 2>/dev/null && du -kc /dev/null $(archives_in .) | tail -n 1 | cut -f1)"
field sqlite "$(whether test -s "$data/server/db/state.db")"
field storeKb "$(du -skc "$data"/server/db/{etcd,state.db*} 2>/dev/null | tail -n 1 | cut -f1)"
field byRancher "$(systemctl is-active -q rancher-system-agent && echo true || whether test -e "$config.d/50-rancher.yaml")"
field lacks "$(for name in curl flock sha256sum systemd-run awk find xargs tar gzip; do command -v $name >/dev/null || echo $name; done
  [[ $install == file ]] || type -P dnf yum | grep -q . || echo dnf)"
field freeKb "$(df -Pk ${HOME} /var/lib 2>/dev/null | awk 'NR == 2 { print $4 }')"
field dataFreeKb "$(df -Pk "$data" | awk 'NR == 2 { print $4 }')"
field dataSizeKb "$(df -Pk "$data" | awk 'NR == 2 { print $3 + $4 }')"`,
  schema: machineSchema,
});
