import { z } from "zod";
import { fileSchema } from "./schema.ts";
import { type Keywords, keywordsOf } from "./shapes.ts";

/** To an editor `2`, `true` and an empty value are not text, while upkeel reads every value as it was typed. */
const ANY_SCALAR = ["string", "number", "boolean", "null"];

/** Widens zod's account of each shape to the forms that shapes.ts lets people write. */
function asWritten(shape: z.core.$ZodTypes, json: Keywords): void {
  const keywords = keywordsOf.get(shape);
  if (keywords) {
    Object.assign(json, { type: ANY_SCALAR }, keywords);
  } else if (shape instanceof z.ZodArray) {
    const { type, items, maxItems } = json;
    for (const key of ["type", "items", "maxItems"]) delete json[key];
    json.anyOf = [{ type, items, maxItems }, { type: "null" }, { type: "string", pattern: "," }, Object(items)];
  } else if (shape instanceof z.ZodObject) {
    const required = Object.keys(shape.shape).filter((key) => !z.safeParse(shape.shape[key], undefined).success);
    Object.assign(json, { type: ["object", "null"], required: required.length ? required : undefined });
  } else if (shape instanceof z.ZodRecord) {
    Object.assign(json, { type: ["object", "null"], propertyNames: undefined });
  }
}

/** The schema of upkeel.yaml for editors, made from the one that reads the file. Rules across keys are not in it. */
export function jsonSchema(): Keywords {
  const schema = z.toJSONSchema(fileSchema({ directory: "/", home: "/" }), {
    target: "draft-7",
    io: "input",
    override: ({ zodSchema, jsonSchema }) => asWritten(zodSchema, jsonSchema),
  });
  return { title: "upkeel.yaml", ...schema, patternProperties: { "^x-": true } };
}
