// Logs the files that pyright checked, in the format that log.go reads. It must never throw or print.
//
// pyright has no flag that lists them, and it also reads imported files whose errors it keeps
// to itself. So this catches its Program as that is built, and asks it at the end.
// @ts-check
'use strict';

const fs = require('node:fs');
const path = require('node:path');

/**
 * @typedef {{getFilePath(): string, matchesRegex(pattern: RegExp): boolean}} Uri
 * @typedef {{isTracked: boolean, sourceFile: {getUri(): Uri}}} FileInfo
 * @typedef {{_sourceFileList: FileInfo[], _configOptions: {ignore: {regExp: RegExp}[]}}} Program
 */

/** @param {Program} program */
function checked(program) {
  const files = program._sourceFileList.filter((file) => file.isTracked).map((file) => file.sourceFile.getUri());
  return files.filter((uri) => !program._configOptions.ignore.some((spec) => uri.matchesRegex(spec.regExp))).map((uri) => uri.getFilePath());
}

// The workers of --threads have a channel to their parent, which knows every file.
if (/pyright/.test(process.argv[1] || '') && !process.send) {
  /** @type {Program[]} */
  const programs = [];
  Object.defineProperty(Object.prototype, '_sourceFileList', {
    configurable: true,
    set(value) {
      Object.defineProperty(this, '_sourceFileList', { value, configurable: true, enumerable: true, writable: true });
      programs.push(this);
    },
  });
  process.on('exit', () => {
    try {
      const files = programs.flatMap(checked).map((file) => `checked\0${file}\0\0`);
      fs.writeFileSync(path.join(__dirname, `pyright-${process.pid}.log`), `begin\0pyright\0\0${files.join('')}end\0pyright\0\0`);
    } catch {
      // A pyright that leaves no record is reported.
    }
  });
}
