// Keeps edits that are not saved: when another module is opened, and over a reload.

import { byId, element, link } from "./dom.js";

/** An edited text, and the name of the module that it came from. */
export interface Draft {
  name: string;
  text: string;
}

/** The tab's own storage, so that two tabs do not overwrite each other's edits. */
const STORAGE_KEY = "spirvkit-drafts";

interface Stored {
  current: Draft | undefined;
  setAside: Draft[];
}

export class Drafts {
  /** What the editor had when the page was last left, if that was not saved. */
  readonly interrupted: Draft | undefined;
  private readonly setAside: Draft[];

  /** `current` gives the editor's text if it has edits that are not saved, and `restore` puts a draft in the editor. */
  constructor(private readonly editor: { current(): Draft | undefined; restore(draft: Draft): void }) {
    const { current, setAside } = load();
    this.interrupted = current;
    this.setAside = setAside;
    this.show();
    // A page cannot tell a reload from the closing of its tab, which empties the storage.
    addEventListener("beforeunload", (event) => {
      this.store();
      if (this.setAside.length || editor.current()) event.preventDefault();
    });
  }

  /** Moves the editor's unsaved edits to the list, before something else takes their place. */
  setCurrentAside(): void {
    const current = this.editor.current();
    if (current) this.setAside.push(current);
    this.show();
  }

  /** Brings back the edits that were set aside last, and says whether there were any. */
  restoreLast(): boolean {
    const last = this.setAside.at(-1);
    if (last) this.restore(last);
    return last !== undefined;
  }

  store(): void {
    try {
      const stored: Stored = { current: this.editor.current(), setAside: this.setAside };
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify(stored));
    } catch {
      // The storage is full or forbidden. The browser still asks before the page is left.
    }
  }

  private restore(draft: Draft): void {
    this.discard(draft);
    this.editor.restore(draft);
  }

  private discard(draft: Draft): void {
    this.setAside.splice(this.setAside.indexOf(draft), 1);
    this.show();
    this.store();
  }

  private show(): void {
    const row = (draft: Draft) =>
      element(
        "li",
        "",
        element("span", "", "Your edits to ", element("b", "", draft.name), " are set aside."),
        link(() => this.restore(draft), "Restore"),
        link(() => this.discard(draft), "Discard"),
      );
    byId("drafts").replaceChildren(...this.setAside.map(row));
  }
}

function load(): Stored {
  const nothing: Stored = { current: undefined, setAside: [] };
  try {
    return { ...nothing, ...JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}") };
  } catch {
    return nothing;
  }
}
