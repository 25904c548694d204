// Preloaded into a broker, to play its disk. Files in the broker's working folder say what happens to writes in its data folder:
//   hold-syncs    while this exists, a sync waits, and makes the file sync-is-held
//   fail-sync     the next sync fails, and deletes this file
//   disk-full     while this exists, a write takes at most half its bytes, and the next one fails
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int applies(const char *order, int file) {
  char link[64], path[4096] = {0};
  if (file < 3 || access(order, F_OK) != 0) return 0;
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/sluice-data/") != NULL;
}

static int syncWhenAllowed(long call, int file) {
  while (applies("hold-syncs", file)) {
    close(creat("sync-is-held", 0644));
    usleep(5000);
  }
  if (applies("fail-sync", file) && unlink("fail-sync") == 0) return errno = EIO, -1;
  return syscall(call, file);
}

int fsync(int file) { return syncWhenAllowed(SYS_fsync, file); }

int fdatasync(int file) { return syncWhenAllowed(SYS_fdatasync, file); }

ssize_t write(int file, const void *bytes, size_t count) {
  static __thread int wroteHalf;
  if (applies("disk-full", file)) {
    wroteHalf = !wroteHalf && count > 1;
    if (!wroteHalf) return errno = ENOSPC, -1;
    count /= 2;
  }
  return syscall(SYS_write, file, bytes, count);
}
