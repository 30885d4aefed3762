/* convert and quantize lose nothing, and leave nothing, on a bad day. */
#include "invoke.h"
#include "models/hub_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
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
    for (int i = 0; i < COUNT(limits); i++) {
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
};

START_TEST(an_output_that_is_an_input) {
    save_shards();
    ck_assert(symlink("in.gguf", "soft") == 0 && link("in.gguf", "hard") == 0);
    ck_assert_int_eq(symlink(".", "here"), 0);
    remember_files();
    for (int i = 0; i < COUNT(onto_inputs); i++) {
        assert_refused(onto_inputs[i][0], 1, onto_inputs[i][1]);
        assert_unchanged();
    }
}
END_TEST

static TCase *losses(void) {
    TCase *tests = scratch_case("losses");
    tcase_add_checked_fixture(tests, prepare, NULL);
    tcase_add_loop_test(tests, a_full_disk, 0, COUNT(commands));
    tcase_add_loop_test(tests, an_interrupt, 0, COUNT(commands) * COUNT(signals));
    tcase_add_test(tests, an_output_that_is_an_input);
    return tests;
}

int main(void) {
    return run_suite("losses", (TCase * (*const[])(void)){losses, NULL});
}
