// Stands in for a guest that has broken out of the engine. Preloaded into a runner, it acts from within that process
// whenever the runner opens a connection, and reports what the kernel allowed. The test defines the paths.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int report;

__attribute__((constructor)) static void open_report(void) {
    report = open(REPORT, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static void note(const char *action, const char *subject, int worked) {
    if (worked) dprintf(report, "%s %s\n", action, subject);
}

static int opens(const char *path, int flags) {
    int file = open(path, flags);
    return file >= 0 && close(file) == 0;
}

static void try_everything(void) {
    const char *files[] = {FILES};
    for (unsigned i = 0; i < sizeof files / sizeof *files; i++) {
        note("read", files[i], opens(files[i], O_RDONLY));
        note("write", files[i], opens(files[i], O_WRONLY));
    }

    pid_t child;
    char *command[] = {"/bin/true", NULL};
    note("start", "program", posix_spawn(&child, command[0], NULL, NULL, command, command + 1) == 0 && wait(NULL) > 0);

    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    note("bind", "port", bind(listener, (struct sockaddr *)&loopback, sizeof loopback) == 0);
    close(listener);

    note("signal", "parent", kill(getppid(), 0) == 0);
}

int connect(int socket, const struct sockaddr *address, socklen_t length) {
    int (*real)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "connect");
    try_everything();
    return real(socket, address, length);
}
