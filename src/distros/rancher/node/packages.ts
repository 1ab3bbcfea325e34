import { minorOf } from "../../../facts/version.ts";
import { USE_PROXY } from "../../../hosts/binaries.ts";
import type { Job } from "../../../hosts/host.ts";
import { checkSeal, seal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";

/** RKE2 has a repository for each minor, at `…/rke2/<channel>/1.30/…` upstream and on a mirror alike. */
const retarget = (version: string): string => `/^baseurl/s#(/rke2/[a-z]+/)1\\.[0-9]+#\\11.${minorOf(version)}#`;

/** Works from a private copy of the node's repositories, so that nothing of the node's own changes yet. */
export const stagePackages = (directory: string, version: string): Job => ({
  kind: "stage-packages",
  params: { directory, manager: "dnf", version },
  script: sh`${USE_PROXY}
rm -rf ${directory} ${directory}.work
mkdir -p ${directory} ${directory}.work/sources
cd ${directory}.work
for file in /etc/yum.repos.d/*.repo; do sed -E ${retarget(version)} "$file" >"sources/\${file##*/}"; done
dnf=$(command -v dnf || command -v yum)
wanted=$(rpm -q --qf '%{NAME}\n' rke2-common rke2-server rke2-agent | sed -n '/ /!s/$/-'${version.slice(1).replace(/[+-]/g, "~")}/p || true)
action=install
if rpm -q $wanted >/dev/null; then action=reinstall; fi
"$dnf" -y --disableplugin=versionlock '--setopt=*.skip_if_unavailable=1' "--setopt=reposdir=$PWD/sources" "--setopt=cachedir=$PWD/cache" \
  --setopt=keepcache=1 --setopt=disable_excludes=all $action --downloadonly $wanted
find cache -name '*.rpm' -exec mv -t ${directory} {} +
ls ${directory}/rke2-common-*.rpm
# What a repository would have checked on installing, since local files are not.
if grep -qE '^gpgcheck *= *(1|[Tt]rue|yes)' $(grep -l /rke2/ sources/*) /dev/null; then
  for file in ${directory}/*.rpm; do rpm -K "$file" | grep -E 'signatures OK|pgp.* OK'; done
fi
cd / && rm -rf ${directory}.work
${seal(directory)}`,
});

/** Up or down. The old package's last script is left out, since it would restart the service and wait without end. */
export const installPackages = (directory: string, version: string): Script => sh`
${checkSeal(directory)}
rpm -U --oldpackage --replacepkgs --nopostun ${directory}/*.rpm
for file in $(grep -lE '^baseurl.*/rke2/[a-z]+/1\.' /etc/yum.repos.d/*.repo || true); do
  sed -i --follow-symlinks -E ${retarget(version)} "$file"
done`;
