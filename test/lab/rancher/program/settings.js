import { existsSync, readdirSync } from "node:fs";
import { hostname, networkInterfaces } from "node:os";
import { parse } from "yaml";
import { fatal, log, read } from "./system.js";

const SWITCHES = `cluster-init cluster-reset disable-etcd disable-apiserver disable-controller-manager disable-scheduler
  etcd-s3 etcd-snapshot-compress debug`.split(/\s+/);
const LISTS = "cni ingress-controller disable tls-san node-label node-taint kubelet-arg kube-apiserver-arg".split(" ");
const VALUES = `config data-dir token server node-name service-cidr flannel-backend etcd-snapshot-dir name
  cluster-reset-restore-path`.split(/\s+/);
const ALIASES = { c: "config", d: "data-dir", t: "token", s: "server", dir: "etcd-snapshot-dir", s3: "etcd-s3" };
const VARIABLES = { CONFIG_FILE: "config", DATA_DIR: "data-dir", TOKEN: "token", URL: "server" };

const known = ({ program, number }, name) =>
  [...SWITCHES, ...LISTS, ...VALUES].includes(name) &&
  (name !== "ingress-controller" || (program === "rke2" && number !== "1.29.4"));

function fromArguments(release, words) {
  const given = {};
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, typed, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? fatal(`unexpected argument ${word}`);
    const name = ALIASES[typed] ?? typed;
    if (!known(release, name)) fatal(`flag provided but not defined: -${typed}`);
    if (SWITCHES.includes(name)) given[name] = value !== "false";
    else if (LISTS.includes(name)) given[name] = [...(given[name] ?? []), value ?? words.shift()];
    else given[name] = value ?? words.shift();
  }
  return given;
}

/** The file, then its `.d` in order. The last value wins, and `key+` adds to what there is. */
function fromFiles(release, file) {
  const extras = existsSync(`${file}.d`) ? readdirSync(`${file}.d`).sort() : [];
  const paths = [file, ...extras.filter((name) => /\.ya?ml$/.test(name)).map((name) => `${file}.d/${name}`)];
  const merged = {};
  for (const [key, value] of paths.filter(existsSync).flatMap((path) => Object.entries(parse(read(path)) ?? {}))) {
    const name = key.replace(/\+$/, "");
    if (!known(release, name)) log("warning", `Unknown flag --${name} found in config.yaml, skipping`);
    else if (SWITCHES.includes(name)) merged[name] = String(value) === "true";
    else merged[name] = key === name ? value : [merged[name] ?? [], value].flat();
  }
  return merged;
}

/** All that one invocation knows of its node. Arguments beat the files, which beat the environment. */
export function nodeOf(release, words) {
  const { program } = release;
  const given = fromArguments(release, [...words]);
  const environment = Object.fromEntries(
    Object.entries(VARIABLES).map(([variable, name]) => [name, process.env[`${program.toUpperCase()}_${variable}`]]),
  );
  const files = fromFiles(release, environment.config ?? given.config ?? `/etc/rancher/${program}/config.yaml`);
  const settings = { ...environment, ...files, ...given };
  for (const name of LISTS) settings[name] = [files[name] ?? [], given[name] ?? []].flat();
  return {
    ...release,
    settings,
    data: settings["data-dir"] ?? `/var/lib/rancher/${program}`,
    name: settings["node-name"] ?? hostname(),
    address: networkInterfaces().eth0[0].address,
  };
}
