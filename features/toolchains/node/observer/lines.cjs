// Has V8 count what runs, and at exit saves the counts with the exact text that
// ran, so that code which a runner transformed can be traced back through its source map.
'use strict';

const fs = require('fs');
const path = require('path');
const vm = require('vm');
const { before, wanted } = require('./journal.cjs');

module.exports = function measure(program) {
  // A compiler runs none of the code that it reads.
  if (/[\\/]typescript[\\/]bin[\\/]tsc$/.test(program)) return;

  // Tests replace these with mocks, and need not put them back.
  const { readFileSync, writeFileSync, renameSync } = fs;
  const { stringify } = JSON;
  const kill = process.kill.bind(process, process.pid);
  const { isMainThread, threadId } = require('worker_threads');
  const { fileURLToPath } = require('url');
  const own = path.join(__dirname, `${process.pid}-${threadId}-${process.hrtime.bigint()}`);
  const vitest = process.env.VITEST !== undefined;
  // The process that `node --test` begins with only starts the others, and has no inspector.
  if (process.execArgv.includes('--test') && !/test-isolation[= ]none/.test(process.execArgv.join(' '))) return;
  // Threads that only compile, such as a loader's, are never told to exit.
  if (isMainThread || vitest) writeFileSync(own + '.open', '');

  // V8 keeps one set of counts, and reading it clears it: a project's own tool comes first.
  const standBack = () => writeFileSync(own + '.shared', '');
  if (process.env.NODE_V8_COVERAGE) return standBack();
  const { Session } = require('inspector');
  const { post } = Session.prototype;
  let done = false;
  Session.prototype.post = function (method, ...rest) {
    if (!done && method === 'Profiler.startPreciseCoverage') {
      done = true;
      standBack();
    }
    return post.call(this, method, ...rest);
  };

  const session = new Session();
  session.connect();
  const call = (method, params) => {
    let answer;
    post.call(session, method, params, (_, result) => (answer = result));
    return answer;
  };
  call('Profiler.enable');
  call('Profiler.startPreciseCoverage', { callCount: false, detailed: true });

  function fileOf(url) {
    const file = url.startsWith('file:') ? fileURLToPath(url) : url;
    return path.isAbsolute(file) && !file.startsWith(__dirname) && !file.split(/[\\/]/).includes('node_modules') ? file : '';
  }

  function mapNamesWanted(file, url) {
    try {
      const inline = url.startsWith('data:');
      const map = inline ? Buffer.from(url.slice(url.indexOf(',') + 1), 'base64') : readFileSync(path.resolve(path.dirname(file), url));
      return JSON.parse(map).sources.some((source) => wanted.some((w) => path.basename(w) === path.basename(source)));
    } catch {
      return true;
    }
  }

  // Vitest compiles each module from a text that ends with its source map. A file that had two texts is left empty.
  const compiled = new Map();
  if (vitest) {
    before(vm, 'runInThisContext', ([text, { filename }]) => {
      const file = fileOf(filename);
      if (file) compiled.set(file, (compiled.get(file) ?? text) === text ? text : '');
    });
  }

  // asCompiled returns a script's text and map, if it is the one that Vitest was seen to compile under that name.
  function asCompiled({ url, functions }) {
    const text = compiled.get(fileOf(url));
    if (!text || text.length !== functions[0]?.ranges[0].endOffset) return undefined;
    const map = /\n\/\/# sourceMappingURL=(\S+)\n+\}\}$/.exec(text)?.[1];
    return map ? { map, text } : undefined;
  }

  // The debugger knows every script, but hashes them all as it starts, which takes 40 ms in a worker of Vitest.
  function sourcesOf(scripts) {
    const seen = scripts.map(asCompiled);
    if (seen.every(Boolean)) return seen;
    const maps = new Map();
    session.on('Debugger.scriptParsed', ({ params }) => maps.set(params.scriptId, params.sourceMapURL));
    call('Debugger.enable');
    return scripts.map(({ scriptId }) => ({ map: maps.get(scriptId) || '' }));
  }

  function save() {
    const ran = call('Profiler.takePreciseCoverage').result.filter((script) => fileOf(script.url));
    const sources = sourcesOf(ran);
    const lines = ran.map(({ scriptId, url, functions }, i) => {
      const file = fileOf(url);
      const { map } = sources[i];
      if (!wanted.includes(file) && !(map && mapNamesWanted(file, map))) return stringify({ file, mapped: map !== '' });
      const text = sources[i].text ?? call('Debugger.getScriptSource', { scriptId }).scriptSource;
      return stringify({ file, mapped: map !== '', map, functions, text });
    });
    session.disconnect();
    writeFileSync(own + '.open', lines.join('\n'));
    renameSync(own + '.open', own + '.json');
  }

  function finish() {
    try {
      if (!done) save();
    } catch {
      // The file that marks this process as unfinished stays behind.
    }
    done = true;
  }
  process.on('exit', finish);
  // Vitest ends its workers with a signal once they have reported.
  if (vitest && isMainThread && process.send) {
    process.once('SIGTERM', () => {
      finish();
      if (process.listenerCount('SIGTERM') === 0) kill('SIGTERM');
    });
  }
};
