//! A profile as one SVG file. Names from the program stand only in its text, never in an attribute or the script.

use super::{language_name, total_time};
use creole::{Language, Profile, ProfiledFunction};
use html_escape::encode_text;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const ROW: usize = 20;
const HEADING: usize = 64;
/// A call with less than this percentage of the time is left out.
const NARROWEST: f64 = 0.02;
/// One with less than this has no room for its name, until it is zoomed.
const NARROWEST_NAMED: f64 = 2.0;

const STYLE: &str = "\
text { font: 12px ui-monospace, Menlo, Consolas, monospace; fill: #1b1b1f; pointer-events: none }
.title { font: bold 16px system-ui, sans-serif }
.note { font: 12px system-ui, sans-serif; fill: #55555e }
.call { cursor: pointer }
.call rect { stroke: #fff; stroke-width: 1 }
.call:hover rect { stroke: #1b1b1f; stroke-width: 2 }
.narrow text { display: none }";

/// A bar is a viewport, which clips its name. Zooming moves and widens the viewports.
const SCRIPT: &str = "\
const bars = [...document.querySelectorAll('.call')].map(node =>
  ({ node, start: parseFloat(node.getAttribute('x')), width: parseFloat(node.getAttribute('width')) }));
function zoom(to) {
  for (const { node, start, width } of bars) {
    const [left, right] = [start, start + width].map(x => Math.min(Math.max((x - to.start) / to.width * 100, 0), 100));
    node.setAttribute('x', left + '%');
    node.setAttribute('width', right - left + '%');
    node.classList.toggle('narrow', NARROWEST_NAMED > right - left);
  }
}
document.addEventListener('click', event =>
  zoom(bars.find(bar => bar.node.contains(event.target)) ?? { start: 0, width: 100 }));
addEventListener('load', () => scrollTo(0, document.documentElement.scrollHeight));";

/// A language's hue, in a shade that tells neighbours apart.
fn fill(language: Language, name: &str) -> String {
    let shade = BuildHasherDefault::<DefaultHasher>::default().hash_one(name) % 12;
    match language {
        Language::Php => format!("hsl(232, 70%, {}%)", 74 + shade),
        Language::Python => format!("hsl(45, 95%, {}%)", 58 + shade),
    }
}

/// A call's place, in percent of the whole width.
struct Bar {
    call: usize,
    depth: usize,
    start: f64,
    width: f64,
}

/// Puts the callees of each call above it, in the order of their names.
fn lay_out(profile: &Profile) -> Vec<Bar> {
    let (calls, total) = (&profile.calls, total_time(profile));
    let mut widths: Vec<_> = calls.iter().map(|call| 100.0 * call.own_time.div_duration_f64(total)).collect();
    let (mut callees, mut roots) = (vec![Vec::new(); calls.len()], Vec::new());
    for (index, call) in calls.iter().enumerate().rev() {
        call.caller.inspect(|&caller| widths[caller] += widths[index]);
        call.caller.map_or(&mut roots, |caller| &mut callees[caller]).push(index);
    }
    let (mut bars, mut waiting) = (Vec::new(), vec![(roots, 0, 0.0)]);
    while let Some((mut siblings, depth, mut start)) = waiting.pop() {
        siblings.sort_by_key(|&call| &profile.functions[calls[call].function].name);
        for call in siblings.into_iter().filter(|&call| widths[call] >= NARROWEST) {
            bars.push(Bar { call, depth, start, width: widths[call] });
            waiting.push((std::mem::take(&mut callees[call]), depth + 1, start));
            start += widths[call];
        }
    }
    bars
}

pub fn draw(profile: &Profile, title: &str) -> String {
    let (bars, seconds) = (lay_out(profile), total_time(profile).as_secs_f64());
    let rows = bars.iter().map(|bar| bar.depth + 1).max().unwrap_or(0);
    let draw_bar = |&Bar { call, depth, start, width }: &Bar| {
        let ProfiledFunction { name, language, path, line } = &profile.functions[profile.calls[call].function];
        let (y, fill, narrow) = (
            HEADING + (rows - 1 - depth) * ROW,
            fill(*language, name),
            if width < NARROWEST_NAMED { " narrow" } else { "" },
        );
        let (name, path, language, time) =
            (encode_text(name), encode_text(path), language_name(*language), seconds * width * 10.0);
        format!(
            "<svg class=\"call{narrow}\" x=\"{start:.4}%\" y=\"{y}\" width=\"{width:.4}%\" height=\"{ROW}\">\
             <title>{name} ({language}, {path}:{line}): {time:.1} ms, {width:.1}%</title>\
             <rect width=\"100%\" height=\"100%\" rx=\"3\" fill=\"{fill}\"/><text x=\"5\" y=\"14\">{name}</text></svg>\n"
        )
    };
    let draw_key = |(language, x): (Language, i32)| {
        let (fill, name, text) = (fill(language, ""), language_name(language), x + 17);
        format!(
            "<rect x=\"{x}\" y=\"38\" width=\"12\" height=\"12\" rx=\"2\" fill=\"{fill}\"/>\
             <text class=\"note\" x=\"{text}\" y=\"48\">{name}</text>"
        )
    };
    let (keys, bars) = ([(Language::Php, 0), (Language::Python, 60)].map(draw_key).concat(), bars.iter().map(draw_bar));
    let (bars, height, title, samples) =
        (bars.collect::<String>(), HEADING + rows * ROW + 12, encode_text(title), profile.samples);
    format!(
        r##"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="{height}">
<title>Profile of {title}</title>
<style>{STYLE}</style>
<rect width="100%" height="100%" fill="#fff"/>
<svg x="1%" width="98%">
<text class="title" y="26">Profile of {title}</text>
{keys}
<text class="note" x="140" y="48">{samples} samples in {seconds:.3} s. Width is time, and callees stand on their callers. Click a bar to zoom, and the background to go back.</text>
{bars}</svg>
<script>const NARROWEST_NAMED = {NARROWEST_NAMED};
{SCRIPT}</script>
</svg>
"##
    )
}
