#ifndef SYSTEM_WINDOWS_DLFCN_H
#define SYSTEM_WINDOWS_DLFCN_H

enum { RTLD_NOW = 0, RTLD_LOCAL = 0, RTLD_NOLOAD = 1 };

/* It never searches for the file. What that needs is sought in its folder, the program's and the
 * system's, and never in the working directory. */
void *dlopen(const char *path, int flags);
void *dlsym(void *library, const char *name);
int dlclose(void *library);
char *dlerror(void);

#endif
