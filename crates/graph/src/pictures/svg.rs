//! Draws a picture as SVG, with the boxes in one column and the arrows in a gutter beside it.
//!
//! Graphviz makes better use of the plane, but can take minutes over a thousand blocks. This takes linear time. Arrows
//! that share an end are bundled, and each bundle takes the innermost lane of the gutter that is free along its length.

use super::{Nested, Picture, Shape, Stroke};
use std::collections::BTreeMap;

/// Lengths are in pixels, for a monospaced font of this size.
const FONT_SIZE: usize = 10;
const CHARACTER_WIDTH: usize = 6;
const LINE_HEIGHT: usize = 13;
const PADDING: usize = 5;
const GAP: usize = 16;
const INDENT: usize = 6;
const ARROWHEAD: usize = 6;
const LANE_WIDTH: usize = 6;
/// Further bundles share the outermost lane, and deeper groups the deepest indentation.
const MOST_LANES: usize = 10;
const MOST_LEVELS: usize = 8;

/// Where an item is drawn. Its left edge is counted from the gutter.
#[derive(Clone, Copy, Default)]
struct Frame {
    left: usize,
    top: usize,
    bottom: usize,
}

/// The end that the arrows of a bundle share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SharedEnd {
    Source(usize),
    Target(usize),
}

/// An arrow through the gutter.
struct Route {
    from: Frame,
    to: Frame,
}

impl Route {
    fn start(&self) -> usize {
        self.from.bottom - PADDING
    }

    fn end(&self) -> usize {
        self.to.top + PADDING
    }
}

impl Picture {
    /// As an SVG image, with the boxes in one column. It needs no other program, and is quick at any size.
    ///
    /// The arrows have no labels, and those for merges and continues are left out, since the boxes say the same.
    pub fn svg(&self) -> String {
        let mut frames = vec![Frame::default(); self.items.len()];
        let mut column = String::new();
        let (mut width, mut height) = (0, PADDING);
        for Nested { index, depth, .. } in self.nested(|item| item.group) {
            let item = &self.items[index];
            if item.shape == Shape::Echo {
                continue;
            }
            let rows = item.rows(spirvkit_core::printable);
            let left = ARROWHEAD + depth.min(MOST_LEVELS) * INDENT;
            let longest = rows.iter().map(|row| row.chars().count()).max().unwrap_or(0);
            let right = left + longest * CHARACTER_WIDTH + 2 * PADDING;
            let (top, bottom) = (height, height + rows.len() * LINE_HEIGHT + PADDING);
            if item.shape == Shape::Group {
                column += "<g class=\"cluster\" fill=\"gray\">";
            } else {
                let corners = format!("{left},{top} {right},{top} {right},{bottom} {left},{bottom}");
                column += &format!("<g class=\"node\"><polygon fill=\"white\" stroke=\"black\" points=\"{corners}\"/>");
            }
            for (row, number) in rows.iter().zip(1..) {
                let (x, y) = (left + PADDING, top + number * LINE_HEIGHT);
                column += &format!("<text x=\"{x}\" y=\"{y}\">{}</text>", for_xml(row));
            }
            column += "</g>\n";
            frames[index] = Frame { left, top, bottom };
            width = width.max(right + PADDING);
            height = if item.shape == Shape::Group { bottom } else { bottom + GAP };
        }
        let (arrows, lanes) = self.arrows_as_svg(&frames);
        let gutter = (lanes + 1) * LANE_WIDTH;
        let width = width + gutter;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}pt\" height=\"{height}pt\" \
             viewBox=\"-{gutter} 0 {width} {height}\" font-family=\"monospace\" font-size=\"{FONT_SIZE}\">\n\
             {column}{arrows}</svg>\n"
        )
    }

    /// The arrows, and how many lanes they take.
    fn arrows_as_svg(&self, frames: &[Frame]) -> (String, usize) {
        let arrows = || self.arrows.iter().filter(|arrow| matches!(arrow.stroke, Stroke::Plain | Stroke::Back));
        let mut leaving = vec![0; self.items.len()];
        arrows().for_each(|arrow| leaving[arrow.from] += 1);
        let mut out = String::new();
        let mut bundles: BTreeMap<SharedEnd, Vec<Route>> = BTreeMap::new();
        for arrow in arrows() {
            let (from, to) = (frames[arrow.from], frames[arrow.to]);
            if to.top == from.bottom + GAP {
                let (x, tip) = (from.left.max(to.left) + 2 * PADDING, to.top);
                let (base, half) = (tip - ARROWHEAD, ARROWHEAD / 2);
                let head = format!("{},{base} {},{base} {x},{tip}", x - half, x + half);
                out += &arrow_as_svg(&format!("M{x},{}V{base}", from.bottom), &head);
            } else {
                let is_switch = leaving[arrow.from] > 2;
                let end = if is_switch { SharedEnd::Source(arrow.from) } else { SharedEnd::Target(arrow.to) };
                bundles.entry(end).or_default().push(Route { from, to });
            }
        }
        let heights = |routes: &[Route]| Vec::from_iter(routes.iter().flat_map(|route| [route.start(), route.end()]));
        let mut bundles: Vec<Vec<Route>> = bundles.into_values().collect();
        // In the order in which they end, a bundle comes before those that enclose it.
        bundles.sort_by_cached_key(|routes| heights(routes).into_iter().max());
        // Greedy colouring of intervals: how far down each lane is taken.
        let mut lane_ends: Vec<usize> = Vec::new();
        for routes in &bundles {
            let heights = heights(routes);
            let free = lane_ends.iter().position(|end| heights.iter().all(|height| height > end));
            let lane = free.unwrap_or(lane_ends.len()).min(MOST_LANES - 1);
            lane_ends.resize(lane_ends.len().max(lane + 1), 0);
            lane_ends[lane] = heights.into_iter().max().unwrap_or(0);
            for route in routes {
                let (y, tip) = (route.end(), route.to.left);
                let (base, half) = (tip - ARROWHEAD, ARROWHEAD / 2);
                let line = format!("M{},{}H-{}V{y}H{base}", route.from.left, route.start(), (lane + 1) * LANE_WIDTH);
                out += &arrow_as_svg(&line, &format!("{base},{} {base},{} {tip},{y}", y - half, y + half));
            }
        }
        (out, lane_ends.len())
    }
}

fn arrow_as_svg(line: &str, head: &str) -> String {
    format!("<g class=\"edge\"><path fill=\"none\" stroke=\"black\" d=\"{line}\"/><polygon points=\"{head}\"/></g>\n")
}

/// XML has no way to write the last two characters of the basic plane.
fn for_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
