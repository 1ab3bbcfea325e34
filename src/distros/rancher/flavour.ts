import { z } from "zod";

export const flavourSchema = z.enum(["rke2", "k3s"]);

/** Also the name of its program, and of its directories under /etc/rancher and /var/lib/rancher. */
export type Flavour = z.infer<typeof flavourSchema>;

interface Traits {
  title: string;
  /** What follows the `+` of a version, up to the revision's number. */
  build: string;
  releases: string;
  channels: string;
  /** Patterns for systemctl. k3s's installer lets a unit be named `k3s-<anything>`. */
  units: string[];
  /** The manifests that hold the bundled Helm charts. */
  charts: string;
  /** The image archive that has all that a default cluster needs, without its extension. */
  bundle(arch: string): string;
  program(arch: string): string;
  imageList(arch: string): string;
}

export const FLAVOURS: Record<Flavour, Traits> = {
  rke2: {
    title: "RKE2",
    build: "rke2r",
    releases: "https://github.com/rancher/rke2/releases/download",
    channels: "https://update.rke2.io/v1-release",
    units: ["rke2-server.service", "rke2-agent.service"],
    charts: "/(rke2|rancher-vsphere|harvester)-[^/]*\\.yaml$",
    bundle: (arch) => `rke2-images.linux-${arch}`,
    program: (arch) => `rke2.linux-${arch}.tar.gz`,
    imageList: (arch) => `rke2-images.linux-${arch}.txt`,
  },
  k3s: {
    title: "k3s",
    build: "k3s",
    releases: "https://github.com/k3s-io/k3s/releases/download",
    channels: "https://update.k3s.io/v1-release",
    units: ["k3s*.service"],
    charts: "/traefik\\.yaml$",
    bundle: (arch) => `k3s-airgap-images-${arch}`,
    program: (arch) => ({ amd64: "k3s", arm: "k3s-armhf" })[arch] ?? `k3s-${arch}`,
    imageList: () => "k3s-images.txt",
  },
};
