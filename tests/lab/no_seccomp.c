/* QEMU's user mode cannot install a seccomp filter, and recent sshd refuses every login without one. */

#include <linux/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int prctl(int option, unsigned long second, unsigned long third, unsigned long fourth, unsigned long fifth)
{
    return option == PR_SET_SECCOMP ? 0 : syscall(SYS_prctl, option, second, third, fourth, fifth);
}
