<?php

// Logs what a PHP process loads, and has PHPUnit or Pest report how its tests end.
// An ini file prepends it to every script of a run. It leaves no variable behind, and keeps to the syntax of PHP 5.6.

namespace Proofmark;

call_user_func(function () {
    // A web server's request has no arguments.
    if (!isset($_SERVER['argv'][0])) {
        return;
    }
    $stem = __DIR__ . '/' . getmypid() . '-' . uniqid();
    $stream = fopen("$stem.log", 'ab');
    $log = function (...$fields) use ($stream) {
        if (is_resource($stream)) {
            fwrite($stream, implode("\0", $fields) . "\x1e");
        }
    };
    $arguments = $_SERVER['argv'];
    $program = preg_replace('/(-[\d.]+)?(\.phar)?$/', '', basename($arguments[0]));
    $log('program', $program);

    $report = null;
    $asksOnly = preg_grep('/^--(version|help|init|list-|migrate-|generate-|check-|warm-|atleast-)|^-h$/', $arguments);
    if (in_array($program, ['phpunit', 'pest', 'paratest']) && !$asksOnly) {
        $log('tests', getcwd());
        foreach (preg_grep('/^--log-junit(=|$)/', $arguments) as $i => $flag) {
            $report = isset($arguments[$i + 1]) && $flag === '--log-junit' ? $arguments[$i + 1] : substr($flag, 12);
            $report = preg_match('~^([/\\\\]|\w:)~', $report) ? $report : getcwd() . "/$report";
        }
        if ($report === null) {
            array_splice($_SERVER['argv'], 1, 0, ["--log-junit=$stem.xml"]);
            $_SERVER['argc']++;
        }
    }

    $started = time();
    $changed = array_map('realpath', array_filter(explode("\0", file_get_contents(__DIR__ . '/changed'))));
    $script = realpath($arguments[0]);
    register_shutdown_function(function () use ($log, $report, $stem, $started, $changed, $script) {
        $last = error_get_last();
        if ($script && $last && $last['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR)) {
            $log('raised', $script);
        }
        foreach (get_included_files() as $file) {
            $log('loaded', $file);
        }
        // PHP lists a file as included even if it did not parse, and the includer caught that.
        foreach (defined('TOKEN_PARSE') ? array_intersect($changed, get_included_files()) : [] as $file) {
            try {
                token_get_all((string) @file_get_contents($file), TOKEN_PARSE);
            } catch (\Error $error) {
                $log('raised', $file);
            }
        }
        foreach (get_declared_classes() as $name) {
            if (!is_subclass_of($name, 'PHPUnit\Framework\TestCase')) {
                continue;
            }
            $class = new \ReflectionClass($name);
            $log('class', $name, $class->getFileName());
            $log('extended', $class->getParentClass()->getFileName());
            foreach ($class->getMethods(\ReflectionMethod::IS_PUBLIC) as $method) {
                $file = (string) $method->getFileName();
                if ($file !== $class->getFileName() && !preg_match('~[/\\\\](vendor|PHPUnit)[/\\\\]~', $file)) {
                    $log('inherited', "$name::$method->name", $file);
                }
            }
        }
        // The report that the check asked for serves as well, unless an earlier run left it.
        if ($report !== null && is_file($report) && filemtime($report) >= $started) {
            copy($report, "$stem.xml");
        }
    });

    $wanted = array_filter(explode("\0", file_get_contents(__DIR__ . '/data')));
    if ($wanted && !in_array($program, explode("\0", file_get_contents(__DIR__ . '/tools')))) {
        require_once __DIR__ . '/FileWatcher.php';
        FileWatcher::watch($wanted, $log);
    }
});

// This script has taken the place of any that the machine's own settings prepend.
call_user_func(function () {
    $own = '';
    foreach (explode(',', php_ini_loaded_file() . ',' . php_ini_scanned_files()) as $file) {
        $settings = is_file(trim($file)) && dirname(trim($file)) !== __DIR__ ? @parse_ini_file(trim($file)) : [];
        $own = isset($settings['auto_prepend_file']) ? $settings['auto_prepend_file'] : $own;
    }
    if ($own) {
        require_once $own;
    }
});
