// Everything on the page is made of nodes. No string is parsed as HTML, so names from a module stay text.

export type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className: string, ...children: Child[]) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** A button that looks like a link. */
export function link(action: () => void, ...children: Child[]): HTMLButtonElement {
  const button = element("button", "link", ...children);
  button.addEventListener("click", action);
  return button;
}

export function note(text: string): HTMLElement {
  return element("p", "quiet", text);
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function download(name: string, contents: BlobPart): void {
  const anchor = element("a", "");
  anchor.download = name;
  anchor.href = URL.createObjectURL(new Blob([contents]));
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}
