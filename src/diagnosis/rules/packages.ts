import type { Rule } from "../rule.ts";

const REPOSITORY = [/repository '([^']{1,160})'/, /(https?:\/\/[^\s'"]{1,160})\/repodata/];
const LEGACY = /kubernetes-xenial|apt\.kubernetes\.io|yum\.kubernetes\.io|packages\.cloud\.google\.com|kubernetes-el7/;

export const PACKAGE_RULES: Rule[] = [
  {
    kind: "package-repo-key-expired",
    summary: "A package repository's signing key has expired or is not the one on the node",
    fix: "Download the repository's current key (for Kubernetes, Release.key beside the repository) over the keyring that its source names, then refresh the package index.",
    retry: "after-fix",
    names: { key: [/(?:EXPKEYSIG|NO_PUBKEY|KEYEXPIRED) ([0-9A-F]{8,40})/] },
    signs: [
      { cues: ["EXPKEYSIG", "KEYEXPIRED", "NO_PUBKEY", "following signatures were invalid"] },
      {
        cues: [
          "GPG check FAILED",
          "repomd.xml GPG signature verification error",
          "signature could not be verified for",
        ],
      },
      { cues: ["Signing key on", "Sub-process /usr/bin/sqv"], with: /not bound|[Ee]xpired|error code/ },
      {
        cues: ["gpg key", "signing key", "OpenPGP"],
        with: /(?:has|is) expired|Expired on|is not alive/i,
        unless: /jwt|token/i,
      },
    ],
  },
  {
    kind: "apt-repo-gone",
    summary: "A package repository that the node lists no longer exists",
    fix: "Remove or replace that source. The old Kubernetes repositories (apt.kubernetes.io, yum.kubernetes.io) are shut down; pkgs.k8s.io has one repository per minor.",
    retry: "after-fix",
    names: { repository: REPOSITORY },
    signs: [
      { cues: ["not have a Release file", "no longer has a Release file"] },
      { cues: ["Failed to fetch http"], with: /(?:Release|Packages)\s+40[34]/ },
      { cues: ["repomd.xml"], with: /(?:Error|code:) 40[34]/ },
      { cues: ["Err:", "Failed to fetch http"], with: LEGACY, near: /\b40[34]\b/ },
    ],
  },
  {
    kind: "dpkg-lock-held",
    summary: "Another program holds the package manager's lock",
    fix: "Let it finish (it is often unattended-upgrades) and retry. Do not delete the lock file.",
    retry: "may-help",
    names: { process: [/held by process (\d{1,10}(?: \([\w.-]{1,40}\))?)/] },
    signs: [
      { cues: ["Could not get lock /var/"], unless: /Waiting for cache lock/ },
      {
        cues: ["Unable to acquire the dpkg frontend lock", "Unable to lock the administration directory"],
        unless: /are you root/,
      },
      { cues: ["lock was locked by another process", "is locked by another process"], with: /dpkg/ },
      {
        cues: ["Failed to lock apt for exclusive operation", "yum lockfile is held by another process"],
        unless: /Permission denied/,
      },
      {
        cues: ["Waiting for cache lock", "currently holding the yum lock", "Waiting for process with pid"],
        passing: true,
      },
    ],
    recovery: [{ cues: ["Building dependency tree", "Dependencies resolved"] }],
  },
  {
    kind: "packages-held",
    summary: "The packages are held at their version, so the package manager will not change them",
    fix: "Release them with `apt-mark unhold` (for dnf or yum, pass --disableexcludes=kubernetes or delete the versionlock), install the exact version, and hold them again.",
    retry: "after-fix",
    names: { package: [/\b(kube(?:adm|let|ctl))\b/] },
    signs: [
      { cues: ["Held packages were changed", "filtered out by exclude filtering"], unless: /- package / },
      { cues: ["held packages will be changed"], passing: true },
    ],
    recovery: [{ cues: ["Setting up kube", "Preparing to unpack"] }],
  },
  {
    kind: "package-version-not-found",
    summary: "No repository on the node offers the package at that version",
    fix: "Point the Kubernetes source at the target minor (pkgs.k8s.io has one repository for each), refresh the index, and take the exact version from `apt-cache madison` or `dnf list --showduplicates`.",
    retry: "after-fix",
    names: {
      package: [
        /' for '([\w.+-]{1,60})' was not/,
        /(?:locate package|for argument:|No package|find a match:|matching|E: Package) '?(?!matching)([\w.+*=-]{1,80})/,
      ],
    },
    signs: [
      { cues: ["Version '"], with: /' for '[\w.+-]{1,60}' was not found/ },
      { cues: ["Unable to locate package", "has no installation candidate", "Unable to find a match:"] },
      { cues: ["No package matching", "no available installation candidate for"] },
      {
        cues: ["No package ", "No match for argument", "No provider of"],
        with: /(?:package|argument:|of) '?(?:kube|cri-|containerd|rke2|k3s)/,
      },
    ],
  },
  {
    kind: "package-dependency-unmet",
    summary: "A package needs another that the node's repositories cannot supply",
    fix: "Install or unhold the dependency at the version that the message asks for, or add the repository that has it, then install again.",
    retry: "after-fix",
    names: { needs: [/(?:Depends|Requires): ([\w.+-]{1,60})/, /(?:nothing provides|requires) '?([\w.+-]{1,60})/] },
    signs: [
      {
        cues: ["unmet dependencies", "held broken packages", "dependency problems prevent", "Unsatisfied dependencies"],
        unless: /systemd|module/,
      },
      { cues: ["Depends: "], with: /but (?:it is not|.{1,60} is to be installed)/ },
      {
        cues: ["nothing provides ", "none of the providers can be installed", "Depsolve Error", "Failed dependencies:"],
      },
      { cues: ["Requires: "], near: /Error: Package: / },
    ],
  },
];
