#!/usr/bin/env node
// This folder is CommonJS, since Node takes 10 ms longer to start on an ES module.
const words = process.argv.slice(2);
require('../dist/launch.cjs').load(words).run(words);
