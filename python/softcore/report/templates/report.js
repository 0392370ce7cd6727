"use strict";
const charts = JSON.parse(document.getElementById("charts").textContent);
const { rows, labs, range } = charts;
const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const guide = { color: colour("muted"), width: 1, dash: "dot" };

function axis(title, more) {
  const frame = { gridcolor: colour("rule"), zeroline: false, automargin: true };
  return { title: { text: title, standoff: 8 }, exponentformat: "none", ...frame, ...more };
}

function timeAxis(more) {
  return axis(charts.xTitle, { type: charts.dated ? "date" : "linear", showgrid: false, ...more });
}

function draw(id, traces, layout) {
  const place = document.getElementById(id);
  if (!place) return;
  const look = {
    font: { family: style.fontFamily, size: 12, color: colour("muted") },
    margin: { l: 10, r: 10, t: 10, b: 10 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", bordercolor: colour("rule"), font: { color: colour("ink") } },
    // On a phone, a drag has to scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  const config = { responsive: true, displayModeBar: false, showTips: false, doubleClick: "reset" };
  Plotly.newPlot(place, traces, { ...look, ...layout }, config);
}

// The labs that are held, or those that are not, each as an object.
function labsWhere(held) {
  const names = Object.keys(labs);
  const all = labs.x.map((_, lab) => Object.fromEntries(names.map((name) => [name, labs[name][lab]])));
  return all.filter((lab) => lab.held === held);
}
const [accepted, held] = [labsWhere(false), labsWhere(true)];

function dots(name, points, x, y, marker) {
  return {
    name,
    mode: "markers",
    x: points.map(x),
    y: points.map(y),
    customdata: points.map((lab) => [String(lab.x).replace("T", " "), lab.lab, lab.value]),
    hovertemplate: "%{customdata[0]}<br>Lab %{customdata[1]}<br>Estimate %{customdata[2]}<extra></extra>",
    marker: { size: labs.x.length > 400 || innerWidth < 600 ? 4 : 6, ...marker },
    showlegend: points.length > 0,
  };
}

// One closed outline for each list of points, with nulls between.
function band(pieces) {
  const outline = (out, back) => pieces.flatMap((piece) => [...out(piece), ...back(piece).toReversed(), null]);
  return {
    name: "95% interval",
    x: outline((piece) => piece.x, (piece) => piece.x),
    y: outline((piece) => piece.upper, (piece) => piece.lower),
    mode: "none",
    fill: "toself",
    fillcolor: colour("band"),
    hoverinfo: "skip",
  };
}

function drawTrend() {
  const edges = [0, ...charts.breaks, rows.x.length];
  const pieces = edges.slice(1).map((stop, piece) =>
    Object.fromEntries(Object.entries(rows).map(([name, values]) => [name, values.slice(edges[piece], stop)])),
  );
  const estimate = {
    name: "Estimate",
    mode: "lines",
    x: pieces.flatMap((piece) => [...piece.x, null]),
    y: pieces.flatMap((piece) => [...piece.value, null]),
    line: { color: colour("sensor"), width: 1.4 },
    hovertemplate: "%{x}<br>Estimate %{y}<extra></extra>",
  };
  const inset = 0.03 * (range[1] - range[0]);
  const inView = (lab) => Math.min(Math.max(lab.lab, range[0] + inset), range[1] - inset);
  const strip = charts.status.map(([name, runs]) => ({
    name,
    yaxis: "y2",
    mode: "lines",
    x: runs.flatMap((run) => [...run, null]),
    y: runs.flatMap(() => [0, 0, null]),
    line: { color: colour(name.toLowerCase()), width: name === "Good" ? 4 : 12 },
    hovertemplate: `${name}<extra></extra>`,
    showlegend: runs.length > 0,
  }));
  const traces = [
    estimate,
    band(pieces),
    dots("Lab", accepted, (lab) => lab.x, (lab) => lab.lab, { color: colour("ink") }),
    dots("Held lab", held, (lab) => lab.x, inView, { color: colour("bad"), symbol: "x", size: 9 }),
    ...strip,
  ];
  draw("trend", traces, {
    showlegend: true,
    xaxis: timeAxis({ anchor: "y2", range: [rows.x[0], rows.x.at(-1)] }),
    yaxis: axis("", { domain: [0.08, 1], range: [...range] }),
    yaxis2: { domain: [0, 0.06], visible: false, fixedrange: true },
    shapes: charts.batches.slice(1).map(([x]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: guide })),
    annotations: charts.batches.map(([x, text]) => ({ x, text, yref: "paper", y: 1, xanchor: "left", yanchor: "top", showarrow: false })),
  });
}

function drawParity() {
  const traces = [
    { mode: "lines", x: range, y: range, line: guide, hoverinfo: "skip", showlegend: false },
    dots("Best without a sensor", accepted, (lab) => lab.lab, (lab) => lab.free, { color: colour("free"), opacity: 0.6 }),
    dots("Sensor", accepted, (lab) => lab.lab, (lab) => lab.value, { color: colour("sensor"), opacity: 0.8 }),
  ];
  const [xaxis, yaxis] = ["Lab", "Estimate"].map((title) => axis(title, { range: [...range] }));
  draw("parity", traces, { showlegend: true, xaxis, yaxis });
}

function drawErrors() {
  const allowed = {
    x: accepted.map((lab) => lab.x),
    lower: accepted.map((lab) => lab.value - lab.upper),
    upper: accepted.map((lab) => lab.value - lab.lower),
  };
  const error = (lab) => lab.value - lab.lab;
  const inside = (lab) => lab.lower <= lab.lab && lab.lab <= lab.upper;
  const reach = 1.25 * Math.max(...accepted.map((lab) => Math.abs(error(lab))), allowed.upper.at(-1));
  const traces = [
    band([allowed]),
    dots("Inside", accepted.filter(inside), (lab) => lab.x, error, { color: colour("sensor") }),
    dots("Outside", accepted.filter((lab) => !inside(lab)), (lab) => lab.x, error, { color: colour("uncertain") }),
  ];
  const yaxis = axis("", { zeroline: true, zerolinecolor: colour("muted"), range: [-reach, reach] });
  draw("errors", traces, { showlegend: true, xaxis: timeAxis(), yaxis });
}

function drawCoverage() {
  const { x, share } = charts.coverage;
  const line = { color: colour("sensor"), width: 2, shape: "hv" };
  const mode = x.length > 1 ? "lines" : "markers";
  draw("coverage", [{ x, y: share, mode, line, hovertemplate: "%{x}<br>%{y}<extra></extra>" }], {
    xaxis: timeAxis(),
    yaxis: axis("", { tickformat: ".0%", range: [Math.min(0.7, ...share) - 0.02, 1.02] }),
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: 0.95, y1: 0.95, line: guide }],
  });
}

function drawLines(lines, number) {
  if (!lines) return;
  const line = { color: colour("sensor"), width: lines.y.length > 1 ? 1 : 2 };
  const hovertemplate = "%{x}: %{y:.4~g}<extra></extra>";
  const mark = { type: "line", x0: lines.chosen, x1: lines.chosen, yref: "paper", y0: 0, y1: 1, line: guide };
  draw(`lines-${number}`, lines.y.map((y) => ({ x: lines.x, y, mode: "lines", line, hovertemplate })), {
    xaxis: axis(lines.x_title, lines.log_x ? { type: "log", dtick: 1, exponentformat: "power" } : {}),
    yaxis: axis(lines.y_title),
    shapes: lines.chosen === null ? [] : [mark],
  });
}

drawTrend();
drawParity();
drawErrors();
drawCoverage();
charts.lines.forEach(drawLines);
