"""Go durations, and how the stand-in shortens kops' waits.

Lab hosts boot in seconds. So intervals and drain delays are honoured up to a second and cut to
0.3 s beyond that, and validation is polled twice a second. Timeouts keep their real length.
Log lines name the real durations.
"""

import re
import time

_UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = r"(\d+\.?\d*|\.\d+)(ns|us|ms|s|m|h)"


def seconds(text: str) -> float:
    if text != "0" and not re.fullmatch(f"({_PART})+", text):
        raise ValueError(f'time: invalid duration "{text}"')
    return sum(float(count) * _UNITS[unit] for count, unit in re.findall(_PART, text))


def spelled(duration: float) -> str:
    if 0 < duration < 1:
        return f"{duration * 1000:g}ms"
    minutes, rest = divmod(duration, 60)
    hours, minutes = divmod(minutes, 60)
    return (
        (f"{hours:g}h" if hours else "")
        + (f"{minutes:g}m" if duration >= 60 else "")
        + f"{rest:g}s"
    )


def pause(duration: float) -> None:
    time.sleep(duration if duration <= 1 else 0.3)


def until_next_validation() -> None:
    time.sleep(0.5)
