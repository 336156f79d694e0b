// Proofmark preloads this file into every Node process and thread of a check.
// It must never throw, print, or keep a process alive.
'use strict';

// Programs that only start others, and those that read files without running or compiling them.
const managers = /[\\/](npm|npx|yarn|pnpm|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/;
const readers = /\/node_modules\/(eslint|prettier|stylelint|standard|xo|jshint|tslint|oxlint|knip|cspell|markdownlint[^/]*|@biomejs)\//;

try {
  observe();
} catch {
  // The record stays short of its end, which is reported.
}

function observe() {
  if (process.versions.bun || process.versions.deno) return;
  const { isMainThread } = require('worker_threads');
  const program = isMainThread && process.argv[1] ? realName(process.argv[1]) : '';
  if (managers.test(program)) return;
  const journal = require('./journal.cjs');
  if (isMainThread && readers.test(program.replaceAll('\\', '/'))) journal.silence();
  if (journal.silenced()) return;

  if (isMainThread) {
    journal.write({ kind: 'start', file: program, testFile: process.env.NODE_TEST_CONTEXT !== undefined });
    const runners = require('./runners.cjs');
    runners.watchNodeTest();
    process.on('exit', journal.quietly((code) => {
      runners.reportNodeTest();
      const frames = journal.callers(40);
      const called = frames.some((file) => file === 'node:internal/process/per_thread');
      journal.write({ kind: 'exit', code: Number(code), called, file: called ? frames.find(journal.isOwn) : '' });
    }));
  }
  require('./files.cjs');
  require('./children.cjs');
  require('module').syncBuiltinESMExports();
  if (journal.wanted.length > 0) require('./lines.cjs')(program);
}

function realName(file) {
  try {
    return require('fs').realpathSync(file);
  } catch {
    return file;
  }
}
