#ifndef SYSTEM_WINDOWS_SYS_FILE_H
#define SYSTEM_WINDOWS_SYS_FILE_H

enum { LOCK_EX = 2, LOCK_NB = 4 };

int flock(int descriptor, int operation);

#endif
