/** The milliseconds that `fixtures/stopwatch.mjs` reported. */
export const laps = (stderr) => [...stderr.matchAll(/^stopwatch (\S+)$/gm)].map((match) => Number(match[1]));

export const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
