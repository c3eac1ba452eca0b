import contextlib
import threading

from agentplatform.examples import trains


@contextlib.contextmanager
def train_service():
    """Run the example's train service in a thread, and give its port."""
    with trains.server(0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
