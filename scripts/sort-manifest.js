// oclif lists the commands in an order that varies from run to run, and CI compares the manifest byte for byte.

import { readFileSync, writeFileSync } from 'node:fs';

const FILE = 'oclif.manifest.json';

const manifest = JSON.parse(readFileSync(FILE, 'utf8'));
const ids = Object.keys(manifest.commands).sort();
const commands = Object.fromEntries(ids.map((id) => [id, manifest.commands[id]]));
writeFileSync(FILE, `${JSON.stringify({ ...manifest, commands }, null, 2)}\n`);
