/* The calls of POSIX that Tenon makes and that MinGW-w64 lacks, or has only for narrow paths. The
 * build includes this before every file. Paths and variables are UTF-8, and files are binary. */
#ifndef SYSTEM_WINDOWS_POSIX_H
#define SYSTEM_WINDOWS_POSIX_H

#define _POSIX_THREAD_SAFE_FUNCTIONS 1 /* for localtime_r */

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#undef PATH_MAX
#define PATH_MAX 4096
#define NAME_MAX 255
#define O_CLOEXEC _O_NOINHERIT
#define O_NONBLOCK 0
#define O_NOFOLLOW 0x1000000

#undef stat
#undef fstat
#define stat windows_stat
#define fstat windows_fstat
#define open windows_open
#define fopen windows_fopen
#define tmpfile windows_tmpfile
#define access windows_access
#define mkdir windows_mkdir
#define rename windows_rename
#define unlink windows_remove
#define remove windows_remove
#define getenv windows_getenv
#define fsync _commit
#define flockfile _lock_file
#define funlockfile _unlock_file

struct stat {
    uint64_t st_dev, st_ino;
    mode_t st_mode;
    int64_t st_size;
    struct timespec st_mtim;
};

int stat(const char *path, struct stat *about);
int fstat(int descriptor, struct stat *about);
int open(const char *path, int flags, ...);
FILE *fopen(const char *path, const char *mode);
FILE *tmpfile(void);
int access(const char *path, int mode);
int mkdir(const char *path, mode_t mode);
int rename(const char *from, const char *to);
int remove(const char *path);
/* Its result has forward slashes. */
char *realpath(const char *path, char *resolved);
ssize_t readlink(const char *path, char *to, size_t room);

char *getenv(const char *name);
int setenv(const char *name, const char *value, int overwrites);
int unsetenv(const char *name);

ssize_t getline(char **line, size_t *room, FILE *file);
char *strsep(char **text, const char *separators);
void *memmem(const void *bytes, size_t length, const void *part, size_t part_length);
char *strndup(const char *text, size_t most);
#define stpcpy windows_stpcpy /* or GCC would call it for its own definition */
char *stpcpy(char *to, const char *from);
long nrand48(unsigned short state[3]);

#endif
