import { svg } from "./dom.js";

const PATHS = {
  add: "M12 5v14M5 12h14",
  less: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  box: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  picture: "M4 5h16v14H4zM4 16l5-5l4 4l2-2l5 4M15.5 9h.01",
  color: "M12 3.5c3 4 6 7 6 10.5a6 6 0 0 1-12 0c0-3.5 3-6.5 6-10.5",
  palette: "M4 6h16v12H4zM11 6v12M16 6v12",
  sketch: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  label: "M4 4h7l9 9l-7 7l-9-9zM8.5 8.5h.01",
  filter: "M4 6h16M7 12h10M10 18h4",
  target: "M12 4a8 8 0 1 0 0 16a8 8 0 0 0 0-16M12 9a3 3 0 1 0 0 6a3 3 0 0 0 0-6",
  grid: "M4 4h9v7H4zM16 4h4v7h-4zM4 14h5v6H4zM12 14h8v6h-8z",
  overview: "M4 9h12v11H4zM8 5h12v11",
  map: "M6 5a2 2 0 1 0 .01 0M18 7a2 2 0 1 0 .01 0M11 16a2 2 0 1 0 .01 0M7 9l3 7M17 11l-4.5 5.5M8 7l8 1.5",
  copies: "M4 7h7v10H4zM13 7h7v10h-7z",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  redo: "M16 5l4 4l-4 4M20 9H10a5 5 0 0 0 0 10h3",
  saved: "M7 4h10v16l-5-4l-5 4z",
  theme: "M12 4a8 8 0 1 0 0 16a8 8 0 0 0 0-16v16M12 8l4 2M12 12l5 2M12 16l3 1",
  keys: "M3 7h18v11H3zM7 11h.01M11 11h.01M15 11h.01M8 14.5h8",
  mirror: "M12 4v16M8.5 8L4 16h4.5zM15.5 8L20 16h-4.5z",
  bracket: "M9 4H6v16h3M15 4h3v16h-3",
  previous: "M14.5 5l-7 7l7 7",
  next: "M9.5 5l7 7l-7 7",
  yes: "M5 12.5l4.5 4.5L19 7.5",
  heart: "M12 19.5C6 15.5 4 12.5 4 9.5a4 4 0 0 1 8-1a4 4 0 0 1 8 1c0 3-2 6-8 10",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
  download: "M12 4v11M7.5 11l4.5 4.5l4.5-4.5M5 20h14",
  token: "M8 8a4 4 0 1 0 0 8a4 4 0 0 0 0-8M12 12h9M18 12v4",
  settings: "M4 8h9M17 8h3M15 6a2 2 0 1 0 .01 0M4 16h3M11 16h9M9 14a2 2 0 1 0 .01 0",
  trash: "M5 7h14M9.5 7V4h5v3M7 7l1 13h8l1-13",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] ?? PATHS.search }));
