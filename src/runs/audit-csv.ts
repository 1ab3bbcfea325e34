import { stringify } from "csv-stringify/sync";
import type { AuditRow } from "./control.ts";

const COLUMNS: (keyof AuditRow)[] = [
  "at",
  "cluster",
  "subject",
  "id",
  "action",
  "who",
  "userId",
  "via",
  "overrode",
  "reason",
  "what",
  "detail",
  "planHash",
  "configHash",
];

/** What a spreadsheet would turn into a number, a date or a truth value, or into a formula once it has trimmed it. */
const CONVERTED =
  /^\s*(?:[$(.]?\d[\d\s.,:/%)-]*(?:e[+-]?\d+|[ap]m)?|(?:\d+[\s/-]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s/-]?\d*|true|false)$|^\s+[=+@-]/i;

/** RFC 4180, with the mark that Excel needs to read it as UTF-8. A cell that would not stay text gets a leading `'`. */
export const auditCsv = (rows: readonly AuditRow[]): string =>
  stringify([...rows], {
    columns: COLUMNS,
    header: true,
    bom: true,
    quoted: true,
    record_delimiter: "windows",
    escape_formulas: true,
    cast: {
      string: (value, { column }) =>
        column !== "id" && /\d|^true$|^false$|^\s/i.test(value) && CONVERTED.test(value) ? `'${value}` : value,
    },
  });
