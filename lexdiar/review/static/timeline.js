// The timeline of turns: one lane per speaker, and a playhead.

import { h } from "./dom.js";
import { getColorStyle } from "./people.js";

const MAX_LANES = 8; // The last lane holds all remaining speakers.
const CANVAS_WIDTH_PIXELS = 2000;
const LANE_HEIGHT_PIXELS = 20;

export function createTimeline(onSeek) {
  const canvas = h("canvas", { role: "img", "aria-label": "Timeline of turns" });
  const playhead = h("i");
  const element = h("div", { class: "timeline", onclick: handleClick }, canvas, playhead);
  const darkMode = matchMedia("(prefers-color-scheme: dark)");
  let data;

  function handleClick(event) {
    const bounds = element.getBoundingClientRect();
    onSeek(((event.clientX - bounds.left) / bounds.width) * data.duration);
  }

  function render(newData) {
    data = newData;
    const { firsts, speakers, names, states, starts, ends, duration, talk } = data;
    const laneNames = talk.map(([name]) => name);
    canvas.width = CANVAS_WIDTH_PIXELS;
    canvas.height = LANE_HEIGHT_PIXELS * Math.max(1, Math.min(laneNames.length, MAX_LANES));
    const context = canvas.getContext("2d");
    firsts.forEach((first, lineIndex) => {
      if (states[lineIndex] === "silent") return;
      const name = names[speakers[lineIndex]];
      const end = ends[(firsts[lineIndex + 1] ?? ends.length) - 1];
      const laneIndex = Math.min(laneNames.indexOf(name), MAX_LANES - 1);
      const { "--hue": hue, "--chroma": chroma } = getColorStyle(name);
      context.fillStyle = `oklch(${darkMode.matches ? 0.76 : 0.58} ${chroma} ${hue})`;
      context.fillRect((CANVAS_WIDTH_PIXELS * starts[first]) / duration, LANE_HEIGHT_PIXELS * laneIndex + 2,
        Math.max(1, (CANVAS_WIDTH_PIXELS * (end - starts[first])) / duration), LANE_HEIGHT_PIXELS - 4);
    });
  }

  const movePlayhead = (time) => playhead.style.setProperty("--fraction", time / data.duration);

  darkMode.onchange = () => data && render(data);
  return { element, render, movePlayhead };
}
