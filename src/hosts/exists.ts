import { z } from "zod";
import { sh } from "../runtime/shell.ts";
import type { Query } from "./host.ts";

export const exists = (path: string): Query<boolean> => ({
  kind: "exists",
  params: { path },
  script: sh`if [[ -e ${path} ]]; then field exists true; else field exists false; fi`,
  schema: z.object({ exists: z.stringbool() }).transform((fields) => fields.exists),
});
