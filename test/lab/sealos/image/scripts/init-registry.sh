source common.sh
ln -sfn "$(realpath ../registry)" "$registryData"
mkdir -p "$registryConfig"
cp ../etc/registry_config.yml "$registryConfig"
perl -e 'print $ARGV[0], ":", crypt($ARGV[1], q($2b$04$) . "." x 22), "\n"' "$registryUsername" "$registryPassword" \
  >"$registryConfig/registry_htpasswd"
cp ../cri/registry /usr/bin
add_service registry "/usr/bin/registry serve $registryConfig/registry_config.yml"
systemctl start registry
curl -fsS --retry 30 --retry-delay 1 --retry-connrefused -u "$registryUsername:$registryPassword" \
  "http://$registryDomain:$registryPort/v2/"
