// Proofmark preloads this file into the Node processes that it starts for a cycle.
// Whenever the file "ask" changes, and at exit, it logs what has run since the last time.
// It must never throw, print, or keep a process alive.
'use strict';

const managers = /[\\/](npm|npx|yarn|pnpm|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/;

try {
  observe();
} catch {
  // A process with no log counts as one that nothing could observe.
}

function observe() {
  if (process.versions.bun || process.versions.deno || process.env.NODE_V8_COVERAGE) return;
  if (!require('worker_threads').isMainThread || managers.test(process.argv[1] ?? '')) return;
  const fs = require('fs');
  const path = require('path');
  const { fileURLToPath } = require('url');
  const { appendFileSync, readFileSync, statSync } = fs;
  const { stringify } = JSON;
  const root = readFileSync(path.join(__dirname, 'root'), 'utf8') + path.sep;
  const ask = path.join(__dirname, 'ask');
  const log = path.join(__dirname, `${process.pid}-${process.hrtime.bigint()}.node`);

  const session = new (require('inspector').Session)();
  session.connect();
  const call = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => (answer = result));
    return answer;
  };
  call('Profiler.enable');
  call('Profiler.startPreciseCoverage', { callCount: true, detailed: true });

  const fileOf = (name) => (String(name).startsWith('file:') ? fileURLToPath(name) : String(name));
  // Bundlers name a chunk of dependencies after their folder.
  const isOwn = (file) => file.startsWith(root) && !file.includes('node_modules', root.length);
  const wanted = (url) => (url.startsWith('webpack') ? !url.includes('node_modules') : isOwn(fileOf(url)));

  const opened = new Set();
  for (const owner of [fs, fs.promises]) {
    for (const method of ['readFile', 'readFileSync', 'createReadStream'].filter((name) => owner[name])) {
      owner[method] = new Proxy(owner[method], {
        apply(real, self, args) {
          try {
            const file = path.resolve(fileOf(args[0]));
            if (isOwn(file)) opened.add(file);
          } catch {
            // The real function says what is wrong with its argument.
          }
          return Reflect.apply(real, self, args);
        },
      });
    }
  }
  require('module').syncBuiltinESMExports();

  // Turning the debugger off again would throw the counters away, so it stays on and never pauses.
  let maps;
  function describe(scriptId, url) {
    if (!maps) {
      maps = new Map();
      session.on('Debugger.scriptParsed', ({ params }) => params.sourceMapURL && maps.set(params.scriptId, params.sourceMapURL));
      call('Debugger.enable');
      call('Debugger.setSkipAllPauses', { skip: true });
    }
    return { url, map: maps.get(scriptId), text: call('Debugger.getScriptSource', { scriptId })?.scriptSource };
  }

  const described = new Set();
  let answered = -1;
  function report(exiting) {
    try {
      const asked = statSync(ask).size;
      if (asked === answered && !exiting) return;
      answered = asked;
      const events = [];
      for (const { scriptId, url, functions } of call('Profiler.takePreciseCoverage').result) {
        if (!wanted(url)) continue;
        events.push({ script: scriptId, functions, ...(described.has(scriptId) ? {} : describe(scriptId, url)) });
        described.add(scriptId);
      }
      events.push({ opened: [...opened], answered: exiting ? Number.MAX_SAFE_INTEGER : asked });
      opened.clear();
      appendFileSync(log, events.map((event) => stringify(event) + '\n').join(''));
    } catch {
      // What is not logged proves nothing.
    }
  }

  fs.watch(ask, { persistent: false }, () => report(false)).on('error', () => {});
  process.on('exit', () => report(true));
  appendFileSync(log, stringify({ answered: statSync(ask).size }) + '\n');
}
