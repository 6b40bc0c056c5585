"""python -m lab.demo demo | demo-z: a few hosts, PINs in Ansible Vault, and one run of zlinux.crypto.site."""

import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from . import BUILD, CHECKOUT, brownfield, caches, controller, hosts
from .remote import Host

HOSTS = {"demo": "Debian containers", "demo-z": "emulated s390x containers with simulated cards"}


def main(demo: str) -> int:
    caches.turn_off()
    inventory, folder = CHECKOUT / "inventories" / demo, BUILD / demo
    groups = yaml.safe_load((inventory / "hosts.yml").read_text()).values()
    declared = {name: each for group in groups for name, each in group["hosts"].items()}
    names = list(declared)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    print(f"1/3 Starting {HOSTS[demo]}: {', '.join(names)}", flush=True)
    hosts.start_all({name: (declared[name] or {}).get("lab_image", "debian13") for name in names})
    running = {name: each["lab_running"] for name, each in declared.items() if each and "lab_running" in each}
    for name, server in running.items():
        brownfield.install(Host(name), server)

    print("2/3 Generating PINs and encrypting them with Ansible Vault", flush=True)
    password = folder / "vault-password"
    password.touch(mode=0o600)
    password.write_text(secrets.token_urlsafe(32))
    environment = controller.write_config(
        folder / "ansible.cfg",
        inventory=f"{inventory},{folder / 'inventory' / 'hosts.yml'}",
        vault_password_file=str(password),
        display_skipped_hosts="false",
    )
    _write_private_inventory(folder, names, environment)

    for name in running:
        print(
            f"    {name} serves hand-written sites. Running zlinux.crypto.discover, and taking its proposal", flush=True
        )
        if _run(["ansible-playbook", "zlinux.crypto.discover", "--limit", name], environment):
            return 1
        shutil.copy(folder / "report/host_vars" / f"{name}.yml", folder / "inventory/host_vars" / name / "proposal.yml")

    print("3/3 Running ansible-playbook zlinux.crypto.site", flush=True)
    status = _run(["ansible-playbook", "zlinux.crypto.site"], environment)
    print(
        "The hosts are still running, and `make clean` removes them. To go on:\n"
        f"  export ANSIBLE_CONFIG=build/{demo}/ansible.cfg\n"
        "  .venv/bin/ansible-playbook zlinux.crypto.verify\n"
        f"  ssh -F build/lab/ssh_config {names[0]}\n\n"
        f"Open the report: {folder / 'report' / 'report.html'}"
    )
    return status


def _write_private_inventory(work: Path, names: list[str], environment: dict[str, str]) -> None:
    """What must not be in the checkout's inventory: each host's own PINs, and this machine's paths."""
    folder = work / "inventory"
    (folder / "host_vars").mkdir(parents=True)
    settings = {"zlinux_report_dir": str(work / "report"), "zlinux_request_dir": str(work / "requests")}
    (folder / "hosts.yml").write_text(yaml.safe_dump({"all": {"vars": settings}}))
    for name in names:
        pins = yaml.safe_dump({"vault_user_pin": secrets.token_urlsafe(6), "vault_so_pin": secrets.token_urlsafe(6)})
        encrypt = ["ansible-vault", "encrypt", "--output", str(folder / "host_vars" / name / "vault.yml")]
        (folder / "host_vars" / name).mkdir()
        subprocess.run(encrypt, input=pins.encode(), env=environment, capture_output=True, check=True)


def _run(command: list[str], environment: dict[str, str]) -> int:
    """Through a pipe unless at a terminal, since Ansible refuses the non-blocking output of some CI systems."""
    if sys.stdout.isatty():
        return subprocess.run(command, env=environment, check=False).returncode
    with subprocess.Popen(
        command, env=environment, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        for line in process.stdout or []:
            print(line, end="", flush=True)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
