"""Play against an agent at a table in the browser, or in the terminal."""

import argparse
import contextlib
import ipaddress
import os
import sys
import threading
import webbrowser
from pathlib import Path

from koikoi_app.commands.common import add_rules_arguments, rules_from
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.record_folder import RecordFolder, default_path
from koikoi_app.table.terminal import play_in_terminal
from koikoi_env.config.settings import whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "opponent", nargs="?", metavar="AGENT", help="your opponent, as a spec (default: champion)"
    )
    add_rules_arguments(parser)
    parser.add_argument(
        "--agent", metavar="SPEC", help="the agent that gives hints (default: champion)"
    )
    parser.add_argument("--terminal", action="store_true", help="play as text, with no browser")
    parser.add_argument("--seed", metavar="N", help="repeat the same deals (default: new ones)")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help=f"where matches are saved (default: {default_path()})".replace("%", "%%"),
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: this machine only)"
    )
    parser.add_argument("--port", default="8048", help="0 takes any free port (default: 8048)")
    parser.add_argument("--no-browser", action="store_true", help="only print the table's address")


def run(args: argparse.Namespace) -> int:
    seed = None if args.seed is None else whole_number("--seed", args.seed)
    port = whole_number("--port", args.port, 0, 65535)
    rules = rules_from(args) if args.rules or args.set else None
    maker = MatchMaker(args.opponent, rules, RecordFolder(args.out), seed, args.agent)
    with contextlib.closing(maker):
        if args.terminal:
            play_in_terminal(maker)
        else:
            _serve(maker, args.host.strip("[] ") or "127.0.0.1", port, not args.no_browser)
    return 0


def _serve(maker: MatchMaker, address: str, port: int, open_browser: bool) -> None:
    # Imported here, so that the terminal needs no extra.
    from koikoi_app.table.server import listen, make_server, url_of
    from koikoi_app.table.session import Session

    with (
        listen(address, port) as listener,
        contextlib.closing(Session(maker, listener.getsockname()[1], any_port=not port)) as session,
        contextlib.suppress(KeyboardInterrupt),
    ):
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            print("warning: anyone who can reach this port can play your match", file=sys.stderr)
        url = url_of(listener)
        print(f"The table is at {url} (Ctrl+C closes it)")
        print(f"Finished matches are saved in {maker.folder.path}", flush=True)
        if open_browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        # Every move is on disk, so Ctrl-C need not wait for an agent that is still thinking.
        server = make_server(session, address)
        serving = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        serving.start()
        while serving.is_alive():
            serving.join(0.2)  # Windows delivers no Ctrl-C to a wait that has no end.


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    settings = "DISPLAY", "WAYLAND_DISPLAY", "BROWSER"
    return sys.platform != "linux" or any(map(os.environ.get, settings))
