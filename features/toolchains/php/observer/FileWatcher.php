<?php

namespace Proofmark;

// Stands in for PHP's file:// streams, which is the only way to learn of an opened file without an extension.
// It passes every call on, and steps aside as soon as each file that it watches for has been opened.
final class FileWatcher
{
    public $context;
    private $handle;
    private static $wanted;
    private static $log;

    public static function watch($files, $log)
    {
        self::$wanted = array_flip(array_filter(array_map('realpath', $files)));
        self::$log = $log;
        self::stepIn();
    }

    private static function stepIn()
    {
        if (self::$wanted) {
            stream_wrapper_unregister('file');
            stream_wrapper_register('file', self::class);
        }
    }

    // Calls a function on PHP's own streams. Its warnings are dropped, as PHP warns the caller of a failure again.
    private static function natively($function, ...$arguments)
    {
        set_error_handler(function () {
        });
        stream_wrapper_restore('file');
        try {
            return $function(...$arguments);
        } finally {
            self::stepIn();
            restore_error_handler();
        }
    }

    public function stream_open($path, $mode, $options, &$openedPath)
    {
        return self::natively(function () use ($path, $mode, $options, &$openedPath) {
            $this->handle = fopen($path, $mode, (bool) ($options & STREAM_USE_PATH));
            if (!$this->handle) {
                return false;
            }
            $file = realpath(preg_replace('~^file://~', '', stream_get_meta_data($this->handle)['uri']));
            $openedPath = $file ?: $path;
            if ($mode[0] === 'r' && isset(self::$wanted[$openedPath])) {
                unset(self::$wanted[$openedPath]);
                call_user_func(self::$log, 'opened', $openedPath);
            }
            return true;
        });
    }

    public function stream_read($count)
    {
        return fread($this->handle, $count);
    }

    public function stream_write($data)
    {
        return fwrite($this->handle, $data);
    }

    public function stream_eof()
    {
        return feof($this->handle);
    }

    public function stream_seek($offset, $whence)
    {
        return fseek($this->handle, $offset, $whence) === 0;
    }

    public function stream_tell()
    {
        return ftell($this->handle);
    }

    public function stream_flush()
    {
        return fflush($this->handle);
    }

    public function stream_truncate($size)
    {
        return ftruncate($this->handle, $size);
    }

    // With no operation, PHP asks only whether locks are supported.
    public function stream_lock($operation)
    {
        return !$operation || flock($this->handle, $operation);
    }

    public function stream_stat()
    {
        return fstat($this->handle);
    }

    public function stream_cast()
    {
        return $this->handle;
    }

    public function stream_set_option($option, $value)
    {
        return $option === STREAM_OPTION_BLOCKING && stream_set_blocking($this->handle, (bool) $value);
    }

    public function stream_close()
    {
        if (is_resource($this->handle)) {
            fclose($this->handle);
        }
    }

    public function stream_metadata($path, $option, $value)
    {
        if ($option === STREAM_META_TOUCH) {
            return self::natively('touch', $path, ...$value);
        }
        $owner = $option === STREAM_META_OWNER || $option === STREAM_META_OWNER_NAME;
        return self::natively($option === STREAM_META_ACCESS ? 'chmod' : ($owner ? 'chown' : 'chgrp'), $path, $value);
    }

    public function url_stat($path, $flags)
    {
        return self::natively($flags & STREAM_URL_STAT_LINK ? 'lstat' : 'stat', $path);
    }

    public function unlink($path)
    {
        return self::natively('unlink', $path);
    }

    public function rename($from, $to)
    {
        return self::natively('rename', $from, $to);
    }

    public function mkdir($path, $mode, $options)
    {
        return self::natively('mkdir', $path, $mode, (bool) ($options & STREAM_MKDIR_RECURSIVE));
    }

    public function rmdir($path)
    {
        return self::natively('rmdir', $path);
    }

    public function dir_opendir($path)
    {
        $this->handle = self::natively('opendir', $path);
        return (bool) $this->handle;
    }

    public function dir_readdir()
    {
        return readdir($this->handle);
    }

    public function dir_rewinddir()
    {
        rewinddir($this->handle);
        return true;
    }

    public function dir_closedir()
    {
        closedir($this->handle);
        return true;
    }
}
