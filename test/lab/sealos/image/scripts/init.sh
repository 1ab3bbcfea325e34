source common.sh
hub=$registryDomain:$registryPort

mkdir -p "/etc/containerd/certs.d/$hub"
printf 'server = "http://%s"\n\n[host."http://%s"]\n' "$hub" "$hub" >"/etc/containerd/certs.d/$hub/hosts.toml"
sed -i "s|sandbox_image = .*|sandbox_image = \"$hub/$sandboxImage\"|" /etc/containerd/config.toml
cat >>/etc/containerd/config.toml <<END
[plugins."io.containerd.grpc.v1.cri".registry.configs."$hub".auth]
  username = "$registryUsername"
  password = "$registryPassword"
END
systemctl restart containerd

cp ../bin/* ../cri/image-cri-shim /usr/bin
cp ../etc/crictl.yaml ../etc/image-cri-shim.yaml /etc
cp -r ../etc/systemd /etc
add_service kubelet /usr/bin/kubelet
add_service image-cri-shim "/usr/bin/image-cri-shim -f /etc/image-cri-shim.yaml"
systemctl start image-cri-shim
timeout 60 sh -c 'until [ -S "$SEALOS_SYS_IMAGE_ENDPOINT" ]; do sleep 0.2; done'
crictl pull "$hub/$sandboxImage"
