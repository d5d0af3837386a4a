"""Writes resources out for Terraform, under the names that real kops gives them."""

from pathlib import Path

from . import files
from .call import Call
from .resources import Resource

# For the Terraform stand-in: where in the lab each address lives, and what it depends on.
INDEX = "data/standin-index.json"

_HEADER = """# Rendered by the kops stand-in, for the Terraform stand-in.

provider "aws" {
  region = "us-east-1"
}
"""
_TYPES = {
    "AutoscalingGroup": ("aws_autoscaling_group", "settings"),
    "LaunchConfiguration": ("aws_launch_configuration", "user_data"),
    "LaunchTemplate": ("aws_launch_template", "user_data"),
    "IAMRolePolicy": ("aws_iam_role_policy", "policy"),
}


def is_left_to_terraform(call: Call, resource: Resource) -> bool:
    return resource.kind in _TYPES or (resource.kind == "ManagedFile" and call.minor >= 22)


def render(call: Call, resources: list[Resource], out: Path) -> None:
    stored_file = ("aws_s3_object" if call.minor >= 24 else "aws_s3_bucket_object", "content")
    launch_type = "aws_launch_template" if call.minor >= 19 else "aws_launch_configuration"
    blocks, index = [], {}
    for resource in resources:
        kind, attribute = _TYPES.get(resource.kind, stored_file)
        label = resource.name.replace(".", "-")
        payload = f"data/{kind}_{resource.name}_{attribute}"
        files.write(out / payload, resource.content)
        # A group refers to its launch template, and nothing refers to the state store's files.
        needs = [f"{launch_type}.{label}"] if resource.kind == "AutoscalingGroup" else []
        index[f"{kind}.{label}"] = {"path": str(resource.path), "payload": payload, "needs": needs}
        lines = [
            f'resource "{kind}" "{label}" {{',
            f'  name = "{resource.name}"',
            f'  {attribute} = file("${{path.module}}/{payload}")',
            *(f"  {launch_type.removeprefix('aws_')} = {address}.id" for address in needs),
            "}\n",
        ]
        blocks.append("\n".join(lines))
    files.write_json(out / INDEX, index)
    files.write(out / "kubernetes.tf", "\n".join([_HEADER, *sorted(blocks)]))
