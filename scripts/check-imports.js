import { readdirSync, readFileSync } from 'node:fs';
import { violations } from './import-rules.js';
import { platformViolations } from './platform-rules.js';

const source = new URL('../src/', import.meta.url);
const files = readdirSync(source, { recursive: true }).filter((path) => /\.tsx?$/.test(path));
const problems = files.flatMap((path) => {
  const text = readFileSync(new URL(path, source), 'utf8');
  return [...violations(path, text), ...platformViolations(path, text)].map((problem) => `src/${path}: ${problem}`);
});

console.log(
  problems.length > 0 ? problems.join('\n') : `${files.length} files keep to the layers and the platform seam.`,
);
process.exitCode = problems.length > 0 ? 1 : 0;
