"use strict";
const COLOURS = { robot: "#1f6fd6", trail: "#a9c8f0", link: "#8fd1a5", chosen: "#e07b00", grey: "#7b828c" };
const TRAIL_MOMENTS = 60;
const MOST_LINK_ROWS = 3000;
const byId = (id) => document.getElementById(id);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

async function unpack() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function stroke(pen, points, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.stroke();
  pen.setLineDash([]);
}

/** For each episode, the function from the map to the canvas that keeps all of it in view. */
function projections(moments, size) {
  const bounds = new Map();
  for (const { episode, landmarks, robots } of moments) {
    const box = bounds.get(episode) ?? [Infinity, Infinity, -Infinity, -Infinity];
    for (const [x, y] of [...landmarks, ...Object.values(robots).map((robot) => robot.at)]) {
      box.splice(0, 4, Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y));
    }
    bounds.set(episode, box);
  }
  return new Map([...bounds].map(([episode, [left, bottom, right, top]]) => {
    const zoom = (0.86 * size) / Math.max(right - left, top - bottom, 1);
    return [episode, ([x, y]) => [size / 2 + zoom * (x - (left + right) / 2), size / 2 - zoom * (y - (bottom + top) / 2)]];
  }));
}

function drawArena(moments, index, selected, place) {
  const pen = byId("arena").getContext("2d");
  const { robots, landmarks, episode } = moments[index];
  const past = moments.slice(Math.max(index - TRAIL_MOMENTS, 0), index + 1).filter((m) => m.episode === episode);
  const dot = 1200 / (50 + Object.keys(robots).length);
  pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
  for (const [id, robot] of Object.entries(robots)) {
    for (const other of (robot.heard ?? []).filter((sender) => robots[sender])) {
      stroke(pen, [place(robot.at), place(robots[other].at)], COLOURS.link, id === selected ? 4 : 1);
    }
    stroke(pen, past.filter((m) => m.robots[id]).map((m) => place(m.robots[id].at)), COLOURS.trail, 6);
  }
  for (const landmark of landmarks) {
    Object.assign(pen, { strokeStyle: COLOURS.grey, lineWidth: 5 });
    pen.beginPath();
    pen.arc(...place(landmark), 1.5 * dot, 0, 2 * Math.PI);
    pen.stroke();
  }
  Object.assign(pen, { font: `${1.1 * dot}px sans-serif`, textAlign: "center", textBaseline: "middle" });
  for (const [id, robot] of Object.entries(robots)) {
    pen.fillStyle = id === selected ? COLOURS.chosen : COLOURS.robot;
    if (robot.goal) stroke(pen, [place(robot.at), place(robot.goal)], pen.fillStyle, 3, [12, 9]);
    pen.beginPath();
    pen.arc(...place(robot.at), dot, 0, 2 * Math.PI);
    pen.fill();
    pen.fillStyle = "#fff";
    pen.fillText(id, ...place(robot.at));
  }
}

const CHART = { left: 90, right: 1080, top: 25, bottom: 275 };

function drawDistance(moments, index) {
  const pen = byId("distance").getContext("2d");
  const highest = moments.reduce((most, moment) => Math.max(most, moment.distance), 0.001);
  const x = (at) => CHART.left + ((CHART.right - CHART.left) * at) / Math.max(moments.length - 1, 1);
  const y = (distance) => CHART.bottom - ((CHART.bottom - CHART.top) * distance) / highest;
  pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
  Object.assign(pen, { font: "22px sans-serif", fillStyle: COLOURS.grey, textAlign: "right", textBaseline: "middle" });
  for (const level of [0, highest / 2, highest]) {
    stroke(pen, [[CHART.left, y(level)], [CHART.right, y(level)]], "#e3e6ea", 2);
    pen.fillText(level.toFixed(2), CHART.left - 10, y(level));
  }
  pen.fillText(`tick ${moments.at(-1).index}`, CHART.right, CHART.bottom + 25);
  stroke(pen, moments.map((moment, at) => [x(at), y(moment.distance)]), COLOURS.robot, moments.length > 1000 ? 1 : 3);
  stroke(pen, [[x(index), CHART.top], [x(index), CHART.bottom]], COLOURS.chosen, 3);
}

function showAttention(robot, selected) {
  const weights = Object.entries(robot?.attention ?? {}).sort((a, b) => b[1] - a[1]);
  const rows = weights.map(([id, weight]) => {
    const bar = element("i");
    bar.style.width = `${100 * weight}%`;
    return element("div", element("span", id === selected ? "itself" : `robot ${id}`), bar, weight.toFixed(2));
  });
  byId("attention").replaceChildren(...(rows.length ? rows : ["None is recorded for this robot at this tick."]));
}

function showLinks(links, selected) {
  const shown = links.filter(([, to]) => byId("all-links").checked || String(to) === selected);
  byId("links").replaceChildren(...shown.slice(0, MOST_LINK_ROWS).map(([from, to, due, heard, bytes]) => {
    const lost = (100 * Math.max(due - heard, 0)) / Math.max(due, 1);
    const cells = [from, to, heard, (bytes / 1000).toFixed(1), `${lost.toFixed(1)}%`];
    return element("tr", ...cells.map((cell) => element("td", cell)));
  }));
}

function canvasPoint(event) {
  const scale = event.target.width / event.target.clientWidth;
  return [event.offsetX * scale, event.offsetY * scale];
}

unpack().then(({ moments, links, secondsPerMoment }) => {
  const [time, robot, play] = ["time", "robot", "play"].map(byId);
  const places = projections(moments, byId("arena").width);
  const ids = new Set(moments.flatMap((moment) => Object.keys(moment.robots)));
  robot.append(...[...ids].sort((a, b) => a - b).map((id) => new Option(`robot ${id}`, id)));
  robot.value = Object.keys(moments[0].robots).find((id) => moments[0].robots[id].heard);
  time.max = moments.length - 1;
  let timer = null;

  function show() {
    const moment = moments[time.valueAsNumber];
    drawArena(moments, time.valueAsNumber, robot.value, places.get(moment.episode));
    drawDistance(moments, time.valueAsNumber);
    showAttention(moment.robots[robot.value], robot.value);
    byId("clock").value = `tick ${moment.index}, episode ${moment.episode}, step ${moment.step}`;
  }

  function select() {
    showLinks(links, robot.value);
    show();
  }

  function advance() {
    time.value = (time.valueAsNumber + 1) % moments.length;
    show();
  }

  time.oninput = show;
  robot.onchange = byId("all-links").onchange = select;
  play.onclick = () => {
    timer = timer ? clearInterval(timer) : setInterval(advance, 1000 * secondsPerMoment);
    play.textContent = timer ? "Pause" : "Play";
  };
  byId("distance").onclick = (event) => {
    time.value = Math.round((time.max * (canvasPoint(event)[0] - CHART.left)) / (CHART.right - CHART.left));
    show();
  };
  byId("arena").onclick = (event) => {
    const { robots, episode } = moments[time.valueAsNumber];
    const [x, y] = canvasPoint(event);
    const away = (id) => Math.hypot(...places.get(episode)(robots[id].at).map((value, axis) => value - [x, y][axis]));
    robot.value = Object.keys(robots).reduce((best, id) => (away(id) < away(best) ? id : best));
    select();
  };
  select();
});
