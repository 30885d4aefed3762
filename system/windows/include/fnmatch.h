#ifndef SYSTEM_WINDOWS_FNMATCH_H
#define SYSTEM_WINDOWS_FNMATCH_H

/* A pattern may have `*`, `?` and sets such as [0-9ab]. There are no flags. */
int fnmatch(const char *pattern, const char *text, int flags);

#endif
