import { count, duration } from "../data/format.ts";
import type { ZonedStats } from "../data/queries.ts";
import { Plot, type Point } from "./Plot.tsx";

interface Props {
  stats: ZonedStats;
  height: number;
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** In hundredths of the height: one failure among thousands still shows. */
const THINNEST_BAR = 1.5;

/** Failures stand on the axis, so that their place tells them apart as well as their colour. */
export function AttemptsChart({ stats, height, isPolled }: Props & { isPolled?: boolean }) {
  const succeeded = { className: "series-succeeded", at: (point: Point) => count(point.succeeded) };
  const failed = { name: "Failed", className: "series-failed", at: (point: Point) => count(point.failed) };
  return (
    <Plot
      label={isPolled ? "Acknowledgements over time" : "Attempts over time"}
      empty={isPolled ? "Nothing acknowledged in this time" : undefined}
      stats={stats}
      height={height}
      format={compact.format}
      most={Math.max(...stats.series.map((point) => point.succeeded + point.failed))}
      legend={
        isPolled ? [{ name: "Acknowledged", ...succeeded }] : [{ name: "Succeeded", ...succeeded }, failed]
      }
    >
      {(y) =>
        stats.series.map((point, index) => {
          const size = (value: number) => value && Math.max(100 - y(value), THINNEST_BAR);
          const [failed, succeeded] = [size(point.failed), size(point.succeeded)];
          return (
            <g key={point.at}>
              <rect
                className="series-succeeded"
                x={index + 0.16}
                width={0.68}
                y={100 - failed - succeeded}
                height={succeeded}
              />
              <rect
                className="series-failed"
                x={index + 0.16}
                width={0.68}
                y={100 - failed}
                height={failed}
              />
            </g>
          );
        })
      }
    </Plot>
  );
}

export function LatencyChart({ stats, height }: Props) {
  return (
    <Plot
      label="Latency over time"
      stats={stats}
      height={height}
      format={duration}
      most={stats.totals.max_ms ?? 0}
      legend={[
        { name: "Average", className: "series-mean", at: (point) => duration(point.mean_ms) },
        { name: "Slowest", className: "series-max", at: (point) => duration(point.max_ms) },
      ]}
    >
      {(y) => (
        <>
          <Line
            className="series-max"
            series={stats.series}
            place={({ max_ms }) => (max_ms === null ? null : y(max_ms))}
          />
          <Line
            className="series-mean"
            series={stats.series}
            place={({ mean_ms }) => (mean_ms === null ? null : y(mean_ms))}
          />
        </>
      )}
    </Plot>
  );
}

/** It breaks where a step had no attempt, and a step on its own is a dot. */
function Line({
  className,
  series,
  place,
}: {
  className: string;
  series: Point[];
  place: (point: Point) => number | null;
}) {
  const ys = series.map(place);
  const has = (index: number) => typeof ys[index] === "number";
  const line = ys.map((y, index) => (has(index) ? `${has(index - 1) ? "L" : "M"}${index + 0.5} ${y}` : ""));
  const dots = ys.map((y, index) =>
    has(index) && !has(index - 1) && !has(index + 1) ? `M${index + 0.5} ${y}h0` : "",
  );
  return (
    <g className={className}>
      <path className="line" d={line.join("")} />
      <path className="dots" d={dots.join("")} />
    </g>
  );
}
