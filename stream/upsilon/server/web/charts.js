// The four charts, drawn by Chart.js in the page's own colours.

import { h } from "./dom.js";
import * as format from "./format.js";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
// Sizes follow the type, which grows on a wall.
const rem = (size) => size * Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
const BAND_ERRORS = 2;
const TIME_STEPS = [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21_600, 86_400]; // seconds

Chart.defaults.font.family = "Inter, system-ui, sans-serif";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.display = false;
Object.assign(Chart.defaults.plugins.tooltip, { displayColors: false, padding: 10, cornerRadius: 8 });

export const discardCharts = () => Object.values(Chart.instances).forEach((chart) => chart.destroy());

/** `describe` turns data into Chart.js's terms, and a summary for those who cannot see the chart. */
function figure(type, describe) {
  const canvas = h("canvas", { role: "img" });
  let chart;
  return {
    element: h("div.chart", canvas),
    draw(data) {
      if (!canvas.isConnected) return;
      const { summary, datasets, scales, tooltip, interaction } = describe(data);
      canvas.setAttribute("aria-label", summary);
      Chart.defaults.font.size = rem(0.8);
      chart ??= new Chart(canvas, { type });
      chart.data.datasets = datasets;
      chart.options = { scales, plugins: { tooltip }, interaction: { intersect: false, mode: "nearest", ...interaction } };
      chart.update();
    },
  };
}

const axis = (callback, { grid = true, title, ticks, ...more } = {}) => ({
  type: "linear",
  border: { display: false },
  grid: { display: grid, color: colour("line"), drawTicks: false },
  ticks: { callback, color: colour("muted"), padding: rem(0.55), maxTicksLimit: 6, maxRotation: 0, ...ticks },
  title: { display: Boolean(title), text: title, color: colour("muted") },
  ...more,
});

const tips = (title, label) => ({ callbacks: { title: ([item]) => item && title(item.raw), label: ({ raw }) => label(raw) } });

function area(data) {
  const backgroundColor = ({ chart }) => {
    const fade = chart.ctx.createLinearGradient(0, 0, 0, chart.height);
    fade.addColorStop(0, `${colour("accent")}44`);
    fade.addColorStop(1, `${colour("accent")}00`);
    return fade;
  };
  const pointRadius = ({ dataIndex }) => (dataIndex === data.length - 1 ? rem(0.27) : 0);
  const line = { borderColor: colour("accent"), pointBackgroundColor: colour("accent"), borderWidth: rem(0.14) };
  return { data, ...line, borderJoinStyle: "round", backgroundColor, pointRadius, fill: "start", clip: rem(0.6) };
}

/** Takes points of seconds before now, and matches a second. */
export const throughputChart = () =>
  figure("line", (data) => ({
    summary: `Matches a second since this page was opened; now ${format.rate(data.at(-1)?.y)}`,
    datasets: [{ ...area(data), cubicInterpolationMode: "monotone" }],
    scales: {
      x: axis((x) => (x ? `${-x} s ago` : "now"), { grid: false, suggestedMin: -10, max: 0, ticks: { precision: 0, autoSkipPadding: 20 } }),
      y: axis(format.rate, { min: 0, suggestedMax: 1, grace: "15%", ticks: { maxTicksLimit: 4 } }),
    },
    interaction: { axis: "x" },
    tooltip: tips(({ x }) => `${format.count(-x)} s ago`, ({ y }) => `${format.rate(y)} matches a second`),
  }));

export const spreadChart = () =>
  figure("bar", ({ edges, counts }) => {
    const data = counts.map((y, index) => ({ x: (edges[index] + edges[index + 1]) / 2, y, index }));
    const bars = { backgroundColor: colour("accent"), borderRadius: 3, categoryPercentage: 1, barPercentage: 0.82 };
    return {
      summary: counts.length ? `Ratings run from ${edges[0]} to ${edges.at(-1)}` : "No ratings yet",
      datasets: [{ data, ...bars, maxBarThickness: rem(2.7) }],
      scales: {
        x: axis(format.rating, { display: counts.length > 0, grid: false, offset: false, min: edges[0], max: edges.at(-1), ticks: { precision: 0, includeBounds: false, maxTicksLimit: 8 } }),
        y: axis(format.count, { display: counts.length > 0, min: 0, ticks: { precision: 0, maxTicksLimit: 5 } }),
      },
      interaction: { axis: "x" },
      tooltip: tips(({ index }) => `${edges[index]} to ${edges[index + 1]}`, ({ y }) => format.counted(y, "player")),
    };
  });

export const reliabilityChart = () =>
  figure("line", (allBins) => {
    const bins = allBins.filter((bin) => bin.count > 0);
    const dots = bins.map((bin) => ({ x: bin.predicted, y: bin.observed, count: bin.count }));
    const edge = (side) =>
      bins.map((bin) => ({ x: bin.predicted, y: Math.min(1, Math.max(0, bin.predicted + side * BAND_ERRORS * bin.noise)) }));
    const outside = bins.map((bin) => Math.abs(bin.observed - bin.predicted) > BAND_ERRORS * bin.noise);
    const lowest = Math.floor(10 * Math.min(0.5, ...dots.map(({ y }) => y))) / 10;
    const backdrop = { pointRadius: 0, pointHoverRadius: 0, borderWidth: 0 };
    const pointBackgroundColor = outside.map((is) => colour(is ? "warn" : "accent"));
    return {
      summary: `${outside.filter(Boolean).length} of ${bins.length} groups of forecasts lie outside the noise band`,
      datasets: [
        { data: dots, showLine: false, pointRadius: rem(0.35), pointHoverRadius: rem(0.5), pointBackgroundColor, borderColor: colour("card"), clip: rem(0.6) },
        { data: [{ x: 0.5, y: 0.5 }, { x: 1, y: 1 }], ...backdrop, borderWidth: 1, borderDash: [4, 4], borderColor: colour("muted") },
        { data: edge(1), ...backdrop, fill: "+1", backgroundColor: `${colour("accent")}38` },
        { data: edge(-1), ...backdrop },
      ],
      scales: {
        x: axis(format.percent, { min: 0.5, max: 1, title: "Forecast for the favourite" }),
        y: axis(format.percent, { min: lowest, max: 1, title: "What it scored", ticks: { stepSize: 0.1, maxTicksLimit: 11 } }),
      },
      tooltip: {
        filter: (item) => item.datasetIndex === 0,
        ...tips(
          ({ count }) => format.counted(Math.round(count), "match", "matches"),
          ({ x, y }) => `Given ${format.percent(x)}, scored ${format.percent(y)}`,
        ),
      },
    };
  });

/** Takes changes, oldest first. Where their dates are missing, equal or out of order, they are spaced evenly. */
export const ratingChart = () =>
  figure("line", (changes) => {
    const span = changes.at(-1)?.at - changes[0]?.at;
    const dated = span >= 5 && changes.every(({ at }, index) => at !== null && at >= (changes[index - 1] ?? { at }).at);
    const data = changes.map((change, index) => ({ x: dated ? change.at : index + 1, y: change.after, change }));
    if (changes.length) data.unshift({ x: dated ? changes[0].at : 0, y: changes[0].before });
    const range = { grid: false, min: data[0]?.x, max: data.at(-1)?.x };
    return {
      summary: `From ${format.rating(data[0]?.y)} to ${format.rating(data.at(-1)?.y)} in ${format.counted(changes.length, "change")}`,
      datasets: [area(data)],
      scales: {
        x: dated
          ? axis((x) => format.moment(x, span), { ...range, ticks: { stepSize: TIME_STEPS.find((step) => step * 6 > span), maxTicksLimit: 9, includeBounds: false, autoSkipPadding: 24 } })
          : axis(format.count, { ...range, title: "Changes, in order", ticks: { precision: 0 } }),
        y: axis(format.rating, { grace: "8%", ticks: { precision: 0 } }),
      },
      interaction: { axis: "x" },
      tooltip: tips(
        ({ y }) => format.rating(y),
        ({ change }) => (change ? `${format.move(change.change)}, ${change.result ?? change.cause}, ${format.ago(change.at)}` : "Before"),
      ),
    };
  });
