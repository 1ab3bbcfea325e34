import { parseConfig } from "../../src/config/load.ts";

export const parse = (text: string) => parseConfig(text, { file: "/etc/upkeel/upkeel.yaml", home: "/home/ops" });

export const MINIMAL = `slack:
  channel: C0123456789
clusters:
  prod:
    hosts: [192.0.2.11]
    approvers: [U0AAAAAAA, U0BBBBBBB]
`;

/** The minimal file, with these lines as the cluster's from line 7. A line for a key it has replaces that key. */
export function withLines(...lines: string[]): string {
  const keys = lines.map((line) => line.split(":")[0]);
  const base = MINIMAL.replace(/^ {4}(\w+):.*/gm, (line, key) => (keys.includes(key) ? "" : line));
  return base + lines.map((line) => `    ${line}\n`).join("");
}

export const EVERY_KEY = `${withLines(
  "channel: G0123456789",
  "hosts: ['a@[2001:db8::1]:22', '2001:db8::2']",
  "distribution: kubeadm",
  "kubeconfig: admin.conf",
  "ssh: { user: ops, port: 22, identityFile: key, passphraseEnv: PASS, knownHosts: kh, jump: b:2, transport: openssh }",
  "nodes: { w1: { address: '2001:db8::3', port: 23, user: root, skip: true } }",
  "approvals: 2",
  "selfApprove: true",
  "requesters: []",
  "breakGlass: false",
  "windows: [{ days: fri-mon, from: 22:00, to: 24:00, zone: Asia/Tokyo }]",
  "releases: mirror",
  "maxUnavailable: 3",
  "drainTimeout: 90s",
  "deleteBarePods: true",
  "patches: /etc/patches",
  "keepBackups: 5",
  "etcd: { hosts: [192.0.2.31] }",
  "freezes: [{ from: 2027-12-20, to: 2028-01-02, zone: Europe/Berlin, reason: holidays }]",
  "after: { cluster: first, soak: 2d }",
  "notify: [S0CCCCCCC]",
  "nudgeAfter: 1h",
  "remindBefore: 10m",
  "paging: { urlEnv: PAGING_URL }",
  "pools: [{ name: gpu, labels: { a.b/c: d }, maxUnavailable: 50% }]",
  "canary: { soak: 30m, confirm: true }",
  "skipLabel: example.com/skip",
  "drain: minor-only",
  "hooks:",
  "  whileDrained: [{ name: patch, on: node, run: apt-get upgrade, reboot: true }]",
  "  beforeRun: [{ name: ready, on: bot, until: ./ready, for: 1m, timeout: 5m }]",
  "  afterNode: [{ name: up, on: bot, prometheus: 'https://example.com', query: up == 1, tokenEnv: TOKEN }]",
)}  first:
    kubeconfig: management.conf
    approvers: [S0CCCCCCC]
    capi: { cluster: a, namespace: b, images: [{ v1.30.9: c }], gitOps: true, machineTimeout: 1h, syncTimeout: 2h }
http: { listen: "[::]:9464" }
groups: { all: [first] }
`;
