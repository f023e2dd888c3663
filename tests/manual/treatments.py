"""Which commands cannot run in a test, and which need others running beside them."""

import re

EXCUSES = {
    r"(TAPELINE_\w+=\S+ )*tests/[\w/-]+": "it builds and runs tests, these among them",
    r"perf/\w+": "it builds, and needs minutes of an idle machine",
    r"cmake -B|\(cd build && cpack\)": "it builds; tests/install builds the same kind of project",
    r"pip install": "it builds the project; tests/python does the same",
    r"sudo ": "it changes the host",
    r"taskset -c": "it names CPUs that the host may not have",
}

NEEDS_COMPANY = re.compile(
    r"udp://|nats://|--route|(merge|replay) (shm://|'raw-|'day-2026|'live-)|^\S+ (top|resize) "
)


def excuse_for(command):
    return next((why for start, why in EXCUSES.items() if re.match(start, command.text)), None)


def runs_alone(command):
    is_ours = command.text.startswith(("tapeline ", "./run "))
    return is_ours and not NEEDS_COMPANY.search(command.text)
