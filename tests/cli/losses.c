/* The commands that write files lose nothing, and leave nothing, on a bad day. */
#include "invoke.h"
#include "models/hub_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Both print a notice once they have begun to write. */
static const char *const commands[] = {"tenon convert . old.gguf q4_K",
                                       "tenon quantize in.gguf old.gguf q4_K"};

static char *before;

/* Every name in the folder, with its contents' checksum. */
static const char *list_files(void) {
    ck_assert_int_eq(invoke("find . ! -name 'std*' | sort | while read -r name; do "
                            "cksum \"$name\" 2>&1; readlink \"$name\"; done; true"),
                     0);
    return tenon_stdout;
}

static void remember_files(void) {
    free(before);
    before = strdup(list_files());
}

static void assert_unchanged(void) {
    ck_assert_str_eq(list_files(), before);
}

static void prepare(void) {
    hub_llama("BF16");
    hub_save(2);
    ck_assert_int_eq(invoke("tenon convert . in.gguf f32 && tenon convert . old.gguf f16"), 0);
    remember_files();
}

/* At the first block, in the middle, and at the last flush. The shell counts blocks of 512 bytes.
 */
START_TEST(a_full_disk) {
    char line[256];
    snprintf(line, sizeof line, "cp old.gguf kept && %s && mv old.gguf new && mv kept old.gguf",
             commands[_i]);
    ck_assert_int_eq(invoke(line), 0);
    remember_files();
    struct stat whole;
    ck_assert_int_eq(stat("new", &whole), 0);
    const long limits[] = {1, whole.st_size / 1024, (whole.st_size - 1) / 512};
    for (int i = 0; i < (int)COUNT(limits); i++) {
        snprintf(line, sizeof line, "(ulimit -f %ld; %s; echo status $?) 2>&1 | cat", limits[i],
                 commands[_i]);
        invoke(line);
        assert_contains(tenon_stdout, "cannot write old.gguf: File too large\nstatus 1\n");
        assert_unchanged();
    }
}
END_TEST

/* Starts it with a full pipe as stderr, so that it waits at its notice. Gives the pipe's other end.
 */
static int start_stalled(const char *command, int number, pid_t *child) {
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_NONBLOCK | O_CLOEXEC), 0);
    while (write(ends[1], "filling ", 8) > 0) {
    }
    ck_assert(fcntl(ends[0], F_SETFL, 0) == 0 && fcntl(ends[1], F_SETFL, 0) == 0);
    char line[256];
    snprintf(line, sizeof line, "exec \"$top_builddir\"/%s", command);
    *child = fork();
    if (*child == 0) {
        signal(number, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(127);
    }
    close(ends[1]);
    while (count_files("*.partial") == 0) {
        ck_assert_int_eq(waitpid(*child, NULL, WNOHANG), 0);
        usleep(5000);
    }
    return ends[0];
}

static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

/* Twice, as from an impatient user, `timeout` or a closing terminal. SIGPIPE is a reader's leaving.
 */
START_TEST(an_interrupt) {
    int number = signals[_i / 2];
    pid_t child;
    int reader = start_stalled(commands[_i % 2], number, &child);
    if (number != SIGPIPE) {
        for (int i = 0; i < 2; i++) {
            ck_assert_int_eq(kill(child, number), 0);
            usleep(20000);
        }
        char text[4096];
        while (read(reader, text, sizeof text) > 0) {
        }
    }
    close(reader);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
    assert_unchanged();
}
END_TEST

/* The files have other names than the links to them, as in Hugging Face's cache. */
static void save_shards(void) {
    for (int i = 0; i < 2; i++) {
        char blob[32], name[32];
        snprintf(blob, sizeof blob, "blob%d", i + 1);
        snprintf(name, sizeof name, "m-%05d-of-00002.gguf", i + 1);
        tenon_gguf_writer *writer;
        ASSERT_OK(tenon_gguf_writer_create(blob, &writer, &test_error));
        tenon_gguf_set_u32(writer, "split.no", i);
        tenon_gguf_set_u32(writer, "split.count", 2);
        ASSERT_OK(tenon_gguf_writer_finish(writer, &test_error));
        tenon_gguf_writer_destroy(writer);
        ck_assert_int_eq(symlink(blob, name), 0);
    }
}

static const char *const onto_inputs[][2] = {
    {"tenon quantize in.gguf in.gguf q4_0", "is also the input"},
    {"tenon quantize in.gguf here/in.gguf q4_0", "is also the input"},
    {"tenon quantize soft in.gguf q4_0", "is also the input"},
    {"tenon quantize in.gguf soft q4_0", "is also the input"},
    {"tenon quantize in.gguf hard q4_0", "is also the input"},
    {"tenon quantize m-00001-of-00002.gguf m-00002-of-00002.gguf f32", "one shard"},
    {"tenon quantize m-00001-of-00002.gguf blob2 f32", "one shard"},
    {"tenon convert . blob1", "one shard"},
    {"tenon convert . config.json", "is not replaced"},
    {"tenon convert . model.safetensors.index.json", "is not replaced"},
    {"tenon convert here model-2.safetensors", "is not replaced"},
    {"tenon convert . .", "is a folder"},
    {"tenon logits -m in.gguf --tokens 1 -o model-1.safetensors", "is not an NPY file"},
    {"tenon logits -m in.gguf --tokens 1 -o soft", "is not an NPY file"},
    {"tenon exec --report config.json true", "is not a report"},
};

START_TEST(an_output_that_is_an_input) {
    save_shards();
    ck_assert(symlink("in.gguf", "soft") == 0 && link("in.gguf", "hard") == 0);
    ck_assert_int_eq(symlink(".", "here"), 0);
    remember_files();
    for (int i = 0; i < (int)COUNT(onto_inputs); i++) {
        assert_refused(onto_inputs[i][0], 1, onto_inputs[i][1]);
        assert_unchanged();
    }
}
END_TEST

static struct stat stat_of(const char *path) {
    struct stat about;
    ck_assert_int_eq(lstat(path, &about), 0);
    return about;
}

#define LOGITS "tenon logits -m in.gguf --tokens 1,2 -o "

/* Each writes the file that $out names. */
static const char *const writers[] = {"tenon convert . \"$out\"",
                                      "tenon quantize in.gguf \"$out\" f16", LOGITS "\"$out\""};

static const char *writing(int writer, const char *path, const char *redirection) {
    static char line[512];
    snprintf(line, sizeof line, "umask 022; out=%s; %s %s", path, writers[writer], redirection);
    return line;
}

static void assert_same(const char *first, const char *second) {
    char line[512];
    snprintf(line, sizeof line, "cmp %s %s", first, second);
    ck_assert_int_eq(invoke(line), 0);
}

START_TEST(a_read_only_file_stays) {
    ck_assert_int_eq(invoke(writing(_i, "master", "")), 0);
    ck_assert_int_eq(chmod("master", 0444), 0);
    ino_t inode = stat_of("master").st_ino;
    assert_refused(writing(_i, "master", ""), 1, "master is read-only");
    ck_assert_uint_eq(stat_of("master").st_ino, inode);
}
END_TEST

START_TEST(a_link_is_written_through) {
    ck_assert_int_eq(invoke(writing(_i, "plain", "")), 0);
    ck_assert(mkdir("a", 0700) == 0 && symlink("../second", "a/first") == 0 &&
              symlink("a/real", "second") == 0);
    for (int round = 0; round < 2; round++) { /* it dangles the first time */
        ck_assert_int_eq(invoke(writing(_i, "a/first", "")), 0);
        ck_assert(S_ISLNK(stat_of("a/first").st_mode) && S_ISLNK(stat_of("second").st_mode));
        assert_same("plain", "a/real");
        ck_assert_int_eq(truncate("a/real", 0), 0);
    }
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    assert_refused(writing(_i, "loop", ""), 1, "loop: Too many levels");
}
END_TEST

START_TEST(a_link_to_a_descriptor_writes_to_it) {
    ck_assert_int_eq(invoke(writing(_i, "plain", "&& (echo kept; cat plain) >wanted")), 0);
    ck_assert_int_eq(symlink("/proc/self/fd/1", "own"), 0);
    const char *const names[] = {"own", "-"};
    for (int i = 0; i < (strstr(writers[_i], "logits") ? 2 : 1); i++) {
        save_text("log", "kept\n");
        ck_assert_int_eq(invoke(writing(_i, names[i], ">>log")), 0);
        assert_same("log", "wanted");
        assert_refused(writing(_i, names[i], ">&-"), 1, "Bad file descriptor");
    }
    ck_assert(S_ISLNK(stat_of("own").st_mode));
}
END_TEST

START_TEST(a_replaced_file_keeps_its_owner_and_mode) {
    char name[251] = "";
    memset(name, 'n', sizeof name - 1);
    save_text(name, "");
    ck_assert(chmod(name, 0640) == 0 && (geteuid() != 0 || chown(name, 1234, 567) == 0));
    struct stat old = stat_of(name);
    ck_assert_int_eq(invoke(writing(_i, name, "")), 0);
    struct stat new = stat_of(name);
    ck_assert(new.st_size > 0 && new.st_uid == old.st_uid &&new.st_gid == old.st_gid);
    ck_assert_uint_eq(new.st_mode, old.st_mode);
}
END_TEST

START_TEST(a_private_input_gives_a_private_output) {
    ck_assert_int_eq(invoke(writing(_i, "replaced", "")), 0);
    ck_assert_uint_eq(stat_of("replaced").st_mode & 0777, 0644);
    ck_assert(chmod("in.gguf", 0400) == 0 && chmod("model-2.safetensors", 0600) == 0);
    ck_assert(invoke(writing(_i, "replaced", "")) == 0 && invoke(writing(_i, "new", "")) == 0);
    ck_assert_uint_eq(stat_of("replaced").st_mode & 0777, 0600);
    ck_assert_uint_eq(stat_of("new").st_mode & 0777, 0600);
}
END_TEST

static void spoil(const char *path, bool truncates) {
    if (truncates) {
        ck_assert_int_eq(truncate(path, 100), 0);
        return;
    }
    int descriptor = open(path, O_WRONLY);
    ck_assert_int_eq(pwrite(descriptor, "\0\0\0\0", 4, stat_of(path).st_size - 4), 4);
    close(descriptor);
}

static void assert_fails_naming(pid_t child, int reader, const char *path) {
    static char text[1 << 20];
    size_t length = 0;
    for (ssize_t got; (got = read(reader, text + length, sizeof text - 1 - length)) > 0;) {
        length += (size_t)got;
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    const char *last = text + length - 1;
    while (last > text && last[-1] != '\n') {
        last--;
    }
    assert_contains(last, path);
    assert_contains(last, "while it was being read");
}

START_TEST(an_input_that_changes_meanwhile) {
    const char *input = _i % 2 ? "in.gguf" : "model-2.safetensors";
    ino_t inode = stat_of("old.gguf").st_ino;
    pid_t child;
    int reader = start_stalled(commands[_i % 2], SIGINT, &child);
    spoil(input, _i / 2);
    assert_fails_naming(child, reader, input);
    ck_assert_uint_eq(count_files("*.partial"), 0);
    ck_assert_uint_eq(stat_of("old.gguf").st_ino, inode);
}
END_TEST

/* The logits are more than the pipe holds, so the command is in mid-run when its first byte comes.
 */
START_TEST(a_model_that_changes_in_a_run) {
    char line[512];
    snprintf(line, sizeof line,
             "(tenon logits -m in.gguf -b 1 -c 2000 --tokens $(yes 1 | head -2000 | paste -sd,) -o "
             "-; echo $? >status) | "
             "(head -c 1 >first; %s; cat >rest); cat status",
             _i ? "truncate -s 100 in.gguf" : "echo >>in.gguf");
    invoke(line);
    ck_assert_str_eq(tenon_stdout, "1\n");
    assert_contains(tenon_stderr, "in.gguf was ");
}
END_TEST

START_TEST(a_text_past_the_limit_costs_no_memory) {
    ck_assert_int_eq(invoke("truncate -s 3G big"), 0);
    assert_refused("tenon tokenize -m in.gguf -f big", 1,
                   "big is too long; the limit is 536870912");
    assert_refused("yes 2>&- | tenon tokenize -m in.gguf -f -", 1, "standard input is too long");
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    ck_assert_int_lt(usage.ru_maxrss, 256L * 1024);
}
END_TEST

static TCase *losses(void) {
    TCase *tests = scratch_case("losses");
    tcase_add_checked_fixture(tests, prepare, NULL);
    tcase_add_loop_test(tests, a_full_disk, 0, COUNT(commands));
    tcase_add_loop_test(tests, an_interrupt, 0, COUNT(commands) * COUNT(signals));
    tcase_add_test(tests, an_output_that_is_an_input);
    tcase_add_loop_test(tests, a_read_only_file_stays, 0, COUNT(writers));
    tcase_add_loop_test(tests, a_link_is_written_through, 0, COUNT(writers));
    tcase_add_loop_test(tests, a_link_to_a_descriptor_writes_to_it, 0, COUNT(writers));
    tcase_add_loop_test(tests, a_replaced_file_keeps_its_owner_and_mode, 0, COUNT(writers));
    tcase_add_loop_test(tests, a_private_input_gives_a_private_output, 0, 2);
    tcase_add_loop_test(tests, an_input_that_changes_meanwhile, 0, 4);
    tcase_add_loop_test(tests, a_model_that_changes_in_a_run, 0, 2);
    tcase_add_test(tests, a_text_past_the_limit_costs_no_memory);
    return tests;
}

int main(void) {
    return run_suite("losses", (TCase * (*const[])(void)){losses, NULL});
}
