"""`stomata demo`"""

from pathlib import Path
from typing import Annotated

import typer

from agent.cli.options import JsonLines
from agent.cli.run import exit_quietly, on_stop_signal
from agent.core.errors import StomataError


def demo(
    images: Annotated[
        Path | None, typer.Option(exists=True, metavar="DIR", help="Replay these pictures instead of a drawn leaf.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, max=86_400, help="About how long the day takes.")] = 20,
    stay: Annotated[bool, typer.Option("--stay", help="Keep the page up after the day, until Ctrl-C.")] = False,
    as_json: JsonLines = False,
) -> None:
    """Watch the real daemon and model steer a simulated house through a day. Needs no camera, broker or config."""
    on_stop_signal(exit_quietly)
    import json
    import tempfile

    from agent.simulation.demo.broker import HOST, embedded_broker
    from agent.simulation.demo.day import demo_daemon
    from agent.simulation.demo.subscriber import Narrator, subscribed

    narrator = Narrator()

    def show(topic: str, payload: bytes) -> None:
        try:
            if as_json:
                body = payload.decode() if topic.endswith("/status") else json.loads(payload)
                typer.echo(json.dumps({"topic": topic, "payload": body}))
            elif line := narrator.describe(topic, payload):
                typer.echo(line)
        except BrokenPipeError:
            daemon.stop()

    subject = f"The pictures in {images} are replayed" if images else "The leaf is simulated (drawn, not photographed)"
    with tempfile.TemporaryDirectory(prefix="stomata-demo-") as folder, embedded_broker() as port:
        typer.echo(f"{subject} and the day is sped up. The daemon, model, database and MQTT are real.", err=as_json)
        granted = "" if images else " Trust, which takes two days to earn, is granted."
        typer.echo(f"The greenhouse and its controller are simulated, and talk only MQTT.{granted}", err=as_json)
        typer.echo(f"To listen in: mosquitto_sub -h {HOST} -p {port} -t 'stomata/#' -v", err=as_json)
        daemon = demo_daemon(Path(folder), port, str(images.absolute()) if images else "simulated", seconds, stay)
        daemon.page.listen()
        lasting = "Ctrl-C ends it" if stay else "--stay keeps it up after the day"
        typer.echo(f"The grower's page: {daemon.page.url} ({lasting})\n", err=as_json)
        on_stop_signal(daemon.stop)
        with subscribed(port, show):
            daemon.run()
    if faults := [reading.fault for reading in daemon.recorder.latest.values() if reading.fault]:
        raise StomataError(faults[0])
