// The reflection, as tables.

import type { Binding, EntryPoint, InterfaceVariable, Named, Reflection, Use } from "../lib/index.js";
import { type Child, element, link, note } from "./dom.js";

type Cell = Child | number | boolean | null | undefined;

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

/** The locations that an input or output takes, as in `2` or `2-5`. */
function locations({ location, slots }: InterfaceVariable): Cell {
  const last = slots.reduce((most, slot) => Math.max(most, slot.location), location ?? 0);
  return location === null || last === location ? location : `${location}-${last}`;
}

function interfaceNotes({ interpolation, per_vertex, index }: InterfaceVariable): string {
  const perVertex =
    per_vertex === null ? [] : [`one for each ${typeof per_vertex === "number" ? `of ${per_vertex}` : "vertex"}`];
  return [...interpolation, ...perVertex, ...(index === null ? [] : [`index ${index}`])].join(", ");
}

/**
 * The tables that the command prints. What has no name goes by its id, spelled as in `ids`, which is how the editor has
 * it. `follow` leads to the definition of an id that is so spelled.
 */
export function tables(
  reflection: Reflection,
  ids: Record<number, string>,
  follow: (id: string) => void,
): DocumentFragment {
  const spelled = (id: number) => ids[id] ?? `%${id}`;
  const withIds = (text: string | null) => text?.replace(/%(\d+)/g, (_, id) => spelled(Number(id)));
  const name = (text: string, id: number) =>
    Object.assign(
      link(() => follow(spelled(id)), text || spelled(id)),
      { title: spelled(id) },
    );
  const named = (variable: Named) => name(variable.name, variable.variable);
  // A buffer whose members are used bare goes by the name of its block.
  const labelled = (it: Binding) => name(it.name || (it.block?.name ?? ""), it.variable);
  const interfaceRow = (it: InterfaceVariable) => ({
    location: locations(it),
    component: it.component || null,
    name: named(it),
    type: withIds(it.type),
    "built-in": it.builtin,
    format: it.slots[0]?.format,
    notes: interfaceNotes(it),
  });
  const descriptors = new Map(reflection.bindings.map((it) => [it.variable, it]));
  const storages = new Map(reflection.variables.map((it) => [it.variable, it.storage]));
  const useRow = (it: Use) => {
    const descriptor = descriptors.get(it.variable);
    return {
      set: descriptor?.set,
      binding: descriptor?.binding,
      name: descriptor ? labelled(descriptor) : named(it),
      kind: descriptor?.kind ?? storages.get(it.variable) ?? "push constants",
      access: flags({ read: it.read, write: it.write, atomic: it.atomic }),
    };
  };
  const entryRow = (it: EntryPoint) => ({
    name: name(it.name, it.function),
    stage: it.stage,
    "workgroup size": it.workgroup_size?.join(" × "),
    "workgroup bytes": it.workgroup_memory === 0 ? null : (it.workgroup_memory ?? "not known"),
    modes: withIds(it.modes.map(({ mode, operands }) => [mode, ...operands].join(" ")).join(", ")),
  });

  const { capabilities, extensions, entry_points, bindings, push_constants, spec_constants, variables } = reflection;
  const { requirements } = reflection;
  const all = [
    table("Entry points", entry_points.map(entryRow)),
    table(
      `Needs Vulkan ${requirements.vulkan}`,
      requirements.requests
        .filter((it) => !it.guaranteed)
        .map((it) => ({
          kind: it.kind,
          name: it.name,
          value: it.value,
          or: it.alternatives.map((other) => other.name).join(", "),
          reason: it.reason,
        })),
    ),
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
        name: labelled(it),
        kind: it.kind,
        count: it.count ?? "run-time",
        type: withIds(it.type),
        size: it.block?.size,
        attachment: it.input_attachment_index,
        notes: flags({ "non-writable": it.non_writable, "non-readable": it.non_readable, aliased: it.aliased }),
      })),
    ),
    table(
      "Push constants",
      push_constants.map((it) => ({
        name: named(it),
        type: it.block && (it.block.name || spelled(it.block.type_id)),
        offset: it.range?.offset,
        size: it.range?.size,
      })),
    ),
    table(
      "Specialisation constants",
      spec_constants.map((it) => ({
        id: it.id,
        name: name(it.name, it.constant),
        type: withIds(it.type),
        default: it.default,
      })),
    ),
    table(
      "Other variables",
      variables.map((it) => ({
        name: named(it),
        storage: it.storage,
        type: withIds(it.type),
        location: it.location,
        binding: it.binding,
        "built-in": it.builtin,
      })),
    ),
    ...reflection.types.map((type) =>
      table(
        name(`struct ${withIds(type.name)}`, type.id),
        (type.kind === "struct" ? type.members : []).map((it) => ({
          offset: it.offset,
          size: it.offset === null ? null : it.size,
          name: it.name,
          type: withIds(it.type),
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
