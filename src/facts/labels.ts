export type Labels = Record<string, string>;

export interface Requirement {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  values: string[];
}

/** All of its requirements have to be met, so an empty one selects everything. */
export type Selector = readonly Requirement[];

export const selectorOf = (labels: Labels): Requirement[] =>
  Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] }));

function meets(labels: Labels, { key, operator, values }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (operator === "Gt") return Number(value) > Number(values[0]);
  if (operator === "Lt") return Number(value) < Number(values[0]);
  const matches = value !== undefined && (operator.endsWith("In") ? values.includes(value) : true);
  return operator === "In" || operator === "Exists" ? matches : !matches;
}

export const selects = (selector: Selector, labels: Labels): boolean =>
  selector.every((requirement) => meets(labels, requirement));

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

interface Selecting {
  /** Absent selects nothing. */
  selector?: Selector;
  /** Absent is every namespace. */
  namespace?: string;
}

/** Finds those that select an object without trying them all: each is filed under the rarest label that it demands. */
export function indexBySelector<T extends Selecting>(
  all: Iterable<T>,
): (object: { namespace: string; labels: Labels }) => T[] {
  const files = new Map<string | undefined, Map<string, T[]>>();
  for (const one of all) {
    if (!one.selector) continue;
    const file = files.get(one.namespace) ?? new Map<string, T[]>();
    files.set(one.namespace, file);
    const crowd = (keys: string[]): number => keys.reduce((sum, key) => sum + (file.get(key)?.length ?? 0), 0);
    const [rarest = [""]] = one.selector
      .filter(({ operator }) => operator === "In")
      .map(({ key, values }) => [...new Set(values)].map((value) => `${key}=${value}`))
      .sort((a, b) => crowd(a) - crowd(b));
    for (const key of rarest) append(file, key, one);
  }
  return ({ namespace, labels }) => {
    const found: T[] = [];
    for (const file of [files.get(namespace), files.get(undefined)]) {
      if (!file) continue;
      for (const key of ["", ...Object.keys(labels).map((name) => `${name}=${labels[name]}`)]) {
        for (const one of file.get(key) ?? []) if (one.selector && selects(one.selector, labels)) found.push(one);
      }
    }
    return found;
  };
}
