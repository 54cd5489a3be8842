const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5";

/** Strokes on a 16 by 16 grid. */
const PATHS = {
  back: "M9.5 4l-4 4 4 4",
  bolt: "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z",
  book: "M3 13V3.5A1.5 1.5 0 0 1 4.5 2H13v9.5H4.5A1.5 1.5 0 0 0 4.5 14.5H13M6 5h4",
  chart: "M2 14h12M4 11V8M8 11V2.5M12 11V5.5",
  check: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  clock: `${RING}M8 4.75V8l2.2 1.4`,
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1",
  cross: `${RING}M6 6l4 4M10 6l-4 4`,
  globe: `${RING}M2 8h12M8 1.75c-3.3 3.5-3.3 9 0 12.5 3.3-3.5 3.3-9 0-12.5`,
  info: `${RING}M8 7.5V11M8 5.2v.1`,
  key: "M5.25 7.5a3.25 3.25 0 1 0 0 6.5 3.25 3.25 0 0 0 0-6.5M7.6 8.4 13.5 2.5M11.5 4.5l2 2",
  leave: "M6 2.5H2.5v11H6M10.5 5l3 3-3 3M13.5 8H6",
  list: "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4h.1M2.5 8h.1M2.5 12h.1",
  mark: "M3 4l4 4-4 4M9 4l4 4-4 4",
  moon: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a4.95 4.95 0 0 0 7 7",
  next: "M6.5 4l4 4-4 4",
  pause: `${RING}M6.5 6v4M9.5 6v4`,
  plus: "M8 3v10M3 8h10",
  replay: "M2.5 2.5v3.2h3.2M2.9 5.7A5.6 5.6 0 1 1 2.5 9",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.4 10.4l3.3 3.3",
  send: "M14 2 2 6.5l5 2.5 2.5 5zM14 2 7 9",
  stop: `${RING}M3.6 3.6l8.8 8.8`,
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  unfold: "M5 6l3-3 3 3M5 10l3 3 3-3",
  warning: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
