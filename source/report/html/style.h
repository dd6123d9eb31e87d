#pragma once

#include <string_view>

namespace spvshrink::report::html {

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --text: #1c2128; --dim: #59636e; --page: #fff; --panel: #f5f7f9; --rule: #d3d9e0;
  --accent: #0a5fc2; --op: #7a35c4; --string: #17692f; --number: #a04a00; }
@media (prefers-color-scheme: dark) {
  :root { --text: #e3e9ef; --dim: #97a1ac; --page: #10141a; --panel: #1a2029; --rule: #38414c;
    --accent: #6cb2ff; --op: #d0a6ff; --string: #7fdb92; --number: #ffb066; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--text); background: var(--page);
  max-width: 1200px; margin: 0 auto; padding: 16px 20px 60px; }
a { color: var(--accent); text-decoration: none; }
a:hover { text-decoration: underline; }
h1 { font-size: 24px; margin: 8px 0; }
h2 { font-size: 16px; margin: 0 0 6px; }
h3 { font-size: 13px; color: var(--dim); margin: 14px 0 4px; }
code, pre, .flow text { font-family: ui-monospace, monospace; }
code { font-size: 13px; overflow-wrap: anywhere; }
h2 code { font-size: 15px; }
pre { font-size: 12.5px; background: var(--panel); border-radius: 6px; padding: 10px; margin: 0; overflow: auto;
  max-height: 720px; }
pre.wrap { white-space: pre-wrap; overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; margin: 12px 0; }
th, td { text-align: left; vertical-align: top; padding: 5px 10px; border-bottom: 1px solid var(--rule); }
th { color: var(--dim); font-size: 13px; }
#skipped .count { width: 1%; }
.count { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.caveat { color: var(--number); }
section { border-top: 2px solid var(--rule); margin-top: 32px; padding-top: 16px; }
section p { margin: 4px 0; }
summary { cursor: pointer; color: var(--dim); margin-top: 12px; }
.columns { display: grid; grid-template-columns: minmax(0, 1fr) 380px; gap: 24px; }
@media (max-width: 800px) { .columns { grid-template-columns: minmax(0, 1fr); } }
figure { margin: 0 0 8px; }
.picture { display: inline-block; margin: 10px 12px 0 0; color: var(--dim); font-size: 13px; }
.picture img { display: block; width: 192px; image-rendering: pixelated; border: 1px solid var(--rule); }
svg { max-width: 100%; height: auto; }
.op { color: var(--op); } .id { color: var(--accent); }
.string { color: var(--string); } .number { color: var(--number); }
.plot text { font-size: 11px; fill: var(--dim); }
.plot .end { text-anchor: end; }
.plot .grid { stroke: var(--rule); }
.plot .line { stroke: var(--accent); stroke-width: 2; fill: none; }
.flow rect { fill: var(--panel); stroke: var(--dim); }
.flow .loop { stroke: var(--op); stroke-width: 2; }
.flow .selection { stroke: var(--accent); stroke-width: 2; }
.flow text { font-size: 12px; fill: var(--text); text-anchor: middle; }
.flow .minor { font-size: 10px; fill: var(--dim); }
.flow path { stroke: var(--dim); fill: none; marker-end: url(#arrow); }
.flow .back { stroke: var(--op); stroke-dasharray: 4 3; }
#arrow path { fill: var(--dim); }
)css";

}  // namespace spvshrink::report::html
