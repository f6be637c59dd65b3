"""Unwrap files down to the code objects and texts in them. Nothing here knows what a kernel is.

A container is a module with `recognise(head)` and `members(span)`, and a place in `CONTAINERS`.
"""

from kernscope.containers import archive, bundle, host, kpack, offload_binary, zip
from kernscope.containers.member import Reader

CONTAINERS = (host, bundle, offload_binary, archive, zip, kpack)


def reader_for(head: bytes) -> Reader | None:
    """Return the function that lists the members of a file with these first bytes, if it is a container."""
    return next((container.members for container in CONTAINERS if container.recognise(head)), None)
