// Preloaded, this makes the C library's read fail in one file from an offset on, as a failing card does.
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t read(int fd, void *buffer, size_t count) {
	struct stat bad, opened;
	if (stat(getenv("BAD_FILE"), &bad) == 0 && fstat(fd, &opened) == 0 && bad.st_dev == opened.st_dev &&
	    bad.st_ino == opened.st_ino) {
		off_t left = atoll(getenv("BAD_FROM")) - lseek(fd, 0, SEEK_CUR);
		if (left <= 0) {
			errno = EIO;
			return -1;
		}
		count = (size_t)left < count ? (size_t)left : count;
	}
	return syscall(SYS_read, fd, buffer, count);
}
