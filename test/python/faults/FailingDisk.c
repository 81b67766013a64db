// Preloaded, it fails what a program creates or writes in a folder that is
// named `read-only` or `full`. Permissions would not stop the root user.

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
  va_end(rest);
  if (!(flags & O_CREAT) || !strstr(path, "/read-only/"))
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  errno = EROFS;
  return -1;
}

/// A full disk takes the first kilobyte of a file.
ssize_t write(int file, const void *bytes, size_t count) {
  char link[32], path[4096] = "";
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof(path) - 1) < 0 || !strstr(path, "/full/"))
    return syscall(SYS_write, file, bytes, count);
  if (lseek(file, 0, SEEK_CUR) < 1024)
    return syscall(SYS_write, file, bytes, count < 1024 ? count : 1024);
  errno = ENOSPC;
  return -1;
}
