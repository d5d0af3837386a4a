"""A stand-in for `aws ec2 get-console-output`, with the keys that cloud-init prints."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path


def main() -> int:
    parser = ArgumentParser(prog="aws")
    parser.add_argument("service", choices=["ec2"])
    parser.add_argument("command", choices=["get-console-output"])
    parser.add_argument("--instance-id", required=True)
    parser.add_argument("--output", choices=["text"], required=True)
    parser.add_argument("--region", choices=["us-east-1"], required=True)
    parser.add_argument("--latest", action="store_true")
    options, lab = parser.parse_args(), Path(os.environ["STANDIN_LAB"])
    if options.latest:
        print("An error occurred (UnsupportedOperation): it is no Nitro instance", file=sys.stderr)
        return 254
    print(f"{options.instance_id}\tci-info: Authorized keys for user admin")
    print((lab / "id_ed25519.pub").read_text())
    key = lab / "hosts" / options.instance_id / "root/etc/ssh/ssh_host_ed25519_key.pub"
    if key.exists():
        print("-----BEGIN SSH HOST KEY KEYS-----", key.read_text().strip(), sep="\n")
        print("-----END SSH HOST KEY KEYS-----")
    return 0


if __name__ == "__main__":
    sys.exit(main())
