"""The validation before and after each instance of a roll, which differs by release."""

import time

from . import waits
from .api import Api
from .console import KopsError, klog
from .validate import examine

_SOURCE = "instancegroups"
_NOT_VALIDATING = "Not validating cluster as cloudonly flag is set."


def _problem(api: Api, group: str) -> tuple[str, str] | None:
    """What the cluster did not do, and why."""
    try:
        failures = examine(api).failures
    except KopsError as error:
        return "validate", str(error)

    def matters(name: str) -> bool:
        return (
            api.call.minor < 20
            or name == group
            or api.cluster.groups[name]["spec"]["role"] == "Master"
        )

    if any(matters(failure.group) for failure in failures):
        return "pass validation", ", ".join(failure.message for failure in failures)
    return None


def _passes_in_time(api: Api, group: str, count: int, timeout: float) -> bool:
    deadline, passes = time.monotonic() + timeout, 0
    old_wording = api.call.minor < 18
    while passes < count:
        problem = _problem(api, group)
        if problem is None:
            passes += 1
            if passes < count:
                klog(
                    "I",
                    _SOURCE,
                    "Cluster validated; revalidating in 10s to make sure it does not flap.",
                )
                waits.pause(10)
            continue
        passes, (verb, reason) = 0, problem
        if time.monotonic() >= deadline and not old_wording:
            klog("I", _SOURCE, f"Cluster did not {verb} within deadline: {reason}.")
            return False
        again = (
            f'try again in "30s" until duration "{waits.spelled(timeout)}" expires'
            if old_wording
            else 'retry in "30s"'
        )
        klog("I", _SOURCE, f"Cluster did not {verb}, will {again}: {reason}.")
        waits.until_next_validation()
        if time.monotonic() >= deadline and old_wording:
            return False
    klog("I", _SOURCE, "Cluster validated.")
    return True


def wait(api: Api, group: str, occasion: str, count: int | None = None) -> None:
    call = api.call
    if call.on("cloudonly"):
        klog("W", _SOURCE, _NOT_VALIDATING)
        return
    if count is None:
        count = int(call.number("validate-count", 2 if call.minor >= 16 else 1))
    klog("I", _SOURCE, "Validating the cluster.")
    timeout = call.number("validation-timeout", 300)
    if _passes_in_time(api, group, count, timeout):
        return
    error = f'cluster did not validate within a duration of "{waits.spelled(timeout)}"'
    if call.on("fail-on-validate-error"):
        klog("E", _SOURCE, f"Cluster did not validate within {waits.spelled(timeout)}")
        raise KopsError(f"error validating cluster{occasion}: {error}")
    klog(
        "W",
        _SOURCE,
        f"Cluster validation failed{occasion}, "
        f"proceeding since fail-on-validate is set to false: {error}",
    )


def before_group(api: Api, group: str) -> None:
    call = api.call
    if call.minor >= 18:
        wait(api, group, "", count=1)
    elif not call.on("cloudonly") and (problem := _problem(api, group)):
        verb, reason = problem
        # Up to 1.15 an error stops the roll, but a report full of failures does not.
        if call.on("fail-on-validate-error") and (verb == "validate" or call.minor >= 16):
            raise KopsError(f'cluster "{api.cluster.name}" did not {verb}: {reason}')


def after_instance(api: Api, group: str) -> None:
    wait(
        api,
        group,
        " after terminating instance" if api.call.minor >= 18 else " after removing a node",
    )
