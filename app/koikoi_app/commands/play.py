"""Play against an agent at a table in the browser, or in the terminal."""

import argparse
import contextlib
import ipaddress
import os
import sys
import threading
import webbrowser
from pathlib import Path

import platformdirs

from koikoi_app.commands.common import add_rules_arguments, rules_from
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.terminal import play_in_terminal
from koikoi_env.config.settings import whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", nargs="?", default="champion", metavar="AGENT", help="a spec (default: champion)"
    )
    add_rules_arguments(parser)
    parser.add_argument("--terminal", action="store_true", help="play as text, with no browser")
    parser.add_argument("--seed", metavar="N", help="repeat the same deals (default: new ones)")
    parser.add_argument(
        "--out",
        type=Path,
        default=platformdirs.user_data_path("koikoi") / "records",
        metavar="DIR",
        help="where finished matches are saved (default: %(default)s)",
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: this machine only)"
    )
    parser.add_argument("--port", default="8048", help="0 takes any free port (default: 8048)")
    parser.add_argument("--no-browser", action="store_true", help="only print the table's address")


def run(args: argparse.Namespace) -> int:
    seed = None if args.seed is None else whole_number("--seed", args.seed)
    port = whole_number("--port", args.port, 0, 65535)
    host = MatchMaker(args.agent, rules_from(args), args.out, seed)
    if args.terminal:
        play_in_terminal(host)
    else:
        _serve(host, args.host.strip("[] ") or "127.0.0.1", port, not args.no_browser)
    return 0


def _serve(host: MatchMaker, address: str, port: int, open_browser: bool) -> None:
    # Imported here, so that the terminal needs no extra.
    from koikoi_app.table.server import listen, make_server, url_of
    from koikoi_app.table.session import Session

    with listen(address, port) as listener, contextlib.suppress(KeyboardInterrupt):
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            print("warning: anyone who can reach this port can play your match", file=sys.stderr)
        url = url_of(listener)
        print(f"The table is at {url} (Ctrl+C closes it)")
        print(f"Finished matches are saved in {host.folder}", flush=True)
        if open_browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        make_server(Session(host), address).run([listener])


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    settings = "DISPLAY", "WAYLAND_DISPLAY", "BROWSER"
    return sys.platform != "linux" or any(map(os.environ.get, settings))
