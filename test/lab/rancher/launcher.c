/*
 * The `rke2` or `k3s` executable of one release. It is a real executable, so that /proc/PID/exe names the running
 * release and a file in use cannot be overwritten. The work is done by program/main.js, which raises SIGUSR1 when ready.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t child;

static void forward(int number) { kill(child, number); }

static void notify(int number) {
  struct sockaddr_un to = {AF_UNIX};
  const char *path = getenv("NOTIFY_SOCKET");
  if (!path) return;
  strncpy(to.sun_path, path, sizeof to.sun_path - 1);
  sendto(socket(AF_UNIX, SOCK_DGRAM, 0), "READY=1", 7, 0, (struct sockaddr *)&to, sizeof to);
}

int main(int count, char **given) {
  char **args = calloc(count + 4, sizeof *args);
  int status;
  args[0] = "/opt/lab/node";
  args[1] = "/opt/lab/program/main.js";
  args[2] = VERSION;
  memcpy(args + 3, given, count * sizeof *args);
  signal(SIGUSR1, notify);
  if (!(child = fork())) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    unsetenv("NOTIFY_SOCKET");
    execv(args[0], args);
    _exit(127);
  }
  signal(SIGTERM, forward);
  signal(SIGINT, forward);
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
