//! Writes a picture as Graphviz DOT, as Mermaid or as a tree.

use super::{Arrow, Item, Nested, Picture, Shape, Stroke};

/// Deeper levels are not indented further, so that the text grows no faster than the picture.
const MOST_LEVELS: usize = 40;
/// A box in a diagram shows this many lines at most, the last few among them.
const MOST_LINES: usize = 60;
const LAST_LINES: usize = 4;

impl Item {
    /// The title and the lines that fit in a box, each escaped.
    pub(super) fn rows(&self, escape: fn(&str) -> String) -> Vec<String> {
        let mut rows: Vec<String> = [&self.title].into_iter().chain(&self.lines).map(|line| escape(line)).collect();
        if rows.len() > MOST_LINES {
            let hidden = MOST_LINES - LAST_LINES - 1..rows.len() - LAST_LINES;
            rows.splice(hidden.clone(), [format!("... {} more", hidden.len())]);
        }
        rows
    }
}

impl Picture {
    /// As a Graphviz graph, for `dot`.
    pub fn dot(&self) -> String {
        let mut out = format!("digraph {{\n  label=\"{}\"; labelloc=t; labeljust=l;\n", for_dot(&self.items[0].title));
        // The newer ranking keeps a loop's blocks in order across its constructs.
        out += "  newrank=true;\n";
        out += "  graph [fontname=monospace, fontsize=11, style=rounded, color=gray60];\n";
        out += "  node [fontname=monospace, fontsize=10, shape=box];\n  edge [fontname=monospace, fontsize=9];\n";
        self.write_items(&mut out, "}", |index, item| match item.shape {
            Shape::Group => format!("subgraph cluster_{index} {{ label=\"{}\";", for_dot(&item.title)),
            shape => {
                let style = if shape == Shape::Rounded { ", style=\"rounded,filled\", fillcolor=gray92" } else { "" };
                format!("n{index} [label=\"{}\\l\"{style}];", item.rows(for_dot).join("\\l"))
            }
        });
        for Arrow { from, to, label, stroke } in &self.arrows {
            let style = match stroke {
                Stroke::Plain => "",
                Stroke::Back => ", penwidth=2",
                Stroke::Merge => ", style=dashed, color=blue, fontcolor=blue",
                Stroke::Continue => ", style=dotted, color=darkgreen, fontcolor=darkgreen",
            };
            out += &format!("  n{from} -> n{to} [label=\"{}\"{style}];\n", for_dot(label));
        }
        out + "}\n"
    }

    /// As a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let mut out = String::from("flowchart TD\n");
        self.write_items(&mut out, "end", |index, item| match (item.shape, item.rows(for_mermaid).join("<br>")) {
            (Shape::Group, text) => format!("subgraph g{index} [\"{text}\"]"),
            (Shape::Rounded, text) => format!("n{index}([\"{text}\"])"),
            (_, text) => format!("n{index}[\"{text}\"]"),
        });
        for Arrow { from, to, label, stroke } in &self.arrows {
            let line = match stroke {
                Stroke::Plain => "-->",
                Stroke::Back => "==>",
                Stroke::Merge | Stroke::Continue => "-.->",
            };
            let label = if label.is_empty() { String::new() } else { format!("|\"{}\"|", for_mermaid(label)) };
            out += &format!("  n{from} {line}{label} n{to}\n");
        }
        out + "  classDef default text-align:left,white-space:nowrap,font-family:monospace\n"
    }

    /// Writes the line that `declare` gives for each item, and `close` after each group.
    fn write_items(&self, out: &mut String, close: &str, declare: impl Fn(usize, &Item) -> String) {
        let mut write = |depth: usize, line: &str| *out += &format!("{}{line}\n", "  ".repeat(depth.min(MOST_LEVELS)));
        // The depth of the innermost group that is not closed yet.
        let mut open = 0;
        for Nested { index, depth, .. } in self.nested(|item| item.group) {
            let item = &self.items[index];
            (depth..=open).rev().for_each(|level| write(level, close));
            open = if item.shape == Shape::Group { depth } else { depth - 1 };
            if item.shape != Shape::Echo {
                write(depth, &declare(index, item));
            }
        }
        (1..=open).rev().for_each(|level| write(level, close));
    }

    /// As an indented tree, for a terminal.
    pub fn tree(&self) -> String {
        let mut out = format!("{}\n", self.items[0].title);
        // For each level above the current row, whether its last child has been reached.
        let mut ended: Vec<bool> = Vec::new();
        let mut write = |depth: usize, is_last: bool, text: &str| {
            ended.truncate(depth - 1);
            out.extend(ended.iter().take(MOST_LEVELS).map(|&ended| if ended { "   " } else { "│  " }));
            let level = if ended.len() > MOST_LEVELS { format!("({depth}) ") } else { String::new() };
            out += &format!("{}─ {level}{text}\n", if is_last { '└' } else { '├' });
            ended.push(is_last);
        };
        for Nested { index, depth, is_last } in self.nested(|item| item.holder) {
            let Item { title, lines, .. } = &self.items[index];
            write(depth, is_last, title);
            lines.iter().enumerate().for_each(|(at, line)| write(depth + 1, at + 1 == lines.len(), line));
        }
        out
    }
}

/// Graphviz reads HTML entities even in a plain label.
fn for_dot(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// Mermaid reads HTML, Markdown, formulas and directives, so all but plain characters become its entities.
fn for_mermaid(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let before = &text[..at];
        let is_plain = match character {
            // Any line with `direction LR` in it is a directive, even inside quotes.
            ' ' => !before.ends_with("direction"),
            // Inside a word it starts no emphasis.
            '_' => before.ends_with(|previous: char| previous.is_ascii_alphanumeric()),
            '%' => !before.ends_with('%'),
            _ => character.is_ascii_alphanumeric() || matches!(character, '=' | ',' | '.' | '-'),
        };
        if is_plain {
            out.push(character)
        } else {
            out += &format!("#{};", u32::from(character))
        }
        // Even as entities, these start a formula, an icon or an inner marker, unless a word joiner follows.
        if matches!(character, '$' | ':' | '\u{fb02}' | '¶') {
            const WORD_JOINER: &str = "#8288;";
            out += WORD_JOINER;
        }
    }
    out
}
