"""The process behind a port, for a service that no manager shows us."""

from contextlib import suppress

import psutil

from patcher.service.service import Phase, ServiceState, running_state


def listener(port: int, named: str = "") -> ServiceState:
    """With `named`, a proxy in front of the service does not pass for it."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if named and named not in " ".join(process.cmdline()):
                continue
            for each in process.net_connections("tcp"):
                if each.status == psutil.CONN_LISTEN and each.laddr.port == port:
                    return running_state(process.pid, runs=0)
    return ServiceState(Phase.STOPPED)
