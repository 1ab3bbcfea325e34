import { type Script, sh } from "../runtime/shell.ts";

export interface WantedBinary {
  name: string;
  sha256: string;
  /** Left out: the file was uploaded, and only has to be checked. */
  url?: string;
}

/** Shell: leaves the file in the working directory, once it has its checksum. */
export function fetchOne({ name, sha256, url }: WantedBinary): Script {
  // The URL may hold credentials, so it stays off the command line.
  const download = url
    ? sh`printf 'url = "%s"\n' ${url} | curl -K - -fsSL --retry 3 --connect-timeout 15 --speed-limit 1024 --speed-time 60 -o ${name}`
    : sh``;
  return sh`
${download}
printf '%s  %s\n' ${sha256} ${name} | sha256sum -c - || { rm -f ${name}; exit 1; }
chmod 755 ${name}`;
}
