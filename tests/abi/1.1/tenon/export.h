/* The mark of a function that a library or a plugin exports. */
#ifndef TENON_EXPORT_H
#define TENON_EXPORT_H

#ifdef _WIN32
#define TENON_EXPORTED __declspec(dllexport) /* a caller then goes through the import library */
#else
#define TENON_EXPORTED __attribute__((visibility("default")))
#endif

#endif
