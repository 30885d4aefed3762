#ifndef SYSTEM_WINDOWS_DIRENT_H
#define SYSTEM_WINDOWS_DIRENT_H

struct dirent {
    char d_name[3 * NAME_MAX + 1];
};

int scandir(const char *folder, struct dirent ***entries, int (*is_wanted)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **));

#endif
