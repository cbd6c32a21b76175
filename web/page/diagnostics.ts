import { type Diagnostic, explain, type Remark, type Report } from "../lib/index.js";
import { byId, type Child, counted, element, link, note } from "./dom.js";
import type { Editor } from "./editor.js";

export function showVerdict(kind: "valid" | "error" | "warning", text: string): void {
  Object.assign(byId("verdict"), { className: `badge ${kind}`, textContent: text });
}

export function showReport(report: Report, target: string, editor: Editor): void {
  const { valid, diagnostics, omitted } = report;
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const warnings = diagnostics.length - errors;
  const verdict = valid ? `Valid for ${target}` : `${omitted ? "At least " : ""}${counted(errors, "error")}`;
  const kind = valid ? (warnings ? "warning" : "valid") : "error";
  showVerdict(kind, warnings ? `${verdict}, ${counted(warnings, "warning")}` : verdict);

  const list = element("ul", "", ...diagnostics.map((diagnostic) => item(diagnostic, editor)));
  const ending = omitted ? note("More were found than are shown.") : "";
  byId("diagnostics").replaceChildren(diagnostics.length ? list : note("No errors or warnings."), ending);
  editor.underline(diagnostics);
}

function item(diagnostic: Diagnostic, editor: Editor): HTMLElement {
  const { severity, code, vuid, help, related, source } = diagnostic;
  const placed = ({ span, message }: Remark): Child[] => [
    span ? link(() => editor.select(span), `line ${editor.lineNumber(span)}`) : "",
    span ? ": " : "",
    ...prose(message),
  ];
  const rule = element("summary", "", element("code", "", code), vuid ? ` · ${vuid}` : "");
  return element(
    "li",
    severity,
    element("div", "message", element("b", "", severity), " ", ...placed(diagnostic)),
    ...related.map((remark) => element("div", "quiet", ...placed(remark))),
    source ? element("div", "quiet", `${source.file}:${source.line} `, element("code", "", source.text ?? "")) : "",
    element("div", "quiet", "help: ", ...prose(help)),
    element("details", "quiet", rule, ...prose(explain(code) ?? "")),
  );
}

/** Sets what is between backticks as code. */
function prose(text: string): Child[] {
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? element("code", "", piece) : piece));
}
