"""Runs a suite on two Ray nodes and takes one away midway. Only for a loopback-only namespace."""

import json
import socket
import sys
from pathlib import Path

from tests.runner.shop import clerk, on, start, stored, until
from tests.support.model_server import HANG, ModelServer


def main(folder, key):
    # Ray asks cloud metadata addresses where it is, whatever its settings say.
    reachable = {name for _, name in socket.if_nameindex()}
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert "lo" in reachable and not routes, "this is not a loopback-only network namespace"

    from ray.cluster_utils import Cluster

    small = {"num_cpus": 1, "object_store_memory": 80 * 2**20}
    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000}
    head = {"include_dashboard": False, "_system_config": quick}
    cluster = Cluster(initialize_head=True, head_node_args=small | head)
    held = []

    def script(request):
        if losing and request.turn == 1 and server.count > 60:
            held.append(request)
            return HANG
        return clerk(request)

    try:
        second = cluster.add_node(**small)
        cluster.wait_for_nodes()
        losing = True
        with ModelServer(script, key=key, latency=0.2) as server:
            flags = on(server, "-k", 15, "--concurrency", 4, "--request-timeout", 15)
            flags += ["--ray", cluster.address, "--out", folder / "ray", "--json"]
            # The nodes were started without the key, so it can only come from the command.
            command = start(
                folder / "scratch", folder / "shop", *flags, env={"OPENAI_API_KEY": key}
            )
            until(lambda: len(held) >= 4 or command.poll() is not None, 300)
            assert command.poll() is None, command.communicate()
            before = list(stored(folder / "ray"))
            losing = False
            cluster.remove_node(second, allow_graceful=False)
            said, complaints = command.communicate(timeout=300)
        found = {"status": command.returncode, "said": said, "complaints": complaints}
        (folder / "found.json").write_text(json.dumps(found | {"before": before}))
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
