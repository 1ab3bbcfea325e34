import { z } from "zod";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { Flavour } from "../flavour.ts";

/** Settings that name an image in full, which then stays as it is whatever the release. */
export const IMAGE_KEYS = ["runtime", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"].map(
  (name) => `${name}-image`,
);

const LISTS = ["cni", "ingress-controller", "disable"];

/** These hold a password, so the node says only whether they are set. Of `server` it says only the host. */
const HIDDEN = ["datastore-endpoint"];

/** The config holds the cluster's token. It is read on the node, and only these keys leave it. */
const KEYS = ["server", "data-dir", "write-kubeconfig", "system-default-registry", ...LISTS, ...HIDDEN, ...IMAGE_KEYS];

/** The variables that stand for those keys, without the flavour's prefix. The config has the last word. */
const VARIABLES = {
  URL: "server",
  DATA_DIR: "data-dir",
  DATASTORE_ENDPOINT: "datastore-endpoint",
  SYSTEM_DEFAULT_REGISTRY: "system-default-registry",
  KUBECONFIG_OUTPUT: "write-kubeconfig",
  CNI: "cni",
  INGRESS_CONTROLLER: "ingress-controller",
};

/**
 * Reads files in block YAML or JSON, each after a line `%file`, then the words of a command after `%words`. As in k3s's
 * own parser, the last value wins, `key+` appends, and a flag adds to a list and replaces anything else.
 */
const MERGE = String.raw`
function has(words, key) { return index(" " words " ", " " key " ") }
function put(key, value,   adds) {
  gsub(/["\047 \t]/, "", key)
  adds = sub(/\+$/, "", key)
  if (!has(keys, key)) return
  gsub(/["\047]|\[|\]/, "", value)
  gsub(/[ \t]*,[ \t,]*/, ",", value)
  gsub(/^[|>][-+]?|^[ \t,]+|[ \t,]+$/, "", value)
  sub(/^,/, "", value)
  if (has(hidden, key) && value != "") value = "set"
  if (key == "server") { sub(/^.*@|^[a-z]+:\/\//, "", value); sub(/(:[0-9]+)?(\/.*)?$/, "", value) }
  found[key] = adds && found[key] != "" ? found[key] "," value : value
}
function finish(   entry) {
  if (key != "") put(key, value)
  while (match(flow, /["\047]?[a-z0-9+-]+["\047]?[ \t]*:[ \t]*(\[[^]]*\]|"([^"\\]|\\.)*"|\047[^\047]*\047|[^,}"\047[ \t]*)/)) {
    entry = substr(flow, RSTART, RLENGTH)
    flow = substr(flow, RSTART + RLENGTH)
    put(substr(entry, 1, index(entry, ":") - 1), substr(entry, index(entry, ":") + 1))
  }
  key = flow = ""
}
/^%(file|words)$/ { finish(); part = $0; top = -1; next }
part == "%words" {
  if (flag != "") { put(flag, $0); flag = ""; next }
  if (!sub(/^--?/, "")) next
  name = $0
  sub(/=.*/, "", name)
  name = name == "d" ? "data-dir" : name == "s" ? "server" : name
  if (!has(keys, name)) next
  if (has(lists, name)) name = name "+"
  if (sub(/^[^=]*=/, "")) put(name, $0); else flag = name
  next
}
{ sub(/^\357\273\277/, ""); sub(/\r$/, "") }
/^[ \t]*(#|$)|^---/ { next }
flow != "" || (top < 0 && /^[ \t]*[{]/) { flow = flow " " $0; next }
{
  sub(/[ \t]+#.*/, "")
  match($0, /^ */)
  if (top < 0) top = RLENGTH
  if (RLENGTH > top || $0 ~ /^ *(- |\])/) { sub(/^ *- /, ""); value = value "," $0; next }
  finish()
  key = substr($0, 1, index($0, ":") - 1)
  value = substr($0, index($0, ":") + 1)
  sub(/^[ \t]+/, "", value)
}
END { finish(); for (key in found) if (found[key] != "") print key "=" found[key] }`;

/** Shell: prints `key=value` for the settings that upkeel needs, from what `MERGE` reads. */
export const MERGE_SETTINGS = sh`awk -v keys=${KEYS.join(" ")} -v lists=${LISTS.join(" ")} -v hidden=${HIDDEN.join(" ")} ${MERGE}`;

/**
 * Shell, on `$unit` as it is on disk, which is what its next start will get:
 *
 * - `load_environment` exports its variables, and points the program at the unit's config file.
 * - `unit_words` then prints its command, a word to a line, `config_files` its config, and `settings` the two merged.
 */
export function unitReader(flavour: Flavour): Script {
  const prefix = flavour.toUpperCase();
  const variables = [
    "RKE_INGRESS_CONTROLLER:ingress-controller",
    ...Object.entries(VARIABLES).map(([name, key]) => `${prefix}_${name}:${key}`),
  ];
  return sh`
show() { systemctl show "$unit" -p "$1" | cut -d= -f2-; }
unit_words() {
  systemctl cat "$unit" | grep -v '^\s*[#;]' | sed -e :a -e '/\\$/{N;s/\\\n/ /;ba' -e '}' | sed -n 's/^ExecStart=//p' | tail -n 1 |
    xargs -r printf '%s\n' | while IFS= read -r word; do
      if [[ $word =~ ^\$\{?([A-Za-z0-9_]+)\}?$ ]]; then echo "\${!BASH_REMATCH[1]:-}" | xargs -rn 1 printf '%s\n'; else printf '%s\n' "$word"; fi
    done
}
load_environment() {
  local line value name=${prefix}_CONFIG_FILE
  while IFS= read -r line; do
    value=\${line#*=}
    value=\${value#[\"\']}
    export "\${line%%=*}=\${value%[\"\']}"
  done < <({ show Environment | xargs -r printf '%s\n'; for file in $(show EnvironmentFiles | cut -d' ' -f1); do cat "$file" 2>/dev/null || true; echo; done; } |
    grep -E '^[A-Za-z_][A-Za-z0-9_]*=' | grep -v '^PATH=')
  # Given a log file, the program would otherwise send all that it says to that file.
  export _K3S_LOG_REEXEC_=true
  config=\${!name:-$(unit_words | sed -nE '/^(-c|--config)$/{n;p;}; s/^(-c|--config)=//p' | sed -n 1p)}
  if [[ -n $config ]]; then export "$name=$config"; else config=/etc/rancher/${flavour}/config.yaml; fi
}
config_files() { for file in "$config" "$config".d/*; do if [[ -f $file && ($file == "$config" || $file =~ \.ya?ml$) ]]; then echo "$file"; fi; done; }
settings() {
  {
    echo %file
    for pair in ${variables}; do
      value=$(printenv "\${pair%:*}") && echo "\${pair#*:}: $value"
    done
    config_files | while IFS= read -r file; do echo %file; cat "$file"; echo; done
    echo %words
    unit_words
  } | ${MERGE_SETTINGS}
}
setting() { settings | sed -n "s/^$1=//p"; }`;
}

/** By key. The items of a list are joined by commas. */
export const settingsField = z
  .string()
  .transform(
    (text): Map<string, string> =>
      new Map([...text.matchAll(/^([^=\n]+)=(.*)$/gm)].map(([, key = "", value = ""]) => [key, value])),
  );
