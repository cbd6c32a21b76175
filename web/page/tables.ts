// The reflection, as tables.

import type { EntryPoint, InterfaceVariable, Named, Reflection, Slotted, Use } from "../lib/index.js";
import { type Child, element, link, note } from "./dom.js";

type Cell = Child | number | boolean | null | undefined;

/** Leads to the definition of an id. */
type Follow = (id: number) => void;

/** A table has a column for each key of its rows. Empty columns are left out, and so is an empty table. */
function table(title: Child, rows: Record<string, Cell>[]): HTMLElement[] {
  const columns = Object.keys(rows[0] ?? {}).filter((key) => rows.some((row) => (row[key] ?? "") !== ""));
  if (columns.length === 0) return [];
  const body = element("tbody", "");
  for (const row of rows) {
    const cells = columns.map((key) => row[key] ?? "").map((cell) => (cell instanceof Node ? cell : String(cell)));
    body.append(element("tr", "", ...cells.map((cell) => element("td", "", cell))));
  }
  const head = element("thead", "", element("tr", "", ...columns.map((key) => element("th", "", key))));
  return [element("table", "", element("caption", "", title), head, body)];
}

/** The keys that are set. */
function flags(values: Record<string, boolean | null>): string {
  return Object.keys(values)
    .filter((key) => values[key])
    .join(", ");
}

export function tables(reflection: Reflection, follow: Follow): DocumentFragment {
  const name = (text: string, id: number) => link(() => follow(id), text || "(no name)");
  const named = (variable: Named) => name(variable.name, variable.variable);
  const interfaceRow = (it: InterfaceVariable) => ({
    location: it.location,
    component: it.component || null,
    name: named(it),
    type: it.type,
    "built-in": it.builtin,
    format: it.slots[0]?.format,
    interpolation: it.interpolation.join(", "),
  });
  const useRow = (it: Use & Partial<Slotted>) => ({
    set: it.set,
    binding: it.binding,
    name: named(it),
    access: flags({ read: it.read, write: it.write, atomic: it.atomic }),
  });
  const entryRow = (it: EntryPoint) => ({
    name: name(it.name, it.function),
    stage: it.stage,
    "workgroup size": it.workgroup_size?.join(" × "),
    "workgroup bytes": it.workgroup_memory || null,
    modes: it.modes.map(({ mode, operands }) => [mode, ...operands].join(" ")).join(", "),
  });

  const { capabilities, extensions, entry_points, bindings, push_constants, spec_constants, variables } = reflection;
  const all = [
    table("Entry points", entry_points.map(entryRow)),
    ...entry_points.flatMap((entry) => [
      table(`Inputs of ${entry.name}`, entry.inputs.map(interfaceRow)),
      table(`Outputs of ${entry.name}`, entry.outputs.map(interfaceRow)),
      table(
        `Used by ${entry.name}`,
        [...entry.bindings, ...entry.push_constant_blocks, ...entry.variables].map(useRow),
      ),
    ]),
    table(
      "Descriptors",
      bindings.map((it) => ({
        set: it.set,
        binding: it.binding,
        name: named(it),
        kind: it.kind,
        count: it.count ?? "run-time",
        type: it.type,
        size: it.block?.size,
        attachment: it.input_attachment_index,
      })),
    ),
    table(
      "Push constants",
      push_constants.map((it) => ({
        name: named(it),
        type: it.block?.name,
        offset: it.range?.offset,
        size: it.range?.size,
      })),
    ),
    table(
      "Specialisation constants",
      spec_constants.map((it) => ({ id: it.id, name: name(it.name, it.constant), type: it.type, default: it.default })),
    ),
    table(
      "Other variables",
      variables.map((it) => ({
        name: named(it),
        storage: it.storage,
        type: it.type,
        location: it.location,
        "built-in": it.builtin,
      })),
    ),
    ...reflection.types.map((type) =>
      table(
        name(`struct ${type.name}`, type.id),
        (type.kind === "struct" ? type.members : []).map((it) => ({
          offset: it.offset,
          size: it.offset === null ? null : it.size,
          name: it.name,
          type: it.type,
          "array stride": it.array_stride,
          "matrix stride": it.matrix_stride,
          notes: flags({ "row-major": it.row_major, "non-writable": it.non_writable, "non-readable": it.non_readable }),
        })),
      ),
    ),
    table("Needs", [{ capabilities: capabilities.join(", "), extensions: extensions.join(", ") }]),
  ].flat();
  const fragment = new DocumentFragment();
  for (const node of all.length ? all : [note("The module has nothing to reflect.")]) fragment.append(node);
  return fragment;
}
