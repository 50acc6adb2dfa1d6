import { readdirSync, readFileSync } from 'node:fs';
import { violations } from './import-rules.js';

const source = new URL('../src/', import.meta.url);
const files = readdirSync(source, { recursive: true }).filter((path) => /\.tsx?$/.test(path));
const problems = files.flatMap((path) =>
  violations(path, readFileSync(new URL(path, source), 'utf8')).map((problem) => `src/${path}: ${problem}`),
);

console.log(problems.length > 0 ? problems.join('\n') : `The imports of ${files.length} files follow the layers.`);
process.exitCode = problems.length > 0 ? 1 : 0;
