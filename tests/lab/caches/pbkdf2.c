/* Remembers the results of OpenSSL's PBKDF2, which openCryptoki runs 100,000 rounds of, twice for each login. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "/mnt/lab-caches/"
#define OPENSSL(name) ((int (*)())dlsym(openssl, name))

/* The old SHA256 functions load no provider, and so cannot call back into a token. */
static void name_by_inputs(void *openssl, char *path, const int numbers[5], const void *pin, const void *salt)
{
    unsigned long long state[32];
    unsigned char hash[32];

    OPENSSL("SHA256_Init")(state);
    OPENSSL("SHA256_Update")(state, numbers, 5 * sizeof *numbers);
    OPENSSL("SHA256_Update")(state, pin, (size_t)numbers[0]);
    OPENSSL("SHA256_Update")(state, salt, (size_t)numbers[1]);
    OPENSSL("SHA256_Final")(hash, state);
    path += sprintf(path, FOLDER);
    for (size_t each = 0; each < sizeof hash; each++)
        path += sprintf(path, "%02x", hash[each]);
}

/* A file that is still being written is too short, and counts as missing. */
static int recall(const char *path, void *key, int length)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    int found = file >= 0 && read(file, key, length) == length;

    if (file >= 0)
        close(file);
    return found;
}

static void remember(const char *path, const void *key, int length)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (file < 0)
        return;
    if (write(file, key, length) != length || chmod(path, 0644))
        unlink(path);
    close(file);
}

int PKCS5_PBKDF2_HMAC(const char *pin, int pin_length, const unsigned char *salt, int salt_length, int rounds,
                      const void *digest, int length, unsigned char *key)
{
    void *openssl = dlopen("libcrypto.so.3", RTLD_LAZY);
    int error = errno, derived = 1;
    int numbers[5] = {!pin ? 0 : pin_length < 0 ? (int)strlen(pin) : pin_length, salt_length, rounds, length,
                      OPENSSL("EVP_MD_get_type")(digest)};
    char path[sizeof FOLDER + 64];

    name_by_inputs(openssl, path, numbers, pin, salt);
    if (!recall(path, key, length)) {
        derived = OPENSSL("PKCS5_PBKDF2_HMAC")(pin, pin_length, salt, salt_length, rounds, digest, length, key);
        if (derived == 1)
            remember(path, key, length);
    }
    dlclose(openssl);
    errno = error;
    return derived;
}
