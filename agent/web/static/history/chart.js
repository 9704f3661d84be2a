// One panel of the history, drawn by uPlot. All panels share a time axis and a cursor.
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { clockTime, dateTime, shortDate, zone } from "../shared/words.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function drawMarks(plot, marks, picked, withHeads) {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  ctx.save();
  for (const [time, kind] of [...marks, ...(picked ? [[picked, "ink"]] : [])]) {
    const x = Math.round(plot.valToPos(time, "x", true));
    if (x < bbox.left || x > bbox.left + bbox.width) continue;
    ctx.strokeStyle = ctx.fillStyle = colour(kind);
    ctx.lineWidth = unit;
    ctx.setLineDash(kind === "ink" ? [] : [3 * unit, 3 * unit]);
    if (kind === "series" || kind === "ink") ctx.stroke(new Path2D(`M${x} ${bbox.top}v${bbox.height}`));
    if (withHeads && kind === "refused") ctx.fillRect(x - unit, bbox.top + bbox.height - 8 * unit, 2 * unit, 8 * unit);
    else if (withHeads && kind !== "ink") ctx.fill(new Path2D(`M${x} ${bbox.top - unit}l${-4 * unit} ${-8 * unit}h${8 * unit}z`));
  }
  ctx.restore();
}

/** A point between two gaps has no line, so it gets a dot. */
const lonePoints = (plot, series) =>
  plot.data[series].flatMap((value, n, all) => (value != null && all[n - 1] == null && all[n + 1] == null ? [n] : []));

/**
 * `lines` are { label, colour, values, text, scale, stepped }, where the scale "right" has its own axis.
 * `band` is [lows, highs]. `marks` are [time, kind]. Times are in seconds.
 */
export function Chart({ times, lines, band, span, range, height, marks, heads, picked, onPick }) {
  const holder = useRef();
  const plot = useRef();
  const latest = useRef();
  const [index, setIndex] = useState(null);
  latest.current = { picked, onPick };

  useLayoutEffect(() => {
    const ink = { stroke: () => colour("quiet"), font: "11px system-ui, sans-serif", ticks: { show: false }, gap: 4 };
    const grid = { stroke: () => colour("line"), width: 1 };
    const side = (scale) => lines.find((line) => (line.scale ?? "left") === scale);
    const axis = (scale) => ({ ...ink, scale, size: 40, space: height > 150 ? 32 : 18, values: (_, ticks) => ticks.map(side(scale).tick ?? String) });
    const timeLabel = span[1] - span[0] < 2 * 86400 ? clockTime : shortDate;
    const edge = { scale: "left", width: 0, stroke: "transparent", points: { show: false } };
    const options = {
      width: holder.current.clientWidth,
      height,
      padding: [12, side("right") ? 0 : 40, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: "history" } },
      tzDate: (time) => uPlot.tzDate(new Date(time * 1000), zone),
      scales: { x: { range: () => span }, left: range ? { range: () => range } : {} },
      axes: [
        { ...ink, grid: { show: false }, size: 28, gap: 8, space: 52, values: (_, ticks) => ticks.map((time) => timeLabel(time * 1000)),
          incrs: timeLabel === shortDate ? [1, 2, 7, 30, 60].map((days) => days * 86400) : [1, 2, 3, 6, 12].map((hours) => hours * 3600) },
        { ...axis("left"), grid },
        ...(side("right") ? [{ ...axis("right"), side: 1, grid: { show: false } }] : []),
      ],
      series: [
        {},
        ...lines.map((line) => ({
          scale: line.scale ?? "left",
          stroke: () => colour(line.colour),
          width: times.length > 160 ? 1.4 : 2,
          points: { show: false, size: 5, fill: () => colour(line.colour), filter: lonePoints },
          ...(line.stepped && { paths: uPlot.paths.stepped({ align: 1 }) }),
        })),
        ...(band ? [edge, edge] : []),
      ],
      bands: band ? [{ series: [lines.length + 2, lines.length + 1], fill: () => `${colour(lines[0].colour)}30` }] : [],
      hooks: {
        draw: [(self) => drawMarks(self, marks, latest.current.picked, heads)],
        setCursor: [(self) => setIndex(self.cursor.left < 0 ? null : latestAt(self))],
      },
    };
    const latestAt = (self) =>
      lines[0].stepped ? times.findLastIndex((time) => time <= self.posToVal(self.cursor.left, "x")) : self.cursor.idx;
    const self = (plot.current = new uPlot(options, [times, ...lines.map((line) => line.values), ...(band ?? [])], holder.current));
    self.over.addEventListener("click", (event) => latest.current.onPick(self.posToVal(event.offsetX, "x")));
    const resizing = new ResizeObserver(([{ contentRect }]) => self.setSize({ width: contentRect.width, height }));
    const repaint = () => self.redraw();
    resizing.observe(holder.current);
    dark.addEventListener("change", repaint);
    return () => {
      resizing.disconnect();
      dark.removeEventListener("change", repaint);
      self.destroy();
    };
  }, [times]);
  useEffect(() => void (plot.current.status && plot.current.redraw(false)), [picked]);

  function press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Enter" && times[index]) onPick(times[index]);
    if (!step) return;
    event.preventDefault();
    const to = Math.max(0, Math.min(times.length - 1, (index ?? (step > 0 ? -1 : times.length)) + step));
    plot.current.setCursor({ left: plot.current.valToPos(times[to], "x"), top: 0 }, true, true);
    setIndex(to);
  }
  return html`
    <figure class="chart" tabindex="0" onKeyDown=${press}>
      <figcaption aria-live="polite">
        ${lines.map(({ label, colour: name, values, text }) => html`
          <span style=${{ "--tone": `var(--${name})` }}>${label} <b>${values[index] != null && text(values[index])}</b></span>`)}
        ${times[index] && html`<time>${dateTime(times[index] * 1000)}</time>`}
      </figcaption>
      <div ref=${holder}></div>
    </figure>`;
}
