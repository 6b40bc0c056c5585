/* Cuts the 100,000 rounds with which openCryptoki and the collection hash a PIN, three times for each login. */

#include <dlfcn.h>

int PKCS5_PBKDF2_HMAC(const char *pin, int pin_length, const unsigned char *salt, int salt_length, int rounds,
                      const void *digest, int length, unsigned char *key)
{
    void *openssl = dlopen("libcrypto.so.3", RTLD_LAZY);
    int (*derive)() = dlsym(openssl, __func__);
    int derived = derive(pin, pin_length, salt, salt_length, rounds == 100000 ? 10 : rounds, digest, length, key);

    dlclose(openssl);
    return derived;
}
