"""gskcapicmd. A key database is a JSON file, and what concerns a token is done in the real one."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

TOKEN, SECONDARY = "-crypto -tokenlabel -pw", "-secondarydb -secondarydbpw"
KEY = "-label -dn -size -sigalg"
FORMS = {
    "-keydb -create": "-db -pw -type -stash",
    "-keydb -stashpw": "-db -pw",
    "-cert -list": "-db -stashed",
    "-cert -add": "-db -stashed -label -file -trust",
    "-cert -delete": "-db -stashed -label",
    "-cert -setdefault": "-db -stashed -label",
    "-cert -import": "-file -pw -target -target_stashed",
    "-cert -export": "-db -stashed -label -target -target_type -target_pw",
    "-cert -create": f"{TOKEN} {KEY} -expire",
    "-certreq -create": f"{TOKEN} {SECONDARY} {KEY} -file",
    "-cert -receive": f"{TOKEN} {SECONDARY} -file",
}
action, rest = " ".join(sys.argv[1:3]), iter(sys.argv[3:])
given = {option: "" if "stash" in option else next(rest) for option in rest}
if set(given) - {"-san_dnsname", "-san_ipaddr"} != set(FORMS[action].split()):
    sys.exit(f"CTGSK3020W Invalid parameters for {action}: {sorted(given)}")


def run(*words: str, stdin: bytes = b"") -> bytes:
    done = subprocess.run(words, input=stdin, capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"CTGSK3000W {done.stderr.decode()}")
    return done.stdout


def in_token(*words: str, stdin: bytes = b"") -> bytes:
    login = ["--module", given["-crypto"], "--token-label", given["-tokenlabel"], "--login", "--pin", given["-pw"]]
    return run("pkcs11-tool", *login, *words, stdin=stdin)


def opened(path: Path, password: str | None) -> Any:
    database, stash = json.loads(path.read_text()), path.with_suffix(".sth")
    if database["password"] != (password or (stash.read_text() if stash.exists() else None)):
        sys.exit("CTGSK3026W The key database does not exist, or an invalid password was provided.")
    return database


def on_database(path: Path) -> None:
    if action == "-keydb -create":
        with open(path, "x") as new:
            json.dump({"password": given["-pw"], "entries": {}}, new)
        path.with_suffix(".rdb").write_text("requests")
    database = opened(path, given["-pw"] if action.startswith("-keydb") else None)
    entries = database["entries"]
    if action.startswith("-keydb"):
        path.with_suffix(".sth").write_text(given["-pw"])
    elif action == "-cert -list":
        print(
            "Certificates found\n* default, - personal, ! trusted, # secret key"
            if entries
            else "No certificates were found."
        )
        for label, entry in entries.items():
            flags = "*" * (label == database.get("default")) + ("-" if entry["personal"] else "!")
            print(flags, f'"{label}"' if " " in label else label, sep="\t")
        return
    elif action == "-cert -export":
        if not entries.get(given["-label"], {}).get("personal") or given["-target_type"] != "pkcs12":
            sys.exit("CTGSK3029W The database does not contain a certificate with that label.")
        Path(given["-target"]).write_text(entries[given["-label"]]["pem"])
        packed = run("openssl", "pkcs12", "-export", "-in", given["-target"], "-passout", "pass:" + given["-target_pw"])
        Path(given["-target"]).write_bytes(packed)
        return
    elif action == "-cert -setdefault":
        database["default"] = given["-label"] if entries[given["-label"]]["personal"] else None
    elif action == "-cert -delete":
        del entries[given["-label"]]
    elif action == "-cert -import":
        opening = ["openssl", "pkcs12", "-in", given["-file"], "-nodes", "-passin", "pass:" + given["-pw"]]
        outline = subprocess.run([*opening, "-info", "-noout"], capture_output=True, text=True, check=False).stderr
        if not re.search("(?m)^MAC: sha", outline):  # it reads neither PBMAC1 nor a file without a MAC
            sys.exit("CTGSK3026W The key database does not exist, or an invalid password was provided.")
        pem = run(*opening).decode()
        entries[re.findall("friendlyName: (.*)", pem)[0]] = {"personal": True, "pem": pem}
    elif given["-label"] in entries:
        sys.exit("CTGSK2021W A duplicate certificate already exists in the database.")
    else:
        entries[given["-label"]] = {"personal": False, "pem": Path(given["-file"]).read_text()}
    path.write_text(json.dumps(database))


def make_key() -> bytes:
    """Returns the request, or the self-signed certificate."""
    label = given["-label"]
    pair = ["--keypairgen", "--key-type", f"rsa:{given['-size']}", "--sensitive", "--private", "--usage-sign"]
    in_token(*pair, "--label", label, "--id", label.encode().hex())
    os.environ["PKCS11_MODULE_PATH"] = given["-crypto"]
    uri = (
        f"pkcs11:token={quote(given['-tokenlabel'])};object={quote(label)};type=private;pin-value={quote(given['-pw'])}"
    )
    subject = "".join("/" + part.replace("/", r"\/") for part in re.findall(r"(?:\\.|[^,])+", given["-dn"]))
    kinds = (("DNS", "-san_dnsname"), ("IP", "-san_ipaddr"))
    names = [f"{kind}:{name}" for kind, option in kinds for name in given.get(option, "").split(",") if name]
    own = ["-x509", "-days", given["-expire"]] if "-expire" in given else []
    key = ["-engine", "pkcs11", "-keyform", "engine", "-key", uri, "-" + given["-sigalg"][:6].lower()]
    return run(
        "openssl", "req", "-new", "-utf8", *own, *key, "-subj", subject, "-addext", "subjectAltName=" + ",".join(names)
    )


def store(pem: bytes, label: str) -> None:
    path = Path(f"/run/gskit-{os.getpid()}.der")
    path.write_bytes(run("openssl", "x509", "-outform", "DER", stdin=pem))
    in_token("--write-object", str(path), "--type=cert", "--label", label, "--id", label.encode().hex())


def receive(pem: bytes) -> None:
    signers = Path(given["-file"] + ".signers")
    entries = opened(Path(given["-secondarydb"]), given["-secondarydbpw"])["entries"]
    signers.write_text("".join(each["pem"] for each in entries.values()))
    verify = ["openssl", "verify", "-trusted", str(signers)]
    has_root = subprocess.run(verify, input=pem, capture_output=True, check=False).returncode == 0
    wanted = run(
        "openssl", "pkey", "-pubin", "-outform", "DER", stdin=run("openssl", "x509", "-pubkey", "-noout", stdin=pem)
    )
    for label in re.findall("label: +(.*)", in_token("--list-objects", "--type=pubkey").decode()):
        if in_token("--read-object", "--type=pubkey", "--label", label) == wanted:
            store(pem, label)  # even without the root
            sys.exit(0 if has_root else "CTGSK2146W An invalid certificate chain was found.\nCTGSK2043W")
    sys.exit("CTGSK3034W The certificate request created for the certificate is not in the key database.")


if action == "-cert -create":
    store(make_key(), given["-label"])
elif action == "-certreq -create":
    Path(given["-file"]).write_bytes(make_key().replace(b" CERTIFICATE REQUEST", b" NEW CERTIFICATE REQUEST"))
elif action == "-cert -receive":
    receive(Path(given["-file"]).read_bytes())
else:
    on_database(Path(given.get("-db") or given["-target"]))
