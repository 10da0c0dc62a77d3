"""Runs a suite on two Ray nodes and takes one away midway. Only for a loopback-only namespace."""

import json
import socket
import sys
import threading
from collections import Counter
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
    cluster = Cluster(initialize_head=True, head_node_args=small | {"include_dashboard": False})
    seen = Counter()
    lost = threading.Event()

    def script(request):
        """Each worker may finish five attempts. Its others hang until the node is gone."""
        if request.turn and not lost.is_set():
            worker = next(text for role, text in request.said if role == "tool")
            seen[worker] += 1
            if seen[worker] > 5:
                return HANG
        return clerk(request)

    def both_hang():
        assert command.poll() is None, command.communicate()
        return sum(count > 6 for count in list(seen.values())) == 2 and len(stored(out)) == 10

    try:
        second = cluster.add_node(**small)
        cluster.wait_for_nodes(timeout=300)
        with ModelServer(script, key=key) as server:
            out = folder / "ray"
            flags = on(server, "-k", 10, "--concurrency", 4, "--out", out, "--json")
            flags += ["--ray", cluster.address, "--request-timeout", 5, "--request-retries", 100]
            # The nodes were started without the key, so it can only come from the command.
            env = {"OPENAI_API_KEY": key}
            command = start(folder / "scratch", folder / "shop", *flags, env=env)
            until(both_hang, 300)
            before = list(stored(out))
            cluster.remove_node(second, allow_graceful=False)
            lost.set()
            said, complaints = command.communicate(timeout=300)
        found = {"status": command.returncode, "said": said, "complaints": complaints}
        (folder / "found.json").write_text(json.dumps(found | {"before": before}))
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
