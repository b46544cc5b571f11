"""The command roadstream-mcap."""

import argparse
import logging
import re
import sys
import warnings

from . import write_annotations, write_card


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", text)):
        raise argparse.ArgumentTypeError(f"write it as WxH, such as 1920x1080, not {text!r}")
    return int(match[1]), int(match[2])


def main() -> None:
    parser = argparse.ArgumentParser(prog="roadstream-mcap", description="Converts between MCAP and roadstream.")
    commands = parser.add_subparsers(dest="command", required=True)
    card = commands.add_parser("card", help="turn a bag's cameras and fixes into a folder that run reads")
    card.add_argument("bags", nargs="+", metavar="BAG", help="an .mcap file, or the folder of a ROS 2 bag")
    card.add_argument("--out", required=True, metavar="DIR", help="a new folder")
    card.add_argument("--topic", action="append", default=[], help="take only this camera or fix; may be repeated")
    events = commands.add_parser("events", help="turn events into image annotations, positions and a log")
    events.add_argument("events", metavar="EVENTS", help="a .jsonl, .msgpack or .sqlite file")
    events.add_argument("--out", required=True, metavar="FILE.mcap", help="a new file")
    events.add_argument("--source", action="append", default=[], help="take only this source; may be repeated")
    events.add_argument("--size", type=_size, metavar="WxH", help="the picture's size, if the events do not give it")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    warnings.showwarning = lambda message, *_, **__: logging.getLogger("roadstream").warning("%s", message)
    try:
        if arguments.command == "card":
            write_card(arguments.bags, arguments.out, topics=arguments.topic)
        else:
            write_annotations(arguments.events, arguments.out, source=arguments.source, size=arguments.size)
    except (OSError, ValueError) as error:
        sys.exit(f"roadstream-mcap: {error}")


if __name__ == "__main__":
    main()
