/* Carries zcrypt's two RSA ioctls, which QEMU's user mode cannot translate, to the simulated card as a write and a read. */

#include <asm/zcrypt.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_MODULUS 512

struct request {
    unsigned char bytes[8 * LARGEST_MODULUS];
    size_t length;
};

static void add(struct request *request, const void *number, size_t size)
{
    request->bytes[0]++;
    request->bytes[request->length++] = size >> 8;
    request->bytes[request->length++] = size;
    memcpy(request->bytes + request->length, number, size);
    request->length += size;
}

static int exchange(int device, const struct request *request, void *answer, size_t size)
{
    off_t mailbox = (off_t)syscall(SYS_gettid) << 16;

    if (pwrite(device, request->bytes, request->length, mailbox) < 0)
        return -1;
    return pread(device, answer, size, mailbox) == (ssize_t)size ? 0 : -1;
}

static int zcrypt_ioctl(int device, unsigned long command, void *argument)
{
    struct request request = { .length = 1 };
    struct ica_rsa_modexpo *plain = argument;
    struct ica_rsa_modexpo_crt *crt = argument;
    size_t size = plain->inputdatalength, half = (size + 1) / 2;

    if (size > LARGEST_MODULUS) {
        errno = EINVAL;
        return -1;
    }
    add(&request, plain->inputdata, size);
    if (command == ICARSAMODEXPO) {
        add(&request, plain->b_key, size);
        add(&request, plain->n_modulus, size);
    } else {
        add(&request, crt->bp_key, half + 8);
        add(&request, crt->bq_key, half);
        add(&request, crt->np_prime, half + 8);
        add(&request, crt->nq_prime, half);
        add(&request, crt->u_mult_inv, half + 8);
    }
    return exchange(device, &request, plain->outputdata, size);
}

int preloaded_ioctl(int device, unsigned long command, void *argument) __asm__("ioctl");

int preloaded_ioctl(int device, unsigned long command, void *argument)
{
    if (command == ICARSAMODEXPO || command == ICARSACRT)
        return zcrypt_ioctl(device, command, argument);
    return syscall(SYS_ioctl, device, command, argument);
}
