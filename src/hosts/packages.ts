import { z } from "zod";
import { minorOf } from "../facts/version.ts";
import { type Script, sh } from "../runtime/shell.ts";
import { USE_PROXY } from "./binaries.ts";
import type { Job } from "./host.ts";
import { checkSeal, seal } from "./sealed.ts";

/** How a node's kubelet was installed. */
export const installSchema = z.enum(["binary", "apt", "dnf"]);
export type Install = z.infer<typeof installSchema>;
export type PackageManager = Exclude<Install, "binary">;

/** Shell: prints the node's `Install`. Needs `path_of`. */
export const DETECT_INSTALL = sh`
if dpkg-query -S "$(path_of kubelet)" &>/dev/null; then echo apt; elif rpm -qf "$(path_of kubelet)" &>/dev/null; then echo dnf; else echo binary; fi`;

/** An extended regular expression: a repository's URL as pkgs.k8s.io lays them out, up to its minor. */
export const PER_MINOR = String.raw`stable(:|%3[aA])?/v1\.`;

/** Points per-minor repositories, upstream's or a mirror's, at the version's minor. CRI-O's look alike, and stay. */
export const retarget = (version: string): string => `/cri-o/!s#(${PER_MINOR})[0-9]+#\\1${minorOf(version)}#g`;

export const SOURCES = {
  apt: sh`/etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}`,
  dnf: sh`/etc/yum.repos.d/*.repo`,
};

// needrestart would restart the container runtime, and a held dpkg lock is waited for.
const APT = sh`
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 NEEDRESTART_MODE=l
packages=$(dpkg-query -W -f '\${Package} \${db:Status-Status}\n' kubeadm kubelet kubectl 2>/dev/null | awk '$2 != "not-installed" && $2 != "config-files" { print $1 }' || true)
apt=(apt-get -y -q -o DPkg::Lock::Timeout=600 -o APT::Sandbox::User=root -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold
  --allow-change-held-packages --allow-downgrades --no-remove --no-install-recommends)`;

const DNF = sh`
packages=$(rpm -q --qf '%{NAME}\n' kubeadm kubelet kubectl | grep -v ' ' || true)
dnf=$(command -v dnf || command -v yum)`;

/** Both work from a private copy of the node's repositories, so that nothing of the node's own changes yet. */
const DOWNLOAD = {
  apt: (directory: string, version: string): Script => sh`${APT}
mkdir -p lists/partial ${directory}/partial
private=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/sources" -o "Dir::State::Lists=$PWD/lists"
  -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o Debug::NoLocking=true -o Dir::Cache::Archives=${directory})
apt-get update -q "\${private[@]}" -o APT::Sandbox::User=root || echo "A repository failed. The download decides whether that matters."
wanted=()
for package in $packages; do wanted+=("$package="${`${version.slice(1)}-*`}); done
"\${apt[@]}" "\${private[@]}" install --download-only --reinstall "\${wanted[@]}"
rm -rf ${directory}/partial ${directory}/lock
ls ${directory}/kubelet_*.deb`,
  dnf: (directory: string, version: string): Script => sh`${DNF}
for package in $packages; do
  wanted=$package-${version.slice(1)}
  action=install
  if rpm -q "$wanted" >/dev/null; then action=reinstall; fi
  "$dnf" -y --disableplugin=versionlock '--setopt=*.skip_if_unavailable=1' "--setopt=reposdir=$PWD/sources" "--setopt=cachedir=$PWD/cache" --setopt=keepcache=1 --setopt=disable_excludes=all \
    $("$dnf" --help | grep -o -m 1 -- --disableexcludes | sed 's/$/=all/' || true) $action --downloadonly "$wanted"
done
find cache -name '*.rpm' -exec mv -t ${directory} {} +
ls ${directory}/kubelet-*.rpm
# What a repository would have checked on installing, since local files are not.
if grep -qE '^gpgcheck *= *(1|[Tt]rue|yes)' $(grep -lE ${`${PER_MINOR}|kubernetes`} sources/*) /dev/null; then
  for file in ${directory}/*.rpm; do rpm -K "$file" | grep 'signatures OK'; done
fi`,
};

export const stagePackages = (directory: string, manager: PackageManager, version: string): Job => ({
  kind: "stage-packages",
  params: { directory, manager, version },
  script: sh`${USE_PROXY}
rm -rf ${directory} ${directory}.work
mkdir -p ${directory} ${directory}.work/sources
cd ${directory}.work
for file in ${SOURCES[manager]}; do
  if [[ -f $file ]]; then sed -E ${retarget(version)} "$file" >"sources/$(echo "$file" | tr / _)"; fi
done
${DOWNLOAD[manager](directory, version)}
cd / && rm -rf ${directory}.work
${seal(directory)}`,
});

const INSTALL = {
  // The holds are noted on disk first: installing drops them, and this script may be cut short and run again.
  apt: (directory: string): Script => sh`${APT}
[[ -e ${directory}.holds ]] || apt-mark showhold >${directory}.holds
hold() { for i in {1..600}; do xargs -r apt-mark hold <${directory}.holds && return; sleep 1; done; return 1; }
trap hold EXIT
if [[ -n $(ls -A /var/lib/dpkg/updates) ]]; then dpkg --force-confdef --force-confold --configure -a || true; fi
"\${apt[@]}" install ${directory}/*.deb
hold
trap - EXIT`,
  dnf: (directory: string): Script => sh`${DNF}
locks=/etc/dnf/plugins/versionlock.list
[[ -e $locks ]] || locks=/etc/yum/pluginconf.d/versionlock.list
rpm -U --oldpackage --replacepkgs ${directory}/*.rpm
for package in $packages; do
  if [[ -e $locks ]]; then sed -i -E "s/^(0:)?$package-[0-9].*/$(rpm -q --qf '%{NAME}-0:%{VERSION}-%{RELEASE}' "$package").*/" "$locks"; fi
done`,
};

/** Installs staged packages, up or down, and leaves the node's repositories on their minor and its holds as they were. */
export const installPackages = (directory: string, manager: PackageManager, version: string): Script => sh`
${checkSeal(directory)}
${INSTALL[manager](directory)}
for file in ${SOURCES[manager]}; do
  if [[ -f $file ]] && grep -qE ${PER_MINOR} "$file"; then sed -i --follow-symlinks -E ${retarget(version)} "$file"; fi
done`;
