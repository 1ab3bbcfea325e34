import { z } from "zod";
import type { Gate } from "../../../engine/handler.ts";
import { find, metadata } from "../../../kube/calls.ts";
import { UpkeelError } from "../../../runtime/errors.ts";
import { type Basis, basisSchema, type Standing, standingOf, standingSchema } from "../basis.ts";
import { groupsOf, type Management } from "../management.ts";
import { FOR_THE_MANAGER, type Kit, look, write } from "./kit.ts";

/** How the objects stood is kept beside them as well, in a ConfigMap, for a rollback when the database is gone. */

const configMap = z.object({ metadata, data: z.record(z.string(), z.string()).default({}) });

const placeOf = ({ namespace, name }: Management) => ({
  collection: `/api/v1/namespaces/${namespace}/configmaps`,
  name: `${name}-upkeel`,
});

export async function writeRecord(kit: Kit, standings: Standing[], query?: Record<string, string>): Promise<void> {
  const { collection, name } = placeOf(kit.management);
  const present = await find(kit.management.api, `${collection}/${name}`, configMap);
  const groups = kit.basis.groups.map((group) => ({ ...group, nodes: [] }));
  const body = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, resourceVersion: present?.metadata.resourceVersion },
    data: {
      run: kit.site.key,
      basis: JSON.stringify({ ...kit.basis, groups, workers: [] }),
      before: JSON.stringify(standings),
    },
  };
  const path = present ? `${collection}/${name}` : collection;
  await write(kit, { method: present ? "PATCH" : "POST", path, query, body });
}

export const record =
  (kit: Kit): Gate =>
  (context) =>
    context.wait(FOR_THE_MANAGER, async () => {
      const standings = groupsOf(await look(kit)).map(standingOf);
      await writeRecord(kit, standings);
      await context.keep(JSON.parse(JSON.stringify(standings)));
    });

const parsed = <T>(schema: z.ZodType<T>) =>
  z.string().transform((text, context) => {
    try {
      return schema.parse(JSON.parse(text));
    } catch {
      context.addIssue("unreadable");
      return z.NEVER;
    }
  });

const stored = z.object({
  run: z.string().regex(/^[a-z\d-]{1,100}$/),
  basis: parsed(basisSchema),
  before: parsed(z.array(standingSchema)),
});

export async function readRecord(management: Management): Promise<{ key: string; basis: Basis }> {
  const { collection, name } = placeOf(management);
  const found = stored.safeParse((await find(management.api, `${collection}/${name}`, configMap))?.data).data;
  if (found) return { key: found.run, basis: { ...found.basis, recovered: found.before } };
  throw new UpkeelError("no-backup", `No run has left a record in the ConfigMap ${management.namespace}/${name}.`);
}
