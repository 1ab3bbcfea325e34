import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { MERGE_SETTINGS, settingsField } from "../../src/distros/rancher/node/settings.ts";

const SECRET = "s3cr3t";

function merged(files, words = []) {
  const input = [...files.flatMap((text) => ["%file", text]), "%words", ...words, ""].join("\n");
  const output = execFileSync("bash", ["-c", MERGE_SETTINGS.text], { input, env: { ...process.env, LC_ALL: "C" } });
  return Object.fromEntries(settingsField.parse(output.toString()));
}

test.each([
  ["a block list", "cni:\n  - multus\n  - 'canal' # the default\n"],
  ["a list at its key's depth", "cni:\n- multus\n\n- canal\ndebug: true"],
  ["a flow list over lines", 'cni: [\n  "multus",\n  canal\n]'],
  ["a string", '---\n"cni": "multus, canal"'],
  ["a file saved on Windows", "\ufeffcni:\r\n  - multus\r\n  - canal\r\n"],
  ["an indented file", "  debug: true\n  cni:\n    - multus\n    - canal"],
  ["JSON", JSON.stringify({ debug: true, cni: ["multus", "canal"] })],
  ["indented JSON", JSON.stringify({ cni: ["multus", "canal"], debug: true }, null, 2)],
])("reads %s", (_, text) => {
  expect(merged([text])).toEqual({ cni: "multus,canal" });
});

test("the last file wins, `+` appends, and a plain key discards what was appended", () => {
  const files = ["disable: [a]\ndata-dir: /one", "disable+: b\ndata-dir: /two words"];
  expect(merged(files)).toEqual({ disable: "a,b", "data-dir": "/two words" });
  expect(merged([...files, "disable: c"]).disable).toBe("c");
});

test("a flag adds to a list and replaces anything else", () => {
  const words = ["/usr/local/bin/k3s", "server", "--cluster-init", "--disable", "traefik", "-d", "/two", "--disable=c"];
  expect(merged(["disable: a\ndata-dir: /one"], words)).toEqual({ disable: "a,traefik,c", "data-dir": "/two" });
});

test("no secret is printed, wherever it is written", () => {
  const config = {
    token: `cni: ${SECRET}`,
    "datastore-endpoint": `postgres://k3s:${SECRET}@db.example.com/k3s`,
    server: `https://join:${SECRET}@192.0.2.1:9345`,
  };
  const yaml = `cni: canal # ${SECRET}\ntoken: |\n  cni: ${SECRET}\netcd-s3-secret-key:\n  ${SECRET}\n#cni: ${SECRET}`;
  expect(merged([yaml, JSON.stringify(config)], ["--token", SECRET, `--agent-token=${SECRET}`])).toEqual({
    cni: "canal",
    "datastore-endpoint": "set",
    server: "192.0.2.1",
  });
});
