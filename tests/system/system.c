/* What must be alike on every system: names in Unicode, finding plugins, and the calls that Windows
 * has only through system/windows/. */
#include "system/system.h"

#include "support/scratch.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#define FOLDER "gr\xc3\xb6\xc3\x9f \xe6\xa6\xab \xf0\x9f\xaa\x9a"
#define LIBRARY SYSTEM_LIBRARY_SUFFIX

SYSTEM_EMBED(licence, SOURCE_FOLDER "/LICENSE");

START_TEST(a_file_is_embedded) {
    ck_assert_mem_eq(licence, "MIT License", 11);
}
END_TEST

static void install_plugin(const char *to) {
    size_t size;
    uint8_t *bytes =
        load_bytes(BUILD_FOLDER "/tests/graphs/" LT_OBJDIR "tenon-acme" LIBRARY, &size);
    save_bytes(to, bytes, size);
    free(bytes);
}

/* Null if it is not listed, and empty if it is in use. */
static const char *why_skipped(const tenon_context *context, const char *name) {
    tenon_plugin_report report = TENON_INIT(tenon_plugin_report);
    for (uint32_t i = 0; tenon_context_plugin(context, i, &report) == TENON_OK; i++) {
        if (strcmp(report.name, name) == 0) {
            return report.skipped ? report.skipped : "";
        }
    }
    return NULL;
}

START_TEST(plugins_are_found_in_the_listed_folders_alone) {
    install_plugin(FOLDER "/tenon-bare" LIBRARY);
    install_plugin("second/lib/any" LIBRARY);
    install_plugin("tenon-here" LIBRARY);
    save_text("second/tenon-named.plugin",
              "name=named\r\nrole=cpu\r\nabi=1.0\r\nlibrary=lib/any.so");
    save_text("second/tenon-junk" LIBRARY, "<html>");
    setenv("TENON_PLUGIN_PATH", FOLDER SYSTEM_LIST_SEPARATOR SYSTEM_LIST_SEPARATOR "second", 1);
    tenon_context *context;
    ASSERT_OK(tenon_context_create(NULL, &context, &test_error));
    unsetenv("TENON_PLUGIN_PATH");
    ck_assert_pstr_eq(why_skipped(context, "bare"), "");
    ck_assert_pstr_eq(why_skipped(context, "named"), "");
    ck_assert_pstr_eq(why_skipped(context, "here"), NULL);
    ck_assert_ptr_nonnull(strstr(why_skipped(context, "junk"), "tenon-junk"));
    tenon_context_destroy(context);
}
END_TEST

START_TEST(a_long_path_in_unicode_holds_bytes_as_they_are) {
    static const char bytes[] = "a\r\n\x1a\n";
    char path[1024], other[1100];
    snprintf(path, sizeof path, FOLDER "/%0150d/%0150d/" FOLDER, 1, 2);
    snprintf(other, sizeof other, "%s.old", path);
    save_text(path, "replaced");
    save_bytes(other, bytes, sizeof bytes);
    struct stat before, after;
    ck_assert(stat(other, &before) == 0 && stat(path, &after) == 0 &&
              before.st_ino != after.st_ino);
    ck_assert(rename(other, path) == 0 && stat(path, &after) == 0 && before.st_ino == after.st_ino);
    ck_assert(access(other, F_OK) != 0 && errno == ENOENT);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const void *mapped = system_map_file(descriptor, sizeof bytes);
    close(descriptor);
    ck_assert_int_eq(after.st_size, sizeof bytes);
    ck_assert_mem_eq(mapped, bytes, sizeof bytes);
    system_unmap_file(mapped, sizeof bytes);
}
END_TEST

START_TEST(a_lock_keeps_out_a_second_lock_and_no_reader) {
    save_text("file", "x");
    int first = open("file", O_RDWR | O_CLOEXEC), second = open("file", O_RDWR | O_CLOEXEC);
    char byte;
    ck_assert_int_eq(flock(first, LOCK_EX | LOCK_NB), 0);
    ck_assert(flock(second, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK);
    ck_assert_int_eq(read(second, &byte, 1), 1);
    close(first);
    close(second);
}
END_TEST

/* On POSIX these are the C library's own, and so check the table. */
START_TEST(strings_and_numbers_follow_posix) {
    static const struct {
        const char *pattern, *text;
        bool matches;
    } names[] = {{"*a*ab", "aaab", true},
                 {"tenon-?*.so", "tenon-.so", false},
                 {"node[0-9]*", "node12", true},
                 {"node[0-9]*", "node", false},
                 {"attn_[kv]", "attn_v", true},
                 {"attn_[kv]", "attn_q", false},
                 {"*", "", true},
                 {"a", "ab", false}};
    for (size_t i = 0; i < COUNT(names); i++) {
        ck_assert_int_eq(fnmatch(names[i].pattern, names[i].text, 0) == 0, names[i].matches);
    }
    const char *text = "aab\xff"
                       "aab\xfe";
    ck_assert_ptr_eq(memmem(text, 8, "ab\xfe", 3), text + 5);
    ck_assert_ptr_null(memmem(text, 7, "ab\xfe", 3));
    ck_assert_ptr_eq(memmem(text, 8, "", 0), text);
    ck_assert_int_eq(nrand48((unsigned short[]){1, 2, 3}), 949179875);
}
END_TEST

static TCase *system_tests(void) {
    TCase *tests = scratch_case("system");
    tcase_add_test(tests, a_file_is_embedded);
    tcase_add_test(tests, plugins_are_found_in_the_listed_folders_alone);
    tcase_add_test(tests, a_long_path_in_unicode_holds_bytes_as_they_are);
    tcase_add_test(tests, a_lock_keeps_out_a_second_lock_and_no_reader);
    tcase_add_test(tests, strings_and_numbers_follow_posix);
    return tests;
}

int main(void) {
    TCase *(*const cases[])(void) = {system_tests, NULL};
    return run_suite("system", cases);
}
