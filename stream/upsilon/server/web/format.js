// Numbers and times as text. A missing value is a dash.

const number = (options) => {
  const format = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value == null ? "–" : format.format(value).replace("-", "−"));
};
const digits = (count) => ({ minimumFractionDigits: count, maximumFractionDigits: count });

export const count = number(digits(0));
export const rate = number({ maximumSignificantDigits: 3 });
export const rating = number({ ...digits(0), useGrouping: false });
export const move = number({ ...digits(1), signDisplay: "exceptZero" });
export const points = number({ maximumFractionDigits: 6, signDisplay: "exceptZero" });
export const score = number(digits(3));
export const percent = number({ style: "percent" });
export const finePercent = number({ style: "percent", ...digits(1) });

export const counted = (amount, one, many = `${one}s`) => `${count(amount)} ${amount === 1 ? one : many}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sign = (value) => (value > 0 ? "up" : value < 0 ? "down" : "level");

/** A date, as precise as suits an axis that spans so many seconds. */
export function moment(seconds, span = 86_400) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const day = { month: "short", day: "numeric" };
  const [, options] = [
    [900, { ...clock, second: "2-digit" }],
    [86_400, clock],
    [7 * 86_400, { ...day, ...clock }],
    [300 * 86_400, day],
    [Infinity, { ...day, year: "numeric" }],
  ].find(([longest]) => span < longest);
  return new Date(seconds * 1000).toLocaleString("en", options);
}

export function ago(seconds) {
  if (seconds == null) return "undated";
  const age = Date.now() / 1000 - seconds;
  if (age < -60 || age > 30 * 86_400) return moment(seconds, Infinity);
  if (age < 2) return "just now";
  const [size, unit] = [[86_400, "d"], [3600, "h"], [60, "min"], [1, "s"]].find(([size]) => age >= size);
  return `${Math.floor(age / size)} ${unit} ago`;
}
