"""`toolbox dump`, which needs no API."""

import json
import zlib

from . import cloud, objects, store
from .call import Call
from .console import KopsError, quoted
from .files import Json


def _resource_id(kind: str, name: str) -> str:
    return f"{kind}-{zlib.crc32(name.encode()):017x}"


def _tags(call: Call, cluster: str, instance: cloud.Instance) -> dict[str, str]:
    tags = {
        f"k8s.io/role/{instance.role}": "1",
        f"k8s.io/role/{objects.role_word(call, instance.role)}": "1",
        "Name": instance.autoscaling_group,
        "KubernetesCluster": cluster,
        "aws:autoscaling:groupName": instance.autoscaling_group,
    }
    if call.minor >= 15:
        tags["kops.k8s.io/instancegroup"] = instance.group
        tags[f"kubernetes.io/cluster/{cluster}"] = "owned"
    if call.minor >= 27:
        tags["aws-node-termination-handler/managed"] = ""
    return tags


def _resource(call: Call, cluster: str, instance: cloud.Instance) -> Json:
    tags = _tags(call, cluster, instance)
    raw = {
        "InstanceId": instance.id,
        "PrivateDnsName": instance.hostname,
        "PrivateIpAddress": instance.private_ip,
        "PublicIpAddress": instance.public_ip,
        "State": {"Code": 16 if instance.state == "running" else 0, "Name": instance.state},
        "Tags": [{"Key": key, "Value": value} for key, value in tags.items()],
    }
    return {"id": instance.id, "raw": raw, "type": "instance"}


def _summary(call: Call, instance: cloud.Instance) -> Json:
    summary: Json = {"name": instance.id}
    if instance.public_ip:
        summary["publicAddresses"] = [instance.public_ip]
    elif call.minor >= 26:
        summary["privateAddresses"] = [instance.private_ip]
    return {**summary, "roles": [objects.role_word(call, instance.role)]}


def dump(call: Call) -> None:
    cluster = store.find(call, call.cluster_name())
    instances = sorted(cloud.instances(call, cluster))
    vpc = _resource_id("vpc", cluster.name)
    balancer = {"name": f"api-{cluster.name.replace('.', '-')}", "dnsName": f"api.{cluster.name}"}
    whole = {
        # Resources of other types are listed too, and their `raw` has other keys.
        "resources": [
            {"id": vpc, "raw": {"VpcId": vpc, "State": "available"}, "type": "vpc"},
            *(_resource(call, cluster.name, instance) for instance in instances),
        ],
        "instances": [_summary(call, instance) for instance in instances],
        "loadBalancers": [balancer] if call.minor >= 31 else [],
        "subnets": [
            {"id": _resource_id("subnet", subnet["name"]), "zone": subnet["zone"]}
            for subnet in cluster.spec.get("subnets", [])
        ],
        "vpc": {"id": vpc},
    }
    shown = {key: value for key, value in whole.items() if value}
    if call.text("output") == "json":
        print(json.dumps(shown, indent=2), end="")
    elif call.text("output") == "yaml":
        from . import documents

        print(documents.dump(shown), end="")
    else:
        raise KopsError(f"unsupported output format: {quoted(call.text('output'))}")
