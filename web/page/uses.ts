import { byId, counted, element, link, note } from "./dom.js";
import type { Editor } from "./editor.js";

/** A type can have tens of thousands of uses. */
const MOST_ROWS = 500;

/** Lists the definition and the uses of the id under the cursor. */
export function showUses(editor: Editor): void {
  const name = editor.followed;
  if (name === undefined) {
    byId("subject").replaceChildren();
    byId("uses").replaceChildren(note("Click an id to list them. Ctrl-click or F12 goes to its definition."));
    return;
  }
  const mentions = editor.source.mentions(name);
  const definitions = mentions.filter((token) => token.kind === "result");
  const uses = mentions.filter((token) => token.kind !== "result");
  const summary = `${definitions.length ? "" : "not defined, "}${counted(uses.length, "use")}`;
  byId("subject").replaceChildren(element("code", "token-id", name), ` ${summary}`);

  const rows = [...definitions, ...uses].slice(0, MOST_ROWS).map((token) => {
    const line = element("span", "quiet line", String(editor.lineNumber(token)));
    return element(
      "li",
      token.kind,
      link(() => editor.select(token), line, editor.quote(token, name)),
    );
  });
  const rest = mentions.length - rows.length;
  byId("uses").replaceChildren(element("ul", "", ...rows), rest ? note(`and ${rest} more`) : "");
}
