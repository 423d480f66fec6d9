export const number = (value) => Number(value).toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;
export const share = (value) => `${Math.round(100 * value)}%`;
/** Rounded down, so that what falls short of 0.5 never reads as 0.50. */
export const score = (value) => (Math.floor(100 * value + 1e-6) / 100).toFixed(2);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** As query text writes a string. */
export const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

/** "cup.jpg", then "cup (2).jpg" and so on. */
export const numbered = (name, n) => (n === 1 ? name : name.replace(/(\.[^./]*)?$/, (ending) => ` (${n})${ending}`));
