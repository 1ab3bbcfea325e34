import { type Script, sh } from "../runtime/shell.ts";

/**
 * Shell, on the kubelet's unit as it is on disk, which is what its next start will get:
 *
 * - `unit_settings` prints its settings, drop-ins last, one to a line.
 * - `flag_files` lists the files that can hold its flags.
 * - `kubelet_args` prints its arguments, each ended by a NUL. systemd itself expands the variables.
 */
export const KUBELET_FLAGS = sh`
unit_files() {
  systemctl show kubelet -p FragmentPath | cut -d= -f2-
  { ls -d {/etc,/run,/usr/local/lib,/usr/lib}/systemd/system/kubelet.service.d/*.conf 2>/dev/null || true; } |
    awk -F/ '!seen[$NF]++ { print $NF, $0 }' | sort | cut -d' ' -f2-
}
unit_settings() { for file in $(unit_files); do cat "$file"; echo; done | grep -v '^\s*[#;]' | sed -e :a -e '/\\$/{N;s/\\\n/ /;ba' -e '}'; }
flag_files() {
  for file in $(unit_files) $(unit_settings | sed -n 's/^EnvironmentFile=-\?//p'); do if [[ -f $file ]]; then echo "$file"; fi; done
}
kubelet_args() {
  local settings=() words=() line
  while read -r line; do settings+=(-p "$line"); done < <(unit_settings | grep -E '^Environment(File)?=')
  mapfile -t words < <(unit_settings | sed -n 's/^ExecStart=//p' | tail -n 1 | xargs printf '%s\n' | tail -n +2)
  systemd-run --quiet --collect --wait --pipe "\${settings[@]}" "$(type -P printf)" '%s\0' "\${words[@]}"
}`;

/** A sed expression that takes `--name=value` or `--name value` out, and leaves a longer flag of the same beginning. */
export const withoutFlags = (names: readonly string[]): string =>
  `/^\\s*#/!s/ ?--(${names.join("|")})[= ][^ "'\\\\]*//g`;

/** Shell: prints the files that still hold one of these flags. */
export const filesWithFlags = (names: readonly string[]): Script =>
  sh`{ grep -lE ${`^[^#]*--(${names.join("|")})[= ]`} $(flag_files) || true; }`;
