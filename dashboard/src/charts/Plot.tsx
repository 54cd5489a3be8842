import { type KeyboardEvent, type PointerEvent, type ReactNode, useState } from "react";
import type { Stats } from "../../../src/client/index.ts";
import { DAY, HOUR } from "../../../src/rules/duration.ts";
import type { ZonedStats } from "../data/queries.ts";

export type Point = Stats["series"][number];

interface Props {
  label: string;
  /** What to say if nothing was counted. */
  empty?: string;
  stats: ZonedStats;
  height: number;
  /** The largest value to be drawn. */
  most: number;
  format: (value: number) => string;
  /** Each has a class, and a value at every point. */
  legend: { name: string; className: string; at: (point: Point) => string }[];
  /** Draws where a step is 1 wide, and `y` places a value. */
  children: (y: (value: number) => number) => ReactNode;
}

/** The least round number, with a whole half, that is not below `most`. */
function ceiling(most: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const tops = [10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100].map((tenths) => (tenths * power) / 10);
  return tops.find((top) => top >= most && top % 2 === 0) ?? most;
}

/** Axes, legend and a readout that follows the mouse, a finger or the arrow keys. */
export function Plot({
  label,
  empty = "No attempts in this time",
  stats: { series, since, step_ms, totals, time_zone },
  height,
  most,
  format,
  legend,
  children,
}: Props) {
  const [index, setIndex] = useState<number>();
  const last = series.length - 1;
  const top = ceiling(most);
  const moveTo = (to: number) => setIndex(Math.max(0, Math.min(last, to)));
  const date = { month: "short", day: "numeric" } as const;
  const time = { hour: "numeric", minute: "2-digit" } as const;
  const write = (at: string, parts: Intl.DateTimeFormatOptions) =>
    new Date(at).toLocaleString(undefined, { ...parts, timeZone: time_zone });
  const point = series[index ?? last];
  // The range begins within the first step, which counts only the rest of its time.
  const when =
    index === 0
      ? `From ${write(since, { ...date, ...time })}`
      : point && write(point.at, step_ms < DAY ? { ...date, ...time } : date);

  function pointAt({ clientX, currentTarget }: PointerEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    moveTo(Math.floor(((clientX - left) / width) * series.length));
  }

  function onKeyDown(event: KeyboardEvent) {
    const from = index ?? last;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    moveTo(to);
  }

  return (
    <div className="chart">
      <div className="chart-y" aria-hidden>
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{format(value)}</span>
        ))}
      </div>
      <div
        className="chart-plot"
        style={{ height }}
        role="slider"
        tabIndex={0}
        aria-label={label}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={index ?? last}
        aria-valuetext={
          point && `${when}: ${legend.map(({ name, at }) => `${name} ${at(point)}`).join(", ")}`
        }
        onPointerDown={pointAt}
        onPointerMove={pointAt}
        onKeyDown={onKeyDown}
        onFocus={() => setIndex((shown) => shown ?? last)}
        // A finger leaves as it is lifted, which is when the values can first be read.
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && setIndex(undefined)}
        onBlur={() => setIndex(undefined)}
      >
        <svg viewBox={`0 0 ${series.length} 100`} preserveAspectRatio="none" aria-hidden="true">
          {index !== undefined && <rect className="cursor" x={index} width={1} height={100} />}
          <path className="grid" d={[0, 50, 100].map((y) => `M0 ${y}H${series.length}`).join("")} />
          {children((value) => 100 - (100 * value) / top)}
        </svg>
        {totals.mean_ms === null && <span className="chart-empty">{empty}</span>}
        {index !== undefined && point && (
          <div
            className="readout"
            style={
              index > last / 2
                ? { right: `${100 - (100 * index) / series.length}%` }
                : { left: `${(100 * (index + 1)) / series.length}%` }
            }
          >
            <strong>{when}</strong>
            {legend.map(({ name, className, at }) => (
              <span key={name} className={`swatch ${className}`}>
                {name} <b>{at(point)}</b>
              </span>
            ))}
          </div>
        )}
      </div>
      <div className="chart-x" aria-hidden>
        <span>{write(since, step_ms > HOUR ? date : time)}</span>
        <span className="legend">
          {legend.map(({ name, className }) => (
            <span key={name} className={`swatch ${className}`}>
              {name}
            </span>
          ))}
        </span>
        <span>Now</span>
      </div>
    </div>
  );
}
