runtime-endpoint: unix:///run/containerd/containerd.sock
image-endpoint: unix:///var/run/image-cri-shim.sock
