# SPDX-License-Identifier: GPL-3.0-or-later
"""Starts the JVM as the service's user and has it sign. Java ignores a broken provider without an error."""

import os
import re
from typing import Dict, List, NamedTuple, Optional, Sequence

from ..._base.errors import HostError
from ..._system import accounts, commands, disk
from .jdks import Jdk

# In the language of Java 6.
SOURCE = """
import java.io.*;
import java.security.*;
import javax.crypto.Cipher;

public class Confirm {
    static void say(String key, Object value) { System.out.println("zlinux " + key + "=" + value); }

    public static void main(String[] words) throws Exception {
        String name = words[0], type = words[1], alias = words[2];
        say("aes_bits", Cipher.getMaxAllowedKeyLength("AES"));
        Provider provider = Security.getProvider(name);
        say("loaded", provider != null);
        if (name.length() > 0 && provider == null) return;
        PrivateKey key;
        PublicKey other;
        if (alias.length() > 0) {
            KeyStore store = KeyStore.getInstance(type, provider);
            String pin = new BufferedReader(new InputStreamReader(System.in, "ISO-8859-1")).readLine();
            store.load(null, pin.toCharArray());
            key = (PrivateKey) store.getKey(alias, null);
            if (key == null) throw new KeyStoreException("the token shows no key with a certificate as " + alias);
            other = store.getCertificate(alias).getPublicKey();
        } else {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            KeyPair pair = generator.generateKeyPair();
            key = pair.getPrivate();
            other = pair.getPublic();
        }
        String algorithm = key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA";
        Signature signer = Signature.getInstance(algorithm), checker = Signature.getInstance(algorithm);
        signer.initSign(key);
        signer.update(name.getBytes());
        checker.initVerify(other);
        checker.update(name.getBytes());
        say("valid", checker.verify(signer.sign()));
        say("signer", signer.getProvider().getName());
    }
}
"""


class Trial(NamedTuple):
    provider: str = ""  # the one that has to sign
    keystore_type: str = ""
    alias: str = ""  # without it, a new key in memory signs
    pin: bytes = b""
    unlimited: bool = False


def run(jdk: Jdk, user: Optional[str], options: Sequence[str], trial: Trial) -> Optional[Dict[str, str]]:
    """What the JVM said. None if this runtime cannot compile the program."""
    with disk.scratch("java") as folder:
        os.chmod(folder, 0o755)
        if not compile_class(jdk, folder, "Confirm", SOURCE):
            return None
        command = [jdk.tool("java"), *options, "-cp", folder, "Confirm", *trial[:3]]
        # No time limit, since a kill in the middle of a login can lose the token.
        done = commands.run(commands.as_user(user, command), False, trial.pin + b"\n", None if trial.alias else 600)
    said = dict(re.findall(r"^zlinux (\w+)=(.*)$", done.stdout, re.MULTILINE))
    whose = f"The JVM in {jdk.home}, run as {user or 'root'},"
    if done.status != 0:
        causes = [line for line in done.stderr.splitlines() if not line.startswith(("\tat ", "\t..."))]
        raise HostError(f"{whose} could not sign: {commands.last_lines(chr(10).join(causes), 4)}")
    if trial.provider and said["loaded"] != "true":
        raise HostError(f"{whose} did not load {trial.provider}. Check `mechanisms`, and any restricted FIPS profile.")
    if said["valid"] != "true" or said["signer"] != (trial.provider or said["signer"]):
        raise HostError(f"{whose} signed with {said['signer']}, and the signature's validity is {said['valid']}.")
    if trial.unlimited and int(said["aes_bits"]) < 256:
        raise HostError(f"{whose} is limited to {said['aes_bits']}-bit AES. Supply the unlimited `policy_jars`.")
    return said


def compile_class(jdk: Jdk, folder: str, name: str, text: str) -> bool:
    """As the runtime's owner, who would otherwise get to run a program as root."""
    source = os.path.join(folder, f"{name}.java")
    disk.write_state(source, disk.FileState(text.encode(), mode=0o644))
    os.chown(folder, os.stat(jdk.tool("java")).st_uid, -1)
    compiler: List[str] = [jdk.tool("javac")]
    if not os.path.exists(compiler[0]):  # the distributions' headless runtimes have the module without the command
        compiler = [jdk.tool("java"), "-m", "jdk.compiler/com.sun.tools.javac.Main"]
    command = commands.as_user(
        accounts.owner_of(jdk.tool("java")), ["sh", "-c", 'umask 022; exec "$@"', "sh", *compiler]
    )
    return commands.run([*command, "-d", folder, source], check=False, timeout=600).status == 0
