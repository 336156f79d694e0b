// Follows a process into the Node programs that it starts with an environment of their own.
'use strict';

const children = require('child_process');
const { existsSync } = require('fs');
const { dirname, join, resolve } = require('path');
const { before, callers, isOwn, once } = require('./journal.cjs');

const option = `--require "${join(__dirname, 'preload.cjs').replace(/[\\"]/g, '\\$&')}"`;

// needed returns the NODE_OPTIONS that a child must have instead of its own, if any.
function needed(program, args, options) {
  const script = /(^|\/)(ba|z)?sh$/.test(program) ? args[0] : program;
  if (/[\\/.]/.test(script) && isOwn(resolve(script))) once('open', resolve(script));
  // The permission model would refuse to read the observer.
  if (options?.includes(option) || args.some((arg) => /^--(experimental-)?permission/.test(arg))) return undefined;
  return options !== undefined || program === process.execPath ? `${options ?? ''} ${option}`.trim() : undefined;
}

// Nothing sees which files another program opens. A runner's own helpers, such as esbuild, read no prose.
function noteUnseen(program) {
  if (program !== process.execPath && !program.includes('node_modules') && callers(16).some(isOwn)) once('unseen', '');
}
before(children, 'execSync', () => noteUnseen('sh'));

before(children.ChildProcess.prototype, 'spawn', ([spawn]) => {
  noteUnseen(spawn.file);
  const prefix = 'NODE_OPTIONS=';
  const options = needed(spawn.file, spawn.args.slice(1), spawn.envPairs.find((pair) => pair.startsWith(prefix))?.slice(prefix.length));
  if (options) spawn.envPairs = [...spawn.envPairs.filter((pair) => !pair.startsWith(prefix)), prefix + options];
});

for (const method of ['spawnSync', 'execFileSync']) {
  before(children, method, (args) => {
    noteUnseen(args[0]);
    const at = Array.isArray(args[1]) ? 2 : 1;
    const env = args[at]?.env;
    const options = needed(args[0], at === 2 ? args[1] : [], (env ?? process.env).NODE_OPTIONS);
    if (options && env) args[at] = { ...args[at], env: { ...env, NODE_OPTIONS: options } };
  });
}

// From version 7, tsc is a script that hands over to a native program, which lists its files when asked.
const { spawnSync } = children;
function listNative(program, args) {
  if (!/[\\/]@typescript[\\/].*[\\/](tsc|tsgo)(\.exe)?$/.test(program)) return;
  if (args.some((arg) => /^(-[vhw]|--(version|help|watch|init|clean|dry|showConfig|listFilesOnly))$/.test(arg))) return;
  once('runner', 'tsgo');
  const ask = (...more) => spawnSync(program, more, { encoding: 'utf8', maxBuffer: 1 << 26 }).stdout;
  const list = (...more) => ask(...more, '--listFilesOnly').split(/\r?\n/).filter(isOwn).forEach((file) => once('bundle', file));
  if (!/^(-b|--build)$/.test(args[0])) return list(...args);
  // A build has no such flag, so each of its projects is asked.
  const named = args.filter((arg) => !arg.startsWith('-') && existsSync(arg));
  const projects = new Set((named.length > 0 ? named : ['.']).map((project) => resolve(project)));
  for (const project of projects) {
    list('-p', project);
    const folder = project.endsWith('.json') ? dirname(project) : project;
    for (const { path } of JSON.parse(ask('-p', project, '--showConfig')).references ?? []) projects.add(resolve(folder, path));
  }
}
before(process, 'execve', ([program, args]) => listNative(program, args.slice(1)));
before(children, 'execFileSync', ([program, args]) => listNative(program, args));
