#!/bin/sh
# Usage: sh -s REPOSITORY VERSION... on the hub. Packs each release's tarball as rke2-common, rke2-server and rke2-agent.
set -eu
repository=$1 && shift
rm -rf "$repository" && mkdir -p "$repository"

for version; do
  top=$(mktemp -d)
  number=$(echo "${version#v}" | tr + '~')
  cat >"$top/spec" <<END
Name: rke2-common
Version: $number
Release: 0.el9
Summary: The lab's stand-in for RKE2
License: Apache-2.0
AutoReqProv: no
%description
%install
mkdir -p %{buildroot}/usr
tar -xzf /srv/rke2/$version/rke2.linux-amd64.tar.gz -C %{buildroot}/usr
sed -i s,/usr/local/,/usr/, %{buildroot}/usr/lib/systemd/system/*.service
%files
/usr/bin/*
$(for role in server agent; do cat <<PART
%package -n rke2-$role
Summary: Its $role unit
Requires: rke2-common = $number-0.el9
AutoReqProv: no
%description -n rke2-$role
%files -n rke2-$role
/usr/lib/systemd/system/rke2-$role.*
PART
done)
END
  rpmbuild --quiet -bb -D "_topdir $top" -D "_rpmdir $repository" -D "__os_install_post %{nil}" \
    -D "debug_package %{nil}" -D "_build_id_links none" "$top/spec" </dev/null
  rm -r "$top"
done

createrepo_c --quiet "$repository"
