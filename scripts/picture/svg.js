// A terminal's screen as an SVG that needs no font, style sheet or script from elsewhere, since GitHub would load none.

/** In pixels. Most monospaced fonts are 0.6 times as wide as they are high. */
const [FONT_SIZE, WIDTH, HEIGHT, BASELINE, MARGIN] = [15, 9, 20, 15, 16];
const FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', monospace";

/** `colours` has black, red, green, yellow, blue, magenta, cyan and white. */
export const PALETTES = {
  dark: {
    ground: '#14181f',
    ink: '#dde3ea',
    colours: ['#484f58', '#ff7b72', '#56c46a', '#e0b040', '#6cb0ff', '#c59bff', '#4ccbd6', '#b1bac4'],
  },
  light: {
    ground: '#fbfbfa',
    ink: '#22262c',
    colours: ['#22262c', '#c8202c', '#1a7a36', '#c4a000', '#1560d0', '#8445c8', '#14787f', '#6e7781'],
  },
};

const [MIDDLE, CENTRE] = [HEIGHT / 2, WIDTH / 2];
const block = (share) => `v${-share * (HEIGHT - 4)}h${WIDTH}v${share * (HEIGHT - 4)}z`;
const corner = (fromX, toY) => ({ line: `m${fromX} ${MIDDLE}q${CENTRE - fromX} 0 ${CENTRE - fromX} ${toY - MIDDLE}` });

/** These are drawn, as terminals draw them: few fonts make them fill a cell. Each path starts at the cell's top left. */
const SHAPES = {
  ...Object.fromEntries([...'▁▂▃▄▅▆▇█'].map((bar, at) => [bar, { area: `m0 ${HEIGHT - 2}${block((at + 1) / 8)}` }])),
  '▒': { area: `m0 ${HEIGHT - 2}${block(1)}`, opacity: 0.5 },
  '░': { area: `m0 ${HEIGHT - 2}${block(1)}`, opacity: 0.25 },
  '─': { line: `m0 ${MIDDLE}h${WIDTH}` },
  '│': { line: `m${CENTRE} 0v${HEIGHT}` },
  '╭': corner(WIDTH, HEIGHT),
  '╮': corner(0, HEIGHT),
  '╰': corner(WIDTH, 0),
  '╯': corner(0, 0),
};

const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function styleOf(cell, { ground, ink, colours }) {
  const colour = cell.isFgPalette() ? colours[cell.getFgColor() % colours.length] : ink;
  const shared = { isBold: Boolean(cell.isBold()), opacity: cell.isDim() ? 0.6 : 1 };
  return cell.isInverse() ? { ...shared, colour: ground, behind: colour } : { ...shared, colour };
}

/** Neighbouring cells that are drawn alike: a word, a gap, or one shape over and over. */
function runsOf(line, columns, palette) {
  const runs = [];
  for (let column = 0; column < columns; column++) {
    const cell = line.getCell(column);
    const [text, style] = [cell.getChars() || ' ', styleOf(cell, palette)];
    const kind = JSON.stringify([style, text === ' ' || text in SHAPES ? text : 'word']);
    const last = runs.at(-1);
    if (cell.getWidth() === 0) last.cells++;
    else if (last?.kind === kind) Object.assign(last, { text: last.text + text, cells: last.cells + 1 });
    else runs.push({ kind, text, column, cells: 1, ...style });
  }
  return runs;
}

const behindOf = ({ column, cells, behind }, y) =>
  behind ? `<rect x="${column * WIDTH}" y="${y}" width="${cells * WIDTH}" height="${HEIGHT}" fill="${behind}"/>` : '';

/** Each word is put in its place and stretched to it, so columns line up in any font. */
function marksOf({ text, column, cells, colour, isBold, opacity }, y) {
  if (text[0] === ' ') return '';
  const shape = SHAPES[text[0]];
  const strength = opacity * (shape?.opacity ?? 1);
  const faded = strength < 1 ? ` opacity="${strength}"` : '';
  if (!shape) {
    const place = `x="${column * WIDTH}" y="${y + BASELINE}" textLength="${cells * WIDTH}"`;
    return `<text ${place} fill="${colour}"${isBold ? ' font-weight="bold"' : ''}${faded}>${escaped(text)}</text>`;
  }
  const path = Array.from(text, (_, at) => `M${(column + at) * WIDTH} ${y}${shape.area ?? shape.line}`).join('');
  return `<path d="${path}" ${shape.area ? `fill="${colour}"` : `fill="none" stroke="${colour}"`}${faded}/>`;
}

/** `terminal` is one of @xterm/headless. */
export function svgOf({ buffer: { active: screen }, cols, rows }, palette) {
  const [width, height] = [cols * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN];
  const lines = Array.from({ length: rows }, (_, row) => {
    const runs = runsOf(screen.getLine(screen.baseY + row), cols, palette);
    const drawn = (partOf) => runs.map((run) => partOf(run, row * HEIGHT)).join('');
    const behind = drawn(behindOf);
    return (behind && `<g shape-rendering="crispEdges">${behind}</g>`) + drawn(marksOf);
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    '<title>The nomadish dashboard</title>',
    `<rect x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="8" fill="${palette.ground}" stroke="#8886"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="${FONTS}" font-size="${FONT_SIZE}">`,
    ...lines.filter(Boolean),
    '</g>',
    '</svg>\n',
  ].join('\n');
}
