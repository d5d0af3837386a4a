"""Holds the kops stand-in's commands and flags to kops-cli.json."""

import json
import subprocess
import sys

from fake_lab import FIXTURES, LIBRARY, LabTest
from standins.kops import commands

VERSIONS = json.loads((FIXTURES / "kops-cli.json").read_text())["versions"]
# kops has it, but the 1.22.2 listing leaves out deprecated flags.
UNLISTED = {("1.22.2", "toolbox template", "output")}


def minor(version):
    return int(version.split(".")[1])


def described(flag, version):
    """In the terms of the fixture."""
    terms = {
        "type": flag.kind,
        "short": flag.short,
        "default": flag.default,
        "bare_value": flag.bare,
        "aliases": list(flag.aliases),
        "replaced_by": flag.replaced_by,
        "feature_flag": "SpecOverrideFlag" if minor(version) <= flag.gated_until else "",
    }
    return {key: value for key, value in terms.items() if value}


class Commands(LabTest):
    def test_each_release_has_exactly_the_listed_commands(self):
        for version, listed in VERSIONS.items():
            with self.subTest(version):
                expected = {"get", *listed["commands"]}
                for name, command in listed["commands"].items():
                    expected |= {
                        f"{name.split()[0]} {alias}" for alias in command.get("aliases", [])
                    }
                self.assertEqual(set(commands.commands(minor(version))), expected)
                self.assertFalse(expected & set(listed["absent"]))

    def test_each_command_has_exactly_the_listed_flags(self):
        for version, listed in VERSIONS.items():
            for name, command in listed["commands"].items():
                with self.subTest(version=version, command=name):
                    expected = {
                        flag: {
                            key: value
                            for key, value in terms.items()
                            if key not in ("hidden", "deprecated")
                        }
                        for flag, terms in (listed["global_flags"] | command["flags"]).items()
                    }
                    flags = commands.flags(
                        commands.commands(minor(version))[name], minor(version), spec_override=True
                    )
                    found = {
                        flag.name: described(flag, version)
                        for flag in flags
                        if (version, name, flag.name) not in UNLISTED
                    }
                    self.assertEqual(found, expected)

    def test_a_flag_of_another_release_is_refused(self):
        refused = 0
        for version, listed in VERSIONS.items():
            for name, command in listed["commands"].items():
                elsewhere = {
                    flag
                    for other in VERSIONS.values()
                    for flag in other["commands"].get(name, {}).get("flags", {})
                }
                for flag in elsewhere - set(command["flags"]):
                    if (version, name, flag) not in UNLISTED:
                        self.kops(
                            f"{name} --{flag}=1", 1, f"unknown flag: --{flag}\nUsage:", version
                        )
                        refused += 1
        self.assertGreater(refused, 100)

    def test_admin_takes_its_value_only_after_an_equals_sign(self):
        self.create_lab("1.22.2", "1.21.4")
        self.kops("export kubecfg --name lab.k8s.local --admin=1h")
        self.kops("export kubecfg --name lab.k8s.local --admin 1h", 1, '"1h" (as argument)')

    def test_a_bad_value_is_refused(self):
        self.kops("rolling-update cluster --node-interval 5", 1, 'invalid argument "5"', "1.12.3")
        self.kops("get cluster -o", 1, "flag needs an argument", "1.12.3")

    def test_what_is_not_played_fails_and_says_so(self):
        for line in ("toolbox dump --dir out", "delete cluster --yes", "create -f x"):
            self.kops(line, 1, "the kops stand-in does not play", "1.22.2")

    def test_both_programs_run_as_modules_and_log_their_calls(self):
        environment = {
            "PYTHONPATH": str(LIBRARY),
            "STANDIN_LAB": str(self.lab),
            "STANDIN_KOPS_VERSION": "1.11.1",
            "STANDIN_PROGRAM": "tofu",
            "KOPS_FEATURE_FLAGS": "SpecOverrideFlag",
        }

        def run(module, *argv):
            command = [sys.executable, "-B", "-m", f"standins.{module}", *argv]
            return subprocess.run(
                command, env=environment, capture_output=True, text=True, check=False
            )

        self.assertEqual(run("kops", "version", "--short").returncode, 1)
        self.assertIn("OpenTofu v", run("terraform", "version").stdout)
        first, second = map(json.loads, (self.lab / "calls.log").read_text().splitlines())
        self.assertEqual(
            first,
            {
                "program": "kops",
                "version": "1.11.1",
                "args": ["version", "--short"],
                "feature_flags": "SpecOverrideFlag",
                "exit": 1,
            },
        )
        self.assertEqual((second["program"], second["exit"]), ("tofu", 0))
