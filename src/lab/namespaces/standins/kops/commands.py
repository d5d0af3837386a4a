"""Which commands and flags each release has. Releases are named by their minor: 22 is 1.22."""

from typing import NamedTuple

LAST = 99


class Flag(NamedTuple):
    name: str
    kind: str = "string"
    since: int = 0
    until: int = LAST
    default: str = ""
    short: str = ""
    bare: str = ""  # The value when given alone. Any other then needs `=`.
    aliases: tuple[str, ...] = ()
    gated_until: int = 0  # Up to this release it exists only under SpecOverrideFlag.
    replaced_by: str = ""
    played: bool = True


class Command(NamedTuple):
    name: str
    handler: str
    flags: tuple[Flag, ...] = ()
    since: int = 0
    until: int = LAST
    aliases: tuple[str, ...] = ()


GLOBAL_FLAGS = (
    Flag("name"),
    Flag("state"),
    Flag("help", "bool", short="h"),
    Flag("config", played=False),
    Flag("v", "Level", short="v"),
    Flag("alsologtostderr", "bool"),
    Flag("logtostderr", "bool"),
    Flag("log_backtrace_at", "traceLocation"),
    Flag("log_dir"),
    Flag("stderrthreshold", "severity"),
    Flag("vmodule", "moduleSpec"),
    Flag("log_file", since=14),
    Flag("log_file_max_size", "uint", since=14),
    Flag("skip_headers", "bool", since=14, played=False),
    Flag("skip_log_headers", "bool", since=14),
    Flag("add_dir_header", "bool", since=19),
    Flag("one_output", "bool", since=21),
    Flag("alsologtostderrthreshold", "severity", since=36),
    Flag("legacy_stderr_threshold_behavior", "bool", since=36),
)

_YES = Flag("yes", "bool", short="y")
_OUTPUT = Flag("output", short="o", default="table")
_COPY = Flag("copy", "bool", played=False)
_API_SERVER = Flag("api-server", since=33, played=False)
_API = (_API_SERVER, Flag("use-kubeconfig", "bool", since=34))
_CREDENTIALS = (
    Flag("admin", "duration", since=19, bare="18h0m0s"),
    Flag("user", since=19),
    Flag("internal", "bool", since=19),
)
_DRAIN = (
    Flag("cloudonly", "bool"),
    Flag("fail-on-drain-error", "bool", default="true"),
    Flag("fail-on-validate-error", "bool", default="true"),
    Flag("post-drain-delay", "duration", 12, 14, "1m30s"),
    Flag("post-drain-delay", "duration", 15, default="5s"),
    Flag("validation-timeout", "duration", 12, 14, "5m0s"),
    Flag("validation-timeout", "duration", 15, default="15m0s"),
    Flag("validate-count", "int32", 18, default="2"),
)
_ROLL = (
    Flag("admin", "duration", 31, default="18h0m0s"),
    Flag("force", "bool"),
    Flag("interactive", "bool", short="i"),
    Flag("drain-timeout", "duration", 23, default="15m0s"),
    Flag("bastion-interval", "duration", until=14, default="5m0s"),
    Flag("bastion-interval", "duration", 15, default="15s"),
    Flag("node-interval", "duration", until=14, default="4m0s"),
    Flag("node-interval", "duration", 15, default="15s"),
    Flag("master-interval", "duration", until=14, default="5m0s"),
    Flag("master-interval", "duration", 15, 25, "15s"),
    Flag("master-interval", "duration", 28, replaced_by="control-plane-interval"),
    Flag("control-plane-interval", "duration", 26, 27, "15s", aliases=("master-interval",)),
    Flag("control-plane-interval", "duration", 28, default="15s"),
    Flag("instance-group", "stringSlice", until=21),
    Flag("instance-group", "stringSlice", 22, aliases=("ig", "instance-groups")),
    Flag("instance-group-roles", "stringSlice", until=21),
    Flag(
        "instance-group-roles", "stringSlice", 22, aliases=("role", "roles", "instance-group-role")
    ),
)
_UPDATE = (
    Flag("create-kube-config", "bool", default="true"),
    Flag("target", default="direct"),
    Flag("out"),
    Flag("allow-kops-downgrade", "bool", 19),
    Flag("prune", "bool", 29),
    Flag("instance-group", "stringSlice", 31),
    Flag("instance-group-roles", "stringSlice", 31),
    Flag("ignore-kubelet-version-skew", "bool", 31),
    Flag("lifecycle-overrides", "stringSlice", played=False),
    Flag("model", until=18, default="proto,cloudup", played=False),
    Flag("phase", played=False),
    Flag("ssh-public-key", played=False),
)
_VALIDATE = (
    Flag("wait", "duration", 14),
    Flag("count", "int", 18),
    Flag("kubeconfig", since=18),
    Flag("interval", "duration", 29, default="10s"),
)
_DUMP = (
    Flag("output", short="o", default="yaml"),
    Flag("dir", since=19, played=False),
    Flag("private-key", since=19),
    Flag("ssh-user", since=19, default="ubuntu"),
    Flag("k8s-resources", "bool", 28, played=False),
    Flag("max-nodes", "int", 29, default="500"),
    Flag("cloud-resources", "bool", 30, default="true", played=False),
    Flag("node-dump-timeout", "duration", 36, default="1m0s"),
)
_TEMPLATE = (
    Flag("template", "stringSlice"),
    Flag("values", "stringSlice"),
    Flag("set", "stringArray"),
    Flag("set-string", "stringArray"),
    Flag("format-yaml", "bool"),
    Flag("fail-on-missing", "bool", default="true"),
    Flag("output", until=21),
    Flag("output", since=22, replaced_by="out"),
    Flag("out", since=22),
    Flag("channel", since=20, until=21),
    Flag("channel", since=22, default="stable"),
    Flag("config-value", played=False),
    Flag("snippets", "stringSlice", played=False),
)
_EXPORT = (
    *_CREDENTIALS,
    _API_SERVER,
    Flag("kubeconfig", since=12),
    Flag("all", "bool", 18, played=False),
    Flag("auth-plugin", "bool", 19),
)
_EDIT = (
    Flag("set", "stringSlice", 22, gated_until=24),
    Flag("unset", "stringSlice", 22, gated_until=24),
)
_UPGRADE = (
    Flag("yes", "bool", until=11),
    _YES._replace(since=12),
    Flag("channel", played=False),
    Flag("kubernetes-version", since=24),
)
_RECONCILE = (
    Flag("allow-kops-downgrade", "bool"),
    *(flag._replace(since=36) for flag in _API),
)

COMMANDS = (
    Command("version", "get.version", (Flag("short", "bool", 12), Flag("server", "bool", 24))),
    Command("get", "get.everything", (_OUTPUT,)),
    Command("get all", "get.everything", (_OUTPUT,), since=26),
    Command("get cluster", "get.clusters", (_OUTPUT, Flag("full", "bool")), aliases=("clusters",)),
    Command("get instancegroups", "get.groups", (_OUTPUT,), aliases=("instancegroup", "ig")),
    Command("get assets", "get.assets", (_OUTPUT, _COPY), since=34),
    Command("get instances", "get.instances", (_OUTPUT, *_API), since=19),
    Command(
        "replace",
        "edit.replace",
        (Flag("filename", "stringSlice", short="f"), Flag("force", "bool")),
    ),
    Command("set cluster", "edit.set_fields", until=21),
    Command("edit cluster", "edit.edit", _EDIT),
    Command("upgrade cluster", "edit.upgrade", _UPGRADE),
    Command("update cluster", "update.update", (_YES, *_UPDATE, *_CREDENTIALS, *_API)),
    Command("reconcile cluster", "reconcile.reconcile", (_YES, *_RECONCILE), since=31),
    Command("rolling-update cluster", "roll.rolling_update", (_YES, *_ROLL, *_DRAIN, *_API)),
    Command("validate cluster", "validate.validate", (_OUTPUT, *_VALIDATE, *_API)),
    Command("toolbox dump", "dump.dump", _DUMP),
    Command("toolbox template", "template.template", _TEMPLATE),
    Command("export kubecfg", "kubeconfig.export", _EXPORT, until=21),
    Command("export kubeconfig", "kubeconfig.export", _EXPORT, since=22, aliases=("kubecfg",)),
    Command(
        "delete instance",
        "roll.delete_instance",
        (_YES, Flag("surge", "bool", default="true"), *_DRAIN, *_API),
        since=19,
    ),
)

# What a group's help opens with.
SUMMARIES = {
    "": "kops is Kubernetes Operations.",
    "export": "Export configurations from a cluster.",
    "rolling-update": "Rolling update a cluster.",
}

# Real commands, which must not be mistaken for a typing error.
NOT_PLAYED = (
    "completion",
    "create",
    "delete cluster",
    "delete ig",
    "delete instancegroup",
    "edit ig",
    "edit instancegroup",
    "get secrets",
)


def commands(minor: int) -> dict[str, Command]:
    """The release's commands, under each of their spellings."""
    found = {}
    for command in COMMANDS:
        if command.since <= minor <= command.until:
            found[command.name] = command
            for alias in command.aliases:
                found[f"{command.name.split()[0]} {alias}"] = command
    return found


def flags(command: Command | None, minor: int, spec_override: bool = False) -> list[Flag]:
    """The global flags and those of the command."""
    return [
        flag
        for flag in GLOBAL_FLAGS + (command.flags if command else ())
        if flag.since <= minor <= flag.until and (spec_override or minor > flag.gated_until)
    ]
