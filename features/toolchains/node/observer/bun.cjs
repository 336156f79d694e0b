// Proofmark preloads this file into `bun test`. Bun's own JUnit report says how the tests ended.
'use strict';

const fs = require('fs');
const { resolve } = require('path');
const { write, once, before, quietly, pathOf, isOwn } = require('./journal.cjs');

// The shim names the report after the process.
write({ kind: 'start', file: '' });
write({ kind: 'bun', file: String(process.pid) });

function read([name]) {
  if ((typeof name === 'string' || name?.href) && isOwn(resolve(pathOf(name)))) once('open', resolve(pathOf(name)));
}
before(fs, 'readFileSync', read);
before(fs, 'readFile', read);
before(fs.promises, 'readFile', read);
before(Bun, 'file', read);

// Bun lists ES modules here too. A hook in a preload runs after the last file.
require('bun:test').afterAll(quietly(() => Object.keys(require.cache).forEach((file) => once('load', file))));
