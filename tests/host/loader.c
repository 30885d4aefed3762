/* Finding and loading real plugin files. */
#include "host/loader.h"

#include "rig.h"
#include "support/scratch.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Copies at most `most_bytes` of a file that the build made. */
static void copy_built(const char *folder, const char *name, const char *to, size_t most_bytes) {
    static char contents[16 << 20];
    char path[PATH_MAX];
    snprintf(path, sizeof path, BUILD_FOLDER "/%s/" LT_OBJDIR "%s.so", folder, name);
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot open %s", path);
    size_t bytes = fread(contents, 1, sizeof contents, file);
    fclose(file);
    save_bytes(to, contents, bytes < most_bytes ? bytes : most_bytes);
}

static void install(const char *module, const char *to) {
    copy_built("tests/host/modules", module, to, SIZE_MAX);
}

static tenon_plugin_report plugin_report(uint32_t index) {
    tenon_plugin_report report = TENON_INIT(tenon_plugin_report);
    ASSERT_OK(tenon_context_plugin(rig.context, index, &report));
    return report;
}

static void expect_plugin(uint32_t index, const char *path, const char *skipped) {
    tenon_plugin_report report = plugin_report(index);
    ck_assert_str_eq(report.path, path);
    ck_assert_msg(skipped ? report.skipped && strstr(report.skipped, skipped) : !report.skipped,
                  "%s: %s", path, report.skipped ? report.skipped : "it is in use");
}

static const struct {
    const char *module, *options, *reason;
} FAULTS[] = {
    {"faulty", "", NULL},
    {"faulty", "card.fault=newer", NULL},
    {"faulty", "card.fault=older", NULL},
    {"faulty", "card.fault=major", "built for ABI 2, and this host has ABI 1"},
    {"faulty", "card.fault=decline", "declines a host of ABI 1."},
    {"faulty", "card.fault=table", "its table lacks"},
    {"faulty", "card.fault=role", "unknown role 99"},
    {"faulty", "card.fault=driver", "no driver"},
    {"faulty", "card.fault=memory", "memory table is incomplete"},
    {"faulty", "card.fault=alignment", "not a power of two"},
    {"no_entry", "", "does not export tenon_plugin_entry"},
    {"missing_symbol", "", "driver_version"},
    {"missing_library", "", "no_entry.so"},
};

START_TEST(a_broken_plugin_is_skipped_with_its_reason) {
    const char *reason = FAULTS[_i].reason;
    install(FAULTS[_i].module, "a/tenon-card.so");
    rig.config.plugin_path = "a";
    rig.config.options = FAULTS[_i].options;
    ASSERT_OK(OPEN(&cpu));
    expect_plugin(1, "a/tenon-card.so", reason);
    ck_assert_uint_eq(tenon_context_device_count(rig.context), reason ? 1 : 2);
    rig.config.backend = "card";
    ASSERT_FAILS(OPEN(&cpu), reason ? TENON_NOT_FOUND : TENON_OK, reason ? reason : "");
}
END_TEST

#define HEAD "name = card\nrole = accelerator\nabi = 1.0\n"

static const struct {
    const char *text, *reason;
} MANIFESTS[] = {
    {HEAD "library = ../lib/a b.so", NULL},
    {"\xef\xbb\xbf\r\n  # = \r\nNAME=Card\r\nRole\t= Accelerator \r\nabi=1\r\nlibrary=../lib/a "
     "b.so\r\nnew=1",
     NULL},
    {"\n", "lacks name, role, abi or library"},
    {HEAD, "lacks name, role, abi or library"},
    {HEAD "library: x", "line 4 of its manifest: it is not KEY = VALUE"},
    {"role = gpu", "line 1 of its manifest: the role is not"},
    {"\nabi = 1.x", "line 2 of its manifest: the ABI is not"},
    {HEAD "seconds = 0", "the seconds are not"},
    {HEAD "library = ../lib/a b.so\nname = other", "its manifest names \"other\""},
    {HEAD "library = ../lib/a b.so\nabi = 2.0", "built for ABI 2"},
    {HEAD "library = ../lib/a b.so\nrole = cpu",
     "its role is accelerator, and its manifest says cpu"},
    {HEAD "library = gone.so", "No such file"},
};

/* The bare library of the same name is passed over. */
START_TEST(a_manifest_leads_to_its_library_or_says_what_is_wrong) {
    install("faulty", "lib/a b.so");
    install("no_entry", "a/tenon-card.so");
    save_text("a/tenon-card.plugin", MANIFESTS[_i].text);
    rig.config.plugin_path = "a";
    ASSERT_OK(OPEN(&cpu));
    ck_assert_uint_eq(tenon_context_plugin_count(rig.context), 2);
    expect_plugin(1, MANIFESTS[_i].reason ? plugin_report(1).path : "a/../lib/a b.so",
                  MANIFESTS[_i].reason);
}
END_TEST

START_TEST(only_a_distribution_s_host_searches_usr_local) {
    ck_assert_str_eq(distribution_folder("/usr/lib/x86_64-linux-gnu"), "lib/x86_64-linux-gnu");
    ck_assert_str_eq(distribution_folder("/lib64"), "lib64");
    ck_assert(!distribution_folder("/usr/local/lib") && !distribution_folder("/opt/usr/lib") &&
              !distribution_folder(""));
}
END_TEST

START_TEST(junk_in_the_folder_changes_nothing) {
    save_text("a/tenon-card.so", "");
    save_text("c/tenon-card.plugin", "");
    ck_assert(mkdir("a/tenon-folder.so", 0700) == 0 && symlink("gone", "a/tenon-link.so") == 0);
    ck_assert_int_eq(mkfifo("a/tenon-pipe.so", 0600), 0);
    copy_built("tests/host/modules", "faulty", "a/tenon-short.so", 2000);
    save_text("a/tenon-\xc3\xa9\xff.so", "<html>");
    install("faulty", "a/tenon-card.so.bak");
    install("faulty", "a/tenon-.so");
    install("faulty", "a/libcard.so");
    install("faulty", "b/tenon-card.so");
    setenv("TENON_PLUGIN_PATH", "c:b", 1);
    ASSERT_OK(OPEN(NULL));
    expect_plugin(1, "b/tenon-card.so", NULL);
    setenv("TENON_PLUGIN_PATH", "absent:a:b", 1);
    ASSERT_OK(OPEN(NULL));
    ck_assert_uint_eq(tenon_context_plugin_count(rig.context), 7);
    expect_plugin(0, "a/tenon-card.so", "empty");
    expect_plugin(1, "a/tenon-folder.so", "not a file");
    expect_plugin(2, "a/tenon-link.so", "No such file");
    expect_plugin(3, "a/tenon-pipe.so", "not a file");
    expect_plugin(4, "a/tenon-short.so", "truncated");
    expect_plugin(5, "a/tenon-\xc3\xa9\xff.so", "");
    expect_plugin(6, "b/tenon-card.so", NULL);
    ck_assert_ptr_nonnull(strstr(rig.log, "2 cannot read the plugin folder absent"));
}
END_TEST

START_TEST(the_first_of_a_name_wins) {
    install("faulty", "b/tenon-x.so");
    install("faulty", "b/tenon-gpu.so");
    install("faulty", "a/tenon-X.so");
    rig.config.plugin_path = "b:a";
    ASSERT_OK(OPEN(&gpu));
    expect_plugin(0, "", NULL);
    expect_plugin(1, "b/tenon-gpu.so", "hidden by a plugin linked into the program");
    expect_plugin(2, "b/tenon-x.so", NULL);
    expect_plugin(3, "a/tenon-X.so", "hidden by b/tenon-x.so");
}
END_TEST

START_TEST(an_excluded_plugin_is_not_even_loaded) {
    install("faulty", "a/tenon-card.so");
    rig.config.plugin_path = "a";
    rig.config.backend = "-card";
    ASSERT_OK(OPEN(&cpu));
    expect_plugin(1, "a/tenon-card.so", "excluded");
    ck_assert_ptr_null(dlopen("a/tenon-card.so", RTLD_NOW | RTLD_NOLOAD));
}
END_TEST

/* A copy of the library finds the plugins beside it, and none in the working directory. */
START_TEST(a_moved_prefix_works_from_any_directory) {
    copy_built("host", "libtenon", "moved/libtenon.so", SIZE_MAX);
    install("faulty", "moved/tenon-1/tenon-beside.so");
    install("faulty", "work/tenon-here.so");
    install("faulty", "work/moved/tenon-1/tenon-below.so");
    void *library = dlopen("moved/libtenon.so", RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    __typeof__(tenon_context_create) *create;
    __typeof__(tenon_context_destroy) *destroy;
    *(void **)&create = dlsym(library, "tenon_context_create");
    *(void **)&destroy = dlsym(library, "tenon_context_destroy");

    ck_assert(chdir("work") == 0 && chmod(".", _i ? 0 : 0700) == 0);
    setenv("TENON_PLUGIN_PATH", "::", 1);
    tenon_context *context = NULL;
    ASSERT_OK(create(NULL, &context, &test_error));
    ck_assert_uint_eq(tenon_context_plugin_count(context), 1);
    tenon_device_report report = TENON_INIT(tenon_device_report);
    ASSERT_OK(tenon_context_device(context, 0, &report));
    ck_assert_str_eq(report.name, "beside");
    destroy(context);
    dlclose(library);
    ck_assert_int_eq(chmod("/proc/self/cwd", 0700), 0);
}
END_TEST

/* This program has the host linked in. */
START_TEST(a_static_host_searches_no_folder_of_its_own) {
    unsetenv("TENON_BACKEND");
    rig.config.log_level = TENON_LOG_INFO;
    ASSERT_OK(OPEN(&cpu));
    ck_assert_str_eq(rig.log, "3 opened plain from the program\n");
}
END_TEST

START_TEST(a_cache_folder_is_made_on_request) {
    char here[PATH_MAX];
    ck_assert_ptr_nonnull(getcwd(here, sizeof here));
    setenv("HOME", here, 1);
    setenv("XDG_CACHE_HOME", _i ? here : "relative", 1);
    const char *wanted = _i ? "/tenon/gpu" : "/.cache/tenon/gpu";
    ASSERT_OK(OPEN(&gpu));
    ck_assert_int_ne(access(wanted + 1, F_OK), 0);
    ck_assert_str_eq(gpu.host->cache_folder(gpu.host) + strlen(here), wanted);
    ck_assert_int_eq(access(wanted + 1, W_OK), 0);
}
END_TEST

TCase *loader_tests(void) {
    TCase *tests = in_scratch_folders(rig_case("loader"));
    tcase_add_loop_test(tests, a_broken_plugin_is_skipped_with_its_reason, 0,
                        sizeof FAULTS / sizeof FAULTS[0]);
    tcase_add_loop_test(tests, a_manifest_leads_to_its_library_or_says_what_is_wrong, 0,
                        sizeof MANIFESTS / sizeof *MANIFESTS);
    tcase_add_test(tests, only_a_distribution_s_host_searches_usr_local);
    tcase_add_test(tests, junk_in_the_folder_changes_nothing);
    tcase_add_test(tests, the_first_of_a_name_wins);
    tcase_add_test(tests, an_excluded_plugin_is_not_even_loaded);
    tcase_add_loop_test(tests, a_moved_prefix_works_from_any_directory, 0, 2);
    tcase_add_test(tests, a_static_host_searches_no_folder_of_its_own);
    tcase_add_loop_test(tests, a_cache_folder_is_made_on_request, 0, 2);
    return tests;
}
